import { useSearchParams } from "wouter";
import { cache } from "../api/cache";
import { api, body, inProject } from "../api/client";
import { keptStore, useStore } from "../store";
import { linesOf } from "../ui/Form";

export const STEPS = {
  machine: "Machine",
  repository: "Repository",
  agent: "Agent",
  checks: "Checks",
  templates: "Templates",
  window: "Window",
  run: "First run",
};
export type Step = keyof typeof STEPS;
export const ORDER = Object.keys(STEPS) as Step[];

interface Answers {
  agent?: string;
  checks?: string;
  /** Once gema0.toml has been written, it follows the answers. */
  isWritten?: boolean;
}

// Not in the address, where the browser's Back would put earlier answers in their place.
const byRepository = keptStore<Record<string, Answers | undefined>>("sessionStorage", "wizard", {});
export const goal = keptStore("sessionStorage", "goal", "");

/** The step and the repository are in the address. The answers outlive a reload and any way back. */
export function useProgress() {
  const [search, setSearch] = useSearchParams();
  const [projectId, repo] = [search.get("project") ?? "", search.get("repo") ?? ""];
  const key = `${projectId}/${repo}`;
  const answers = useStore(byRepository)[key] ?? {};
  const asked = Math.max(0, ORDER.indexOf(search.get("step") as Step));
  const index = projectId ? asked : Math.min(asked, ORDER.indexOf("repository"));
  const repo_path = repo || undefined;

  const go = (to: number, place?: { project: string; repo: string }) =>
    setSearch({ ...Object.fromEntries(search), ...place, step: ORDER[to] ?? "run" });
  const set = (now?: Answers) => byRepository.set({ ...byRepository.get(), [key]: now });
  const keep = (more: Answers) => set({ ...byRepository.get()[key], ...more });

  async function write(): Promise<string[]> {
    const { agent, checks = "" } = byRepository.get()[key] ?? {};
    const { paths } = await body(
      api.POST("/api/v2/projects/{project_id}/setup/templates", {
        params: inProject(projectId),
        body: { repo_path, agent, checks: linesOf(checks), update: true },
      }),
    );
    keep({ isWritten: true });
    return paths;
  }

  return {
    ...answers,
    index,
    projectId,
    repo_path,
    go,
    keep,
    write,
    next: async (place?: { project: string; repo: string }) => go(index + 1, place),
    /** Takes a step's answers as final. */
    async settle(more: Answers = {}) {
      keep(more);
      if (answers.isWritten) await write();
    },
    finish() {
      set(undefined);
      goal.set("");
      cache.removeQueries({ queryKey: ["survey"] });
    },
  };
}
