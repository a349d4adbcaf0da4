import { useQuery } from "@tanstack/react-query";
import { api, everything, inProject, type Schemas } from "../api/client";
import type { Tone } from "../ui/states";

export type Item = Schemas["PlanItem"];

export const STATUSES: Record<Item["status"], { label: string; tone: Tone }> = {
  proposed: { label: "Proposed", tone: "plain" },
  todo: { label: "To do", tone: "plain" },
  running: { label: "Running", tone: "info" },
  blocked: { label: "Blocked", tone: "warn" },
  done: { label: "Done", tone: "good" },
};
const COMPLETIONS: Record<NonNullable<Item["completion"]>, { label: string; tone: Tone }> = {
  merged: { label: "Merged", tone: "good" },
  on_plan_branch: { label: "Done, on the plan's branch", tone: "good" },
  not_merged: { label: "Done, not merged", tone: "warn" },
  answered: { label: "Answered", tone: "info" },
  by_hand: { label: "Marked by hand, not verified", tone: "plain" },
};

export const standingOf = ({ status, completion }: Item) =>
  completion ? COMPLETIONS[completion] : STATUSES[status];

export const PRIORITIES = { high: "High", medium: "Medium", low: "Low" };

export const inItem = ({ project_id, id }: Item) => ({ path: { project_id, item_id: id } });

export const usePlan = (projectId: string) =>
  useQuery({
    queryKey: ["plan", projectId],
    queryFn: () =>
      everything((query) =>
        api.GET("/api/v2/projects/{project_id}/plan", { params: { ...inProject(projectId), query } }),
      ),
  });
