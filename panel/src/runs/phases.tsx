import { CircleCheck, CirclePause, LoaderCircle } from "lucide-react";
import type { Schemas } from "../api/client";
import { Badge, type Tone } from "../ui/states";

export type Run = Schemas["Run"];

export const STOP_TITLES: Record<Schemas["Reason"], string> = {
  max_iterations: "Out of iterations",
  max_time: "Out of time",
  max_cost: "Cost limit reached",
  no_progress: "No progress",
  agent_blocked: "The agent has a question",
  agent_failed: "The agent failed",
  timeout: "The turn timed out",
  needs_approval: "Needs approval",
  handoff_block: "Held by HANDOFF_BLOCK.md",
  autonomy_off: "Autonomy is off",
  delivery_failed: "Delivery failed",
  setup_failed: "Setup failed",
  merge_conflict: "Merge conflict",
  illegal_transition: "Illegal transition",
  stopped: "Stopped",
  internal_error: "Gema0 failed",
};

const DOING: Record<Schemas["Action"], string> = {
  prepare: "Preparing",
  plan: "Planning",
  instruct: "Instructing",
  turn: "Working",
  save: "Saving",
  verify: "Verifying",
  audit: "Auditing",
  seal: "Signing",
};

export const VERDICT_TONES = { verified: "good", failed: "bad", suspect: "warn" } as const;

export const isWorking = (run: Run) => run.phase !== "blocked" && run.phase !== "done";

/** A turn that is under way counts too. */
export const turnsOf = (run: Run) => run.iteration + (run.action === "turn" ? 1 : 0);

function standing(run: Run): [string, Tone] {
  if (run.discarded) return ["Discarded", "plain"];
  if (run.phase === "done") return ["Verified", "good"];
  if (run.phase === "blocked") return ["Blocked", "warn"];
  return run.is_held && run.action ? [DOING[run.action], "info"] : ["Queued", "plain"];
}

export function RunBadge({ run }: { run: Run }) {
  const [label, tone] = standing(run);
  return <Badge tone={tone}>{label}</Badge>;
}

export function RunIcon({ run }: { run: Run }) {
  if (isWorking(run)) return <LoaderCircle className={run.is_held ? "info spin" : "muted"} />;
  return run.phase === "done" ? <CircleCheck className="good" /> : <CirclePause className="warn" />;
}
