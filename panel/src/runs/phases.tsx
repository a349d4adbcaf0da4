import { CircleCheck, CirclePause, LoaderCircle } from "lucide-react";
import type { Schemas } from "../api/client";
import { Badge } from "../ui/states";

export type Run = Schemas["Run"];

export const VERDICT_TONES = { verified: "good", failed: "bad", suspect: "warn" } as const;

export const isWorking = (run: Run) => run.phase !== "blocked" && run.phase !== "done";

/** A turn that is under way counts too. */
export const turnsOf = (run: Run) => run.iteration + (run.action === "turn" ? 1 : 0);

export function RunBadge({ run }: { run: Run }) {
  return <Badge tone={run.standing.tone}>{run.standing.label}</Badge>;
}

export function RunIcon({ run }: { run: Run }) {
  if (isWorking(run)) return <LoaderCircle className={run.is_held ? "info spin" : "muted"} />;
  return run.phase === "done" ? (
    <CircleCheck className={run.standing.tone} />
  ) : (
    <CirclePause className="warn" />
  );
}
