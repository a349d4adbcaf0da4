import { useQuery } from "@tanstack/react-query";
import { api, body, type Schemas } from "../api/client";
import { FormDialog } from "../ui/dialogs";
import { type Entries, TextArea } from "../ui/Form";
import { counted } from "../ui/format";
import { Loaded } from "../ui/states";
import { toast } from "../ui/toasts";

const ROUTE = "/api/v2/projects/{project_id}/repos/{repo_id}/commit";
const MOST_SHOWN = 200;

export function CommitDialog({ repo }: { repo: Schemas["Repo"] }) {
  const params = { path: { project_id: repo.project_id, repo_id: repo.id } };
  const query = useQuery({
    queryKey: ["uncommitted", repo.id],
    queryFn: () => body(api.GET(ROUTE, { params })),
    gcTime: 0,
  });

  async function commit(form: Entries) {
    const wish = { message: form.text("message"), seen: { tree: query.data?.tree } };
    const { paths } = await body(api.POST(ROUTE, { params, body: wish })).catch(async (error) => {
      await query.refetch();
      throw error;
    });
    toast(`Committed ${counted(paths.length, "file")}.`);
  }

  return (
    <FormDialog
      title="git commit"
      about="Commits every saved change. A run starts from the newest commit."
      submit={query.data ? "Commit" : undefined}
      onSubmit={commit}
    >
      <Loaded query={query}>
        {({ paths }) => (
          <>
            <ul className="choices mono" aria-label="Changed files" tabIndex={0}>
              {!paths.length && <li className="muted">No file has changed.</li>}
              {paths.slice(0, MOST_SHOWN).map((path) => (
                <li key={path}>{path}</li>
              ))}
              {paths.length > MOST_SHOWN && <li className="muted">and {paths.length - MOST_SHOWN} more</li>}
            </ul>
            <TextArea label="Message" name="message" required autoFocus />
          </>
        )}
      </Loaded>
    </FormDialog>
  );
}
