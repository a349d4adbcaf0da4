import { Circle, CircleCheck, CircleDot } from "lucide-react";
import { Link } from "wouter";
import { useProject, useRun } from "../api/queries";
import { ProjectCrumb } from "../projects/ProjectMark";
import { counted, firstLine, listed } from "../ui/format";
import { Facts, Page, Section, Tabs } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";
import { Time } from "../ui/Time";
import { Remedy, RunActions } from "./actions";
import { AutoLandNotice } from "./autoLand";
import { Changes } from "./Changes";
import { Counters } from "./Counters";
import { Iterations } from "./Iterations";
import { LoopDiagram } from "./LoopDiagram";
import { NoWorker } from "./NoWorker";
import { Output } from "./Output";
import { isWorking, type Run, RunBadge } from "./phases";
import { Receipt } from "./Receipt";
import { Result } from "./Result";
import { RaceNotice, Rivals } from "./Rivals";
import { RivalMark } from "./race";
import { explained } from "./remedies";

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
          badge={
            <>
              <RivalMark run={run} />
              <RunBadge run={run} />
            </>
          }
          actions={<RunActions run={run} />}
          tabs={
            <Tabs base={`/runs/${id}`} current={tab} of={run.race ? { ...TABS, rivals: "Rivals" } : TABS} />
          }
        >
          <div className={`sheet ${["output", "changes", "rivals"].includes(tab) ? "full" : ""}`}>
            {isWorking(run) && !run.is_held && <NoWorker needs={run.needs} />}
            {run.waiting_messages.map((message, index) => (
              <Notice key={index} tone="plain">
                <strong>Waiting for the agent's next turn</strong>
                <p className="verbatim">{message}</p>
              </Notice>
            ))}
            {run.race && tab !== "rivals" && <RaceNotice run={run} race={run.race} />}
            {run.auto_land && tab === "overview" && !run.discarded && (
              <AutoLandNotice run={run} landing={run.auto_land} />
            )}
            {run.reason && !run.discarded && (
              <Notice tone="warn" actions={<Remedy run={run} />}>
                <strong>{run.standing.title}</strong>
                <p className="run-cause">{run.cause && explained(run.cause)}</p>
              </Notice>
            )}
            {{
              output: <Output runId={id} />,
              changes: <Changes run={run} />,
              receipt: <Receipt run={run} />,
              rivals: run.race && <Rivals run={run} race={run.race} />,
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
        <Result run={run} />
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
        {run.turns.length > 1 && <Turns run={run} />}
        <Section title="Details">
          <Facts
            of={{
              Goal: <span className="verbatim">{run.goal}</span>,
              Then: run.messages.length > 0 && <span className="verbatim">{run.messages.join("\n\n")}</span>,
              Agent: run.agent,
              "Falls back to": run.fallback.join(", "),
              Branch: <code>{run.branch}</code>,
              Commits: <code>{`${run.base.slice(0, 7)}..${run.head.slice(0, 7)}`}</code>,
              "Began on": run.base_branch && <code>{run.base_branch}</code>,
              "Follows up": run.follows && <Link href={`/runs/${run.follows}`}>{run.follows}</Link>,
              "Started from": run.session_id && <Link href={`/sessions/${run.session_id}`}>Its chat</Link>,
              "Started without": run.left_out.length > 0 && `Uncommitted changes in ${listed(run.left_out)}`,
              Issue: address(run.issue),
              "Pull request": address(run.pull_request),
              Repositories: run.member_repos.join(", "),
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

const address = (url: string | null) =>
  url?.match(/^https?:\/\//) && (
    <a href={url} target="_blank" rel="noopener noreferrer">
      {url.replace(/^https?:\/\//, "")}
    </a>
  );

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

function Turns({ run }: { run: Run }) {
  return (
    <Section title="Who took which turns">
      <ol className="card list">
        {run.turns.map(({ agent, count, ended }, index) => (
          <li key={index}>
            <div className="stack tight">
              <p>
                <strong>{agent}</strong>: {counted(count, "turn")}
              </p>
              {ended && <small>{ended}</small>}
            </div>
          </li>
        ))}
      </ol>
    </Section>
  );
}
