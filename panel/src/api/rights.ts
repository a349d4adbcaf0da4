/** Which controls to show. The server tells the rights, and enforces them. */
import type { Schemas } from "./client";
import { useMe, useProject } from "./queries";

export const canEdit = (project?: Schemas["Project"]) => project?.may_edit ?? false;
export const canManage = (project?: Schemas["Project"]) => project?.may_manage ?? false;

export function useRights() {
  const rights = useMe().data?.rights ?? [];
  return {
    isAdmin: rights.includes("administer"),
    writes: rights.includes("write"),
    operates: rights.includes("operate"),
    oversees: rights.includes("oversee"),
    audits: rights.includes("audit"),
  };
}

export function useCanSteer(run: Schemas["Run"]): boolean {
  const { isAdmin } = useRights();
  return canEdit(useProject(run.project_id)) || isAdmin;
}
