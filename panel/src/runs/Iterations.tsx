import { useQuery } from "@tanstack/react-query";
import { api, body, inRun, type Schemas } from "../api/client";
import { counted, spoken } from "../ui/format";
import { Section } from "../ui/Page";
import { Badge, Loaded } from "../ui/states";
import { Time } from "../ui/Time";
import { VERDICT_TONES } from "./phases";

type Iteration = Schemas["Iteration"];
const TALLEST_BAR = 72;

export function Iterations({ runId }: { runId: string }) {
  const query = useQuery({
    queryKey: ["runs", runId, "iterations"],
    queryFn: async () =>
      (await body(api.GET("/api/v2/runs/{run_id}/iterations", { params: inRun(runId) }))).items,
  });
  return (
    <Loaded query={query}>
      {(iterations) => (
        <>
          {iterations.some(({ failed }) => failed > 0) && (
            <Section title="Failing tests per iteration">
              <Chart iterations={iterations} />
            </Section>
          )}
          <Section title="Iterations" count={iterations.length}>
            <ol className="card list">
              {!iterations.length && (
                <li className="muted">The first iteration has not been reviewed yet.</li>
              )}
              {iterations.toReversed().map((iteration, index) => (
                <Entry key={iterations.length - index} iteration={iteration} />
              ))}
            </ol>
          </Section>
        </>
      )}
    </Loaded>
  );
}

function Chart({ iterations }: { iterations: Iteration[] }) {
  const most = Math.max(1, ...iterations.map(({ failed }) => failed));
  return (
    <div className="card padded">
      <ol className="chart" tabIndex={0}>
        {iterations.map(({ number, failed, passed, status }, index) => (
          <li
            key={index}
            className={failed ? "bad" : status ? VERDICT_TONES[status] : "muted"}
            aria-label={`Iteration ${number}: ${counted(failed, "failing test")}`}
          >
            {passed + failed ? failed : "–"}
            <span className="bar" style={{ height: (failed / most) * TALLEST_BAR }} />
            <span className="muted">#{number}</span>
          </li>
        ))}
      </ol>
    </div>
  );
}

function Entry({
  iteration: { number, status, claim, summary, result, commit, at },
}: {
  iteration: Iteration;
}) {
  return (
    <li className="top">
      <div className="grow stack tight">
        <div className="row">
          <strong>Iteration {number}</strong>
          {status && (
            <Badge tone={result.startsWith("nothing broke") ? "info" : VERDICT_TONES[status]}>
              {spoken(result.split(":")[0] ?? status)}
            </Badge>
          )}
          <span className="grow" />
          <code className="muted wide-only">{commit.slice(0, 7)}</code>
          <small>
            <Time at={at} />
          </small>
        </div>
        <p className="verbatim">
          <span className="muted">The agent says ({claim}): </span>
          {summary}
        </p>
        <p>
          <span className="muted">Gema0 finds: </span>
          {result}
        </p>
      </div>
    </li>
  );
}
