import { navigate } from "wouter/use-browser-location";
import { cache } from "../api/cache";
import { api, body, inProject, inSession, type Schemas } from "../api/client";
import { useServer } from "../api/queries";
import { FormDialog } from "../ui/dialogs";
import type { Entries } from "../ui/Form";
import { LookFields, lookOf } from "./LookFields";
import { FolderField, useLeave } from "./workspace";

/** It also registers the repositories that are in the folder. Undefined if the user thought better of it. */
export function useNewProject() {
  const withLeave = useLeave();
  return async (wish: Schemas["NewProject"]) => {
    const project = await withLeave(wish.workspace ?? undefined, (confirm_outside_root) =>
      body(api.POST("/api/v2/projects", { body: { ...wish, confirm_outside_root } })),
    );
    if (project && wish.workspace) {
      await api.POST("/api/v2/projects/{project_id}/repos/rescan", { params: inProject(project.id) });
    }
    await cache.refetchQueries({ queryKey: ["projects"] });
    return project;
  };
}

/** From a session, that session is attached to it. */
export function NewProjectDialog({ sessionId }: { sessionId?: string }) {
  const create = useNewProject();
  const isStandalone = useServer().data?.mode === "standalone";

  async function submit(form: Entries) {
    const project = await create({ ...lookOf(form), workspace: form.optional("workspace") });
    if (!project) return false;
    if (!sessionId) return navigate(`/projects/${project.id}`);
    return api.PATCH("/api/v2/sessions/{session_id}", {
      params: inSession(sessionId),
      body: { project_id: project.id },
    });
  }

  return (
    <FormDialog title="New project" submit="Create project" onSubmit={submit}>
      <LookFields />
      {isStandalone && <FolderField label="Workspace" hint="Leave it empty for a new folder." />}
    </FormDialog>
  );
}
