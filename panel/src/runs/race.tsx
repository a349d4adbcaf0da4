import type { Schemas } from "../api/client";
import { Badge, Notice } from "../ui/states";
import type { Run } from "./phases";

export type Race = Schemas["Race"];

/** One agent may race itself, so its name alone is not enough. */
export const nameOf = ({ agent, id }: Run) => `${agent} (${id.split("-").pop()})`;

/** Tells a rival from the others in a list, where they all have one goal. */
export function RivalMark({ run }: { run: Run }) {
  return (
    run.race && (
      <>
        <small className="clip">{nameOf(run)}</small>
        <WinnerBadge run={run} race={run.race} />
      </>
    )
  );
}

export function WinnerBadge({ run, race }: { run: Run; race: Race }) {
  return race.winner === run.id && <Badge tone="good">{race.is_picked ? "Picked" : "Winner"}</Badge>;
}

/** Says whose run a dialog is about, since all rivals' pages look alike. */
export function RivalNotice({ run }: { run: Run }) {
  const picked = run.race?.is_picked && run.rivals.find(({ id }) => id === run.race?.winner);
  return (
    run.race && (
      <Notice tone={picked ? "warn" : "plain"}>
        This is the run of {nameOf(run)}.{picked && ` You picked ${nameOf(picked)}.`}
      </Notice>
    )
  );
}
