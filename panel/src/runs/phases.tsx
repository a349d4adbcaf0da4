import { CircleCheck, CirclePause, LoaderCircle } from "lucide-react";
import type { Schemas } from "../api/client";
import { Badge, type Tone } from "../ui/states";

export type Run = Schemas["Run"];

interface Stop {
  title: string;
  /** What the one click does. `answer` asks for a message first. */
  remedy: "resume" | "approve" | "answer";
  label: string;
  hint?: string;
}

const resume = { remedy: "resume", label: "Resume" } as const;
const extend = { remedy: "resume", label: "Allow as much again" } as const;

export const STOPS: Record<Schemas["Reason"], Stop> = {
  max_iterations: { title: "Out of iterations", ...extend },
  max_time: { title: "Out of time", ...extend },
  max_cost: { title: "Cost limit reached", ...extend },
  no_progress: { title: "No progress", remedy: "answer", label: "Give a hint" },
  agent_blocked: { title: "The agent has a question", remedy: "answer", label: "Answer" },
  agent_failed: { title: "The agent failed", remedy: "resume", label: "Try again" },
  timeout: { title: "The turn timed out", ...resume },
  needs_approval: { title: "Test changes need approval", remedy: "approve", label: "Approve test changes" },
  handoff_block: { title: "Held by HANDOFF_BLOCK.md", ...resume, hint: "Delete that file first." },
  autonomy_off: { title: "Autonomy is off", ...resume, hint: "Switch it on first." },
  delivery_failed: { title: "Delivery failed", ...resume, hint: "Check the editor window first." },
  setup_failed: { title: "Setup failed", remedy: "resume", label: "Try again" },
  merge_conflict: { title: "Merge conflict", remedy: "answer", label: "Say how to resolve it" },
  illegal_transition: { title: "Illegal transition", ...resume },
  stopped: { title: "Stopped", ...resume },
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

export const PROOFS: Record<NonNullable<Schemas["Verdict"]["proof"]>, string> = {
  red_to_green: "A test failed before and passes now",
  no_regression: "Nothing that passed before fails now",
  exit_code_only: "The checks exit 0, with no per-test results",
};

export const VERDICT_TONES = { verified: "good", failed: "bad", suspect: "warn" } as const;

export const isWorking = (run: Run) => run.phase !== "blocked" && run.phase !== "done";

/** A turn that is under way counts too. */
export const turnsOf = (run: Run) => run.iteration + (run.action === "turn" ? 1 : 0);

/** The server ends the cause of a stop with a command to type, for which there is a button here. */
export function withoutCommand(detail: string): string {
  const sentences = detail.split(/(?<=[.!?]"?\s|\n)/);
  const remedy = sentences.findLastIndex((sentence) => sentence.includes("`gema0 resume "));
  return sentences
    .slice(0, remedy > 0 ? remedy : undefined)
    .join("")
    .trim();
}

export const causeOf = ({ detail, reason }: Run) =>
  `${withoutCommand(detail ?? "")} ${(reason && STOPS[reason].hint) ?? ""}`.trim();

function standing(run: Run): [string, Tone] {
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
