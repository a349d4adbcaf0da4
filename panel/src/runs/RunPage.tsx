import { Circle, CircleCheck, CircleDot } from "lucide-react";
import { useProject, useRun } from "../api/queries";
import { ProjectCrumb } from "../projects/ProjectMark";
import { firstLine } from "../ui/format";
import { Facts, Page, Section, Tabs } from "../ui/Page";
import { Badge, Loaded, Notice } from "../ui/states";
import { Time } from "../ui/Time";
import { Remedy, StopOrAccept } from "./actions";
import { Changes } from "./Changes";
import { Counters } from "./Counters";
import { Iterations } from "./Iterations";
import { LoopDiagram } from "./LoopDiagram";
import { NoWorker } from "./NoWorker";
import { Output } from "./Output";
import { causeOf, isWorking, type Run, RunBadge, STOPS } from "./phases";
import { Receipt } from "./Receipt";
import { Verdict } from "./Verdict";

const TABS = { overview: "Overview", output: "Output", changes: "Changes", receipt: "Receipt" };

export default function RunPage({ id, tab = "overview" }: { id: string; tab?: string }) {
  const query = useRun(id);
  const project = useProject(query.data?.project_id ?? null);
  return (
    <Loaded query={query}>
      {(run) => (
        <Page
          title={firstLine(run.goal)}
          parent={project && <ProjectCrumb project={project} />}
          badge={<RunBadge run={run} />}
          actions={
            run.accepted_into ? <Badge>Accepted into {run.accepted_into}</Badge> : <StopOrAccept run={run} />
          }
          tabs={<Tabs base={`/runs/${id}`} current={tab} of={TABS} />}
        >
          <div className={`sheet ${tab === "output" || tab === "changes" ? "full" : ""}`}>
            {isWorking(run) && !run.is_held && <NoWorker needs={run.needs} />}
            {run.reason && (
              <Notice tone="warn" actions={<Remedy run={run} />}>
                <strong>{STOPS[run.reason].title}</strong>
                <p>{causeOf(run)}</p>
              </Notice>
            )}
            {{
              output: <Output runId={id} />,
              changes: <Changes run={run} />,
              receipt: <Receipt run={run} />,
            }[tab] ?? <Overview run={run} />}
          </div>
        </Page>
      )}
    </Loaded>
  );
}

function Overview({ run }: { run: Run }) {
  const tokens = run.usage.input_tokens + run.usage.output_tokens;
  return (
    <div className="run-overview">
      <div className="stack loose">
        {isWorking(run) && (
          <Section title="Live output">
            <Output runId={run.id} />
          </Section>
        )}
        {run.verdict && (
          <Section title="Verdict">
            <Verdict verdict={run.verdict} runId={run.id} />
          </Section>
        )}
        <Iterations runId={run.id} />
      </div>
      <div className="stack loose">
        <Section title="The loop">
          <div className="card padded stack">
            <LoopDiagram run={run} />
            <Counters run={run} />
          </div>
        </Section>
        {run.steps.length > 1 && <Steps run={run} />}
        <Section title="Details">
          <Facts
            of={{
              Goal: <span className="verbatim">{run.goal}</span>,
              Agent: run.agent,
              Branch: <code>{run.branch}</code>,
              Commits: <code>{`${run.base.slice(0, 7)}..${run.head.slice(0, 7)}`}</code>,
              Repositories: run.spans.join(", "),
              Notes: isWorking(run) && <code>{run.notes_dir}</code>,
              Tokens: tokens > 0 && tokens.toLocaleString("en"),
              Updated: <Time at={run.updated_at} />,
            }}
          />
        </Section>
      </div>
    </div>
  );
}

function Steps({ run }: { run: Run }) {
  const current = run.phase === "done" ? run.steps.length : run.step;
  return (
    <Section title="Steps">
      <ol className="card list">
        {run.steps.map((step, index) => (
          <li key={index} className="top" aria-current={index === current ? "step" : undefined}>
            {index < current ? (
              <CircleCheck className="good" />
            ) : index === current ? (
              <CircleDot className="info" />
            ) : (
              <Circle className="muted" />
            )}
            {firstLine(step)}
          </li>
        ))}
      </ol>
    </Section>
  );
}
