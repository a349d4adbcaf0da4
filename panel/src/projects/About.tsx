import { Trash2 } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { api, inProject, type Schemas } from "../api/client";
import { useServer } from "../api/queries";
import { canEdit, canManage } from "../api/rights";
import { Button } from "../ui/Button";
import { confirm } from "../ui/dialogs";
import { Form, Input, TextArea } from "../ui/Form";
import { Section } from "../ui/Page";
import { toast } from "../ui/toasts";
import { LookFields, lookOf } from "./LookFields";
import { Members } from "./Members";
import type { Project } from "./ProjectMark";
import { WorkLog } from "./WorkLog";
import { FolderField, useLeave } from "./workspace";

export function About({ project }: { project: Project }) {
  const params = inProject(project.id);
  const isManaged = useServer().data?.mode !== "standalone";
  const withLeave = useLeave();

  async function change(body: Schemas["ProjectChange"]) {
    await api.PATCH("/api/v2/projects/{project_id}", { params, body });
    toast("Saved.");
  }

  async function remove() {
    await api.DELETE("/api/v2/projects/{project_id}", { params });
    navigate("/");
  }

  return (
    <div className="sheet narrow">
      <Section title="Look">
        <Form
          className="card padded stack"
          submit={canManage(project) ? "Save" : undefined}
          isPlain
          onSubmit={(form) => change(lookOf(form))}
        >
          <fieldset className="fields" disabled={!canManage(project)}>
            <LookFields project={project} />
          </fieldset>
        </Form>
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
          <Form
            key={project.workspace}
            className="card padded stack"
            submit="Save"
            isPlain
            onSubmit={(form) => {
              const workspace = form.text("workspace");
              return withLeave(workspace, (confirm_outside_root) =>
                change({ workspace, confirm_outside_root }),
              );
            }}
          >
            <FolderField
              label="Folder"
              initial={project.workspace}
              hint="No files are moved when you choose another."
            />
          </Form>
        )}
      </Section>
      <Section title="Invariants" about="What must stay true. Every agent is told.">
        <Form
          key={project.invariants.join()}
          className="card padded stack"
          submit={canEdit(project) ? "Save" : undefined}
          isPlain
          onSubmit={(form) => change({ invariants: form.lines("invariants") })}
        >
          <TextArea
            label="One a line"
            name="invariants"
            readOnly={!canEdit(project)}
            defaultValue={project.invariants.join("\n")}
          />
        </Form>
      </Section>
      <Members project={project} />
      <WorkLog project={project} />
      {canManage(project) && (
        <div>
          <Button
            icon={Trash2}
            onClick={() =>
              confirm(
                `Delete ${project.name}?`,
                "Its plan and work log are deleted. Its files stay, and so do its sessions.",
                "Delete",
                remove,
              )
            }
          >
            Delete the project
          </Button>
        </div>
      )}
    </div>
  );
}
