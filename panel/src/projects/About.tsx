import { Trash2 } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { api, inProject, type Schemas } from "../api/client";
import { useServer } from "../api/queries";
import { canManage } from "../api/rights";
import { dropTabs, tabs, unsavedIn } from "../files/tabs";
import { Button } from "../ui/Button";
import { confirm } from "../ui/dialogs";
import { LiveForm, saveChanges } from "../ui/editing";
import { Input } from "../ui/Form";
import { Section } from "../ui/Page";
import { Forge } from "./Forge";
import { Invariants } from "./Invariants";
import { Lessons } from "./Lessons";
import { LookFields, lookOf } from "./LookFields";
import { Members } from "./Members";
import type { Project } from "./ProjectMark";
import { WorkLog } from "./WorkLog";
import { FolderField, useLeave } from "./workspace";

export function About({ project }: { project: Project }) {
  const params = inProject(project.id);
  const { name, description, icon, color, workspace } = project;
  const isManaged = useServer().data?.mode !== "standalone";
  const withLeave = useLeave();

  const change = (seen: Record<string, unknown>, values: Schemas["ProjectChange"]) =>
    saveChanges(seen, values, (body) => api.PATCH("/api/v2/projects/{project_id}", { params, body }));

  async function move(seen: { workspace: string | null }, path: string) {
    if (path || !seen.workspace) {
      const save = (confirm_outside_root: boolean) => change(seen, { workspace: path, confirm_outside_root });
      return (await withLeave(path, save)) ?? false;
    }
    const about = `The files stay in ${seen.workspace}. Agents cannot work in this project until it has a folder again.`;
    return (
      (await confirm("Go on with no workspace?", about, "Clear it")) && change(seen, { workspace: null })
    );
  }

  function remove() {
    const open = tabs.get().filter(({ projectId }) => projectId === project.id);
    const edits = unsavedIn(open) && ` Your unsaved edits to ${unsavedIn(open)} are lost.`;
    const about = `Its plan and work log are deleted. Its files stay. Each session stays with the member who began it.${edits}`;
    return confirm(`Delete ${project.name}?`, about, "Delete", async () => {
      await api.DELETE("/api/v2/projects/{project_id}", { params });
      dropTabs(open);
      navigate("/");
    });
  }

  return (
    <div className="sheet narrow">
      <Section title="Look">
        <LiveForm
          of={{ name, description, icon, color }}
          queryKey="projects"
          isEditable={canManage(project)}
          save={(seen, form) => change(seen, lookOf(form))}
        >
          {(seen) => <LookFields project={seen} />}
        </LiveForm>
      </Section>
      <Section title="Workspace" about="The folder that holds this project's files.">
        {isManaged || !canManage(project) ? (
          <div className="card padded">
            <Input
              label="Folder"
              className="mono"
              readOnly
              value={project.workspace ?? "None"}
              hint={isManaged && "In managed mode the server chooses it."}
            />
          </div>
        ) : (
          <LiveForm
            of={{ workspace }}
            queryKey="projects"
            isEditable
            save={(seen, form) => move(seen, form.text("workspace"))}
          >
            {(seen) => (
              <FolderField
                label="Folder"
                initial={seen.workspace}
                hint={
                  seen.workspace
                    ? "No files are moved when you choose another."
                    : "The project has none. Leave it empty for a new folder."
                }
              />
            )}
          </LiveForm>
        )}
      </Section>
      <Invariants project={project} />
      <Members project={project} />
      <Lessons project={project} />
      <WorkLog project={project} />
      {canManage(project) && <Forge projectId={project.id} />}
      {canManage(project) && (
        <div>
          <Button icon={Trash2} onClick={remove}>
            Delete the project
          </Button>
        </div>
      )}
    </div>
  );
}
