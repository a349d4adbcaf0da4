import { GitMerge } from "lucide-react";
import { api, body, inRun } from "../api/client";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/dialogs";
import { AcceptDialog, type Landing } from "./landing";
import type { Run } from "./phases";
import { nameOf } from "./race";

export const isOpen = (run: Run) =>
  run.phase === "done" && !(run.accepted_into || run.is_answered || run.discarded);

/** The run whose work would land: in a race, the one that a person has picked, whichever page they are on. */
export const chosenOf = (run: Run) =>
  (run.race?.is_picked && run.rivals.find((rival) => rival.id === run.race?.winner && isOpen(rival))) || run;

export function AcceptButton({ run }: { run: Run }) {
  const chosen = chosenOf(run);
  if (!isOpen(chosen)) return null;
  const landing = { ...landingOf(chosen), consequences: consequencesOf(chosen, run) };
  return (
    <Button look="primary" icon={GitMerge} onClick={() => openDialog(<AcceptDialog landing={landing} />)}>
      {run.race ? `Accept ${nameOf(chosen)}` : "Accept"}
    </Button>
  );
}

export function landingOf(run: Run): Landing {
  const params = inRun(run.id);
  const files = run.verdict?.sections.find(({ label }) => label === "file")?.summary ?? "the work";
  return {
    projectId: run.project_id,
    squash: run.squash,
    summary: `The work of ${run.agent}. ${run.standing.label} at ${run.head.slice(0, 7)}: ${files}.`,
    hasRequest: !!run.pull_request,
    preview: (into) =>
      body(api.GET("/api/v2/runs/{run_id}/accept", { params: { ...params, query: { into } } })),
    accept: async (options) => [
      await body(api.POST("/api/v2/runs/{run_id}/accept", { params, body: { ...options, head: run.head } })),
    ],
    update: (into) => api.POST("/api/v2/runs/{run_id}/update", { params, body: { into } }),
    publish: async (options) => [await body(api.POST("/api/v2/runs/{run_id}/pr", { params, body: options }))],
  };
}

/** Only `shown`, the run whose page this is, knows its race. */
function consequencesOf(chosen: Run, shown: Run): string[] {
  const losers = [shown, ...shown.rivals].filter(
    (each) => each !== chosen && !(each.discarded || each.accepted_into),
  );
  if (!losers.length) return [];
  const winner = losers.find(({ id }) => id === shown.race?.winner);
  return [
    `This lands ${nameOf(chosen)}, and discards ${losers.map(nameOf).join(", ")}.`,
    ...(winner ? [`The winner of the race is ${nameOf(winner)}.`] : []),
  ];
}
