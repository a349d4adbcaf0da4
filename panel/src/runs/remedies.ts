import type { Schemas } from "../api/client";

export type Cause = Schemas["Cause"];

interface Control {
  /** What the button does. `answer` asks for a message first. */
  action?: "resume" | "approve" | "answer";
  label?: string;
  /** The label of the button that opens all the options. */
  more?: string;
  hint?: string;
}

const resume = { action: "resume", label: "Resume" } as const;
const extend = { action: "resume", label: "Allow as much again", more: "Set a limit" } as const;

const CONTROLS: Record<Schemas["Remedy"], Control> = {
  resume,
  retry: { action: "resume", label: "Try again" },
  grant_iterations: extend,
  grant_time: extend,
  grant_cost: extend,
  hint: { action: "answer", label: "Give a hint" },
  answer: { action: "answer", label: "Answer" },
  approve: { action: "approve", label: "Review the test changes" },
  approve_by_key: { action: "approve", label: "Review the findings" },
  delete_block_file: { ...resume, hint: "Delete that file first." },
  switch_on: { ...resume, hint: "Switch it on first." },
  unset_variable: { ...resume, hint: "Start Gema0 without that variable first." },
  check_editor: { ...resume, hint: "Check the editor window first." },
  relocate: { action: "resume", label: "Try again", hint: "Put it back first." },
  tolerate_failing: { hint: "The red tests were red before too. A new run can tolerate them." },
  run_plan: { hint: "Run the plan again to go on." },
  reset_item: { hint: "Move it to To do to have it done." },
};

export const controlFor = (cause: Cause): Control =>
  cause.remedies.map((remedy) => CONTROLS[remedy]).find(({ action }) => action) ?? resume;

/** The cause, and what no button can do about it. */
export const explained = (cause: Cause) =>
  [cause.message, ...cause.remedies.flatMap((remedy) => CONTROLS[remedy].hint ?? [])].join(" ");

const isOneOf = (kinds: Cause["kind"][]) => (cause?: Cause | null) => !!cause && kinds.includes(cause.kind);

/** The agent, the setup or the checks could not run, so the rules may need a change. */
export const isBroken = isOneOf(["agent_failed", "setup_failed", "cannot_check", "repository_missing"]);

/** A person, a plan or a runner stopped the run, so it is no news. */
export const isStop = isOneOf([
  "stopped",
  "interrupted",
  "push_cleared",
  "plan_halted",
  "work_discarded",
  "awaits_items",
  "item_changed",
  "runner_ended",
  "task_list_untrusted",
  "task_withdrawn",
  "issue_withdrawn",
  "label_stopped",
]);
