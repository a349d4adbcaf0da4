import { Terminal } from "lucide-react";
import { Link, useSearchParams } from "wouter";
import { useProjects, useRepos, useServer } from "../api/queries";
import { canEdit, useRights } from "../api/rights";
import { Page, Tabs } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { CommandLine } from "./CommandLine";
import { Notes } from "./Notes";
import { Queue } from "./Queue";
import { Rules } from "./Rules";
import { WindowMap } from "./WindowMap";
import "./console.css";

const TABS = {
  commands: "Commands",
  queue: "Push queue",
  notes: "Notes",
  rules: "Auto-push",
  windows: "Windows",
};
const VIEWS = new Map(Object.entries({ queue: Queue, notes: Notes, rules: Rules, windows: WindowMap }));
const OWN_FOLDER = "server";

export default function ConsolePage({ tab = "commands" }: { tab?: string }) {
  const [search, setSearch] = useSearchParams();
  const query = useProjects();
  const { isAdmin } = useRights();
  const isStandalone = useServer().data?.mode === "standalone";
  const chosen = search.get("project") ?? query.data?.[0]?.id;
  const project = query.data?.find(({ id }) => id === chosen);
  const place = {
    project_id: chosen === OWN_FOLDER ? undefined : chosen,
    repo_path: search.get("repo") ?? undefined,
  };
  const kept = new URLSearchParams({
    ...(chosen && { project: chosen }),
    ...(place.repo_path && { repo: place.repo_path }),
  });
  const View = VIEWS.get(tab) ?? CommandLine;
  return (
    <Page
      title="Console"
      actions={
        chosen && (
          <>
            <select
              className="inline"
              aria-label="Project"
              value={chosen}
              onChange={(event) => setSearch({ project: event.target.value })}
            >
              {query.data?.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
              {isAdmin && isStandalone && <option value={OWN_FOLDER}>The server's folder</option>}
            </select>
            {project && (
              <RepoChoice
                projectId={project.id}
                chosen={place.repo_path}
                onChosen={(repo) => setSearch({ project: project.id, ...(repo && { repo }) })}
              />
            )}
          </>
        )
      }
      tabs={chosen && <Tabs base="/console" search={`?${kept}`} current={tab} of={TABS} />}
    >
      <Loaded query={query}>
        {() =>
          chosen ? (
            <View key={`${kept}`} place={place} isEditable={project ? canEdit(project) : isAdmin} />
          ) : (
            <Empty
              icon={Terminal}
              title="The console needs a project"
              actions={
                isAdmin &&
                isStandalone && (
                  <Link href={`/console?project=${OWN_FOLDER}`} className="button">
                    Use the server's folder
                  </Link>
                )
              }
            >
              It saves notes and sends text to editor windows, for one project at a time.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function RepoChoice({
  projectId,
  chosen = "",
  onChosen,
}: {
  projectId: string;
  chosen?: string;
  onChosen(path: string): void;
}) {
  const inner = useRepos(projectId).data?.filter(({ repo_path }) => repo_path !== ".");
  if (!inner?.length) return null;
  return (
    <select
      className="inline"
      aria-label="Repository"
      value={chosen}
      onChange={(event) => onChosen(event.target.value)}
    >
      <option value="">The workspace</option>
      {inner.map(({ id, repo_path }) => (
        <option key={id}>{repo_path}</option>
      ))}
    </select>
  );
}
