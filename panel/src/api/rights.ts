/** Which controls to show. The server decides what is allowed. */
import type { Schemas } from "./client";
import { useMe, useProject } from "./queries";

export const canEdit = (project?: Schemas["Project"]) => project?.role === "edit" || canManage(project);
export const canManage = (project?: Schemas["Project"]) => project?.role === "manage";

export function useRights() {
  const role = useMe().data?.role;
  return {
    isAdmin: role === "admin",
    writes: role !== undefined && role !== "auditor",
    // Agents, keys and autonomy.
    keeps: role === "admin" || role === "lead",
    seesUsers: role !== undefined && role !== "user",
    seesAudit: role === "admin" || role === "auditor",
  };
}

export function useCanSteer(run: Schemas["Run"]): boolean {
  const { isAdmin } = useRights();
  return canEdit(useProject(run.project_id)) || isAdmin;
}
