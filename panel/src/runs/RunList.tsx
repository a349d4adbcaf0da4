import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { type RunFilter, useProject, useRuns } from "../api/queries";
import { ProjectMark } from "../projects/ProjectMark";
import { ShowMore } from "../ui/Button";
import { counted, dollars, firstLine } from "../ui/format";
import { Badge, Loaded } from "../ui/states";
import { Time } from "../ui/Time";
import { Remedy } from "./actions";
import { fateOf, Undo } from "./autoLand";
import { isWorking, type Run, RunBadge, RunIcon, turnsOf } from "./phases";
import { RivalMark } from "./race";
import { explained } from "./remedies";
import "./runs.css";

const STEP = 15;

export function RunList({ filter, empty }: { filter: RunFilter; empty: ReactNode }) {
  const [most, setMost] = useState(STEP);
  const query = useRuns(filter, most + 1);
  return (
    <Loaded query={query}>
      {(runs) =>
        runs.length ? (
          <ul className="card list">
            {runs.slice(0, most).map((run) => (
              <RunRow key={run.id} run={run} withUndo={filter.by_itself} />
            ))}
            {runs.length > most && <ShowMore onClick={() => setMost(most + 4 * STEP)} />}
          </ul>
        ) : (
          empty && <div className="card">{empty}</div>
        )
      }
    </Loaded>
  );
}

export function RunRow({ run, withUndo }: { run: Run; withUndo?: boolean }) {
  const goal = (
    <>
      <Link href={`/runs/${run.id}`} className="plain clip run-goal">
        {firstLine(run.goal)}
      </Link>
      <RivalMark run={run} />
    </>
  );
  if (run.reason && !run.discarded) {
    return (
      <li className="top blocked-run">
        <RunIcon run={run} />
        <div className="grow stack tight">
          <div className="row wrap">
            {goal}
            <Badge tone="warn">{run.standing.title}</Badge>
          </div>
          <p className="run-cause">{run.cause && explained(run.cause)}</p>
          <small className="row wrap">
            <Origin run={run} /> · <span>{counted(run.iteration, "iteration")}</span> ·{" "}
            <Time at={run.updated_at} />
          </small>
        </div>
        <div className="row">
          <Remedy run={run} />
        </div>
      </li>
    );
  }
  return (
    <li>
      <RunIcon run={run} />
      <span className="grow row">{goal}</span>
      <small className="row wide-only run-facts">
        <Origin run={run} />
        <span>
          {isWorking(run)
            ? `${turnsOf(run)} of ${run.limits.max_iterations}`
            : counted(run.iteration, "iteration")}
        </span>
        {run.cost_usd !== null && <span>{dollars(run.cost_usd)}</span>}
        <Time at={run.updated_at} />
      </small>
      {withUndo && !run.reverted_as ? (
        <Undo run={run} />
      ) : run.accepted_into ? (
        <Badge>{fateOf(run)}</Badge>
      ) : (
        <RunBadge run={run} />
      )}
    </li>
  );
}

function Origin({ run }: { run: Run }) {
  const project = useProject(run.project_id);
  return (
    <span className="row run-origin">
      {project && <ProjectMark project={project} />}
      <span className="clip">{project?.name ?? run.repo.split(/[\\/]/).pop()}</span>
    </span>
  );
}
