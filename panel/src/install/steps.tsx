import { useMutation, useQuery } from "@tanstack/react-query";
import { FileText, Play, Plus } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, body, hasCode, inProject, type Schemas } from "../api/client";
import { useAgents, useServer } from "../api/queries";
import { useRights } from "../api/rights";
import { useWindows, Windows } from "../console/WindowMap";
import { Sections } from "../runs/Verdict";
import { AgentDialog, KINDS } from "../settings/Agents";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/dialogs";
import { type Entries, linesOf, TextArea } from "../ui/Form";
import { spoken } from "../ui/format";
import { Facts } from "../ui/Page";
import { Loaded, Notice, TONE_ICONS } from "../ui/states";
import { goal, useProgress } from "./progress";
import { StepForm } from "./StepForm";

const TONES = { ok: "good", warning: "warn", error: "bad" } as const;
// A command that the shell cannot find, or cannot start.
const NOT_STARTED = [126, 127];

function Findings({ of }: { of: Schemas["Diagnosis"][] }) {
  return (
    <ul className="card list">
      {of.map(({ topic, level, text }, index) => {
        const Icon = TONE_ICONS[TONES[level]];
        return (
          <li key={index} className="top">
            <Icon className={TONES[level]} aria-label={level} />
            <div className="grow">
              <strong>{spoken(topic)}</strong>
              <p className="muted">{text}</p>
            </div>
          </li>
        );
      })}
    </ul>
  );
}

function useSurvey() {
  const { projectId, repo_path } = useProgress();
  return useQuery({
    queryKey: ["survey", projectId, repo_path],
    queryFn: () =>
      body(
        api.POST("/api/v2/projects/{project_id}/setup/survey", {
          params: inProject(projectId),
          body: { repo_path },
        }),
      ),
    staleTime: "static",
  });
}

export function MachineStep() {
  const { next } = useProgress();
  const { operates } = useRights();
  const query = useQuery({
    queryKey: ["doctor"],
    queryFn: () => body(api.GET("/api/v2/doctor")),
    enabled: operates,
  });
  return (
    <StepForm
      title="Check the machine"
      about="What Gema0 finds where the server runs. A warning does not keep you from going on."
      beside={
        operates && (
          <Button busy={query.isFetching} onClick={() => query.refetch()}>
            Check again
          </Button>
        )
      }
      onSubmit={() => next()}
    >
      {operates ? (
        <Loaded query={query}>
          {({ items }) => (
            <Findings of={items.filter(({ topic }) => topic !== "agents" && topic !== "panel")} />
          )}
        </Loaded>
      ) : (
        <Notice tone="plain">An admin looks after the machine, so you can go on.</Notice>
      )}
    </StepForm>
  );
}

export function AgentStep() {
  const { agent, keep, settle, next } = useProgress();
  const { operates } = useRights();
  const query = useAgents();
  const configured = useSurvey().data?.agent;
  const choose = (name: string) => keep({ agent: name });
  const able = query.data?.filter(({ kind }) => kind !== "manual") ?? [];
  const current =
    agent ??
    (
      query.data?.find(({ name }) => name === configured) ??
      able.find(({ is_default }) => is_default) ??
      able[0]
    )?.name;
  return (
    <StepForm
      title="Choose an agent"
      about="It does the work. Gema0 decides whether the work is done."
      beside={
        operates && (
          <Button icon={Plus} onClick={() => openDialog(<AgentDialog onAdded={choose} />)}>
            Add agent
          </Button>
        )
      }
      onSubmit={() => settle({ agent: current }).then(() => next())}
    >
      <Loaded query={query}>
        {(agents) => (
          <>
            {!able.length && (
              <Notice tone="info">
                No coding agent was found. Install one, such as Claude Code, Codex or Cursor, or{" "}
                {operates ? "add" : "ask an admin to add"} a model with its API key.
              </Notice>
            )}
            <div className="card list" role="radiogroup" aria-label="Agent">
              {agents.map(({ name, kind }) => (
                <label key={name}>
                  <input
                    type="radio"
                    name="agent"
                    required
                    checked={name === current}
                    onChange={() => choose(name)}
                  />
                  <strong>{name}</strong>
                  <span className="muted grow">{KINDS[kind]}</span>
                </label>
              ))}
            </div>
          </>
        )}
      </Loaded>
    </StepForm>
  );
}

export function ChecksStep() {
  const { projectId, repo_path, checks, keep, settle, next } = useProgress();
  const survey = useSurvey();
  const text = checks ?? survey.data?.checks.join("\n") ?? "";
  const trial = useMutation({
    mutationFn: ({ tried, fix }: { tried: string; fix: boolean }) =>
      body(
        api.POST("/api/v2/projects/{project_id}/setup/try", {
          params: inProject(projectId),
          body: { repo_path, checks: linesOf(tried), fix },
        }),
      ),
  });
  const isTried = trial.variables?.tried === text;
  const isAsFound = text === survey.data?.checks.join("\n");
  // The steps before and after this one see to those.
  const doubts =
    survey.data?.findings.filter(
      ({ level, topic }) =>
        level !== "ok" && !/^(agent|notes|config|editor)/.test(topic) && (topic !== "check" || isAsFound),
    ) ?? [];
  return (
    <StepForm
      title="Try the checks"
      about="Gema0 runs these commands itself, in a fresh copy of the code. Only they can make a run done."
      beside={
        <Button
          icon={Play}
          disabled={!text.trim()}
          busy={trial.isPending}
          onClick={() => trial.mutate({ tried: text, fix: false })}
        >
          Try them
        </Button>
      }
      onSubmit={async () => survey.data && settle({ checks: text }).then(() => next())}
    >
      <Loaded query={survey}>
        {({ checks: found }) => (
          <TextArea
            label="Checks"
            className="mono"
            required
            value={text}
            onChange={(event) => keep({ checks: event.target.value })}
            hint={
              found.length
                ? "Found in the repository. One command a line."
                : "None was detected. Give the command that runs your tests."
            }
          />
        )}
      </Loaded>
      {doubts.length > 0 && <Findings of={doubts} />}
      {isTried && trial.error && <Notice tone="bad">{trial.error.message}</Notice>}
      {isTried && !trial.variables?.fix && hasCode(trial.error, "MISSING_FROM_TREE") && (
        <div>
          <Button icon={FileText} onClick={() => trial.mutate({ tried: text, fix: true })}>
            Write it to gema0.toml, and try again
          </Button>
        </div>
      )}
      {isTried && trial.data && <Trial verdict={trial.data} />}
    </StepForm>
  );
}

function Trial({ verdict: { checks, sections } }: { verdict: Schemas["Verdict"] }) {
  const isRed = checks.some(({ exit_code }) => exit_code);
  const isBroken = checks.some(({ exit_code }) => NOT_STARTED.includes(exit_code));
  return (
    <div className="stack" role="status">
      <ul className="card list">
        <Sections of={sections} />
      </ul>
      <Notice tone={isBroken ? "warn" : isRed ? "info" : "good"}>
        {isBroken
          ? "A command could not be started. Its output says why."
          : isRed
            ? "A run is done only when the checks pass, so this is work for the agent."
            : "The checks pass, and a run must keep it so."}
      </Notice>
    </div>
  );
}

export function TemplatesStep() {
  const { agent, checks, write, next } = useProgress();
  const [written, setWritten] = useState<string[]>();

  return (
    <StepForm
      title="Write the templates"
      about="gema0.toml keeps your agent and checks for later runs. In a gema0.toml that exists, only the agent and the checks change."
      submit={written ? "Continue" : "Write them"}
      beside={!written && <Button onClick={() => next()}>Skip</Button>}
      onSubmit={written ? () => next() : async () => setWritten(await write())}
    >
      <Facts of={{ Agent: agent, Checks: checks && <code className="verbatim">{checks}</code> }} />
      {written && (
        <ul className="card list" aria-label="Written files">
          {!written.length && <li className="muted">They are all up to date.</li>}
          {written.map((path) => (
            <li key={path}>
              <FileText className="good" /> <code className="grow">{path}</code>
            </li>
          ))}
        </ul>
      )}
    </StepForm>
  );
}

export function WindowStep() {
  const { projectId, repo_path, next } = useProgress();
  const place = { project_id: projectId, repo_path };
  const query = useWindows(place);
  const isManaged = useServer().data?.mode === "managed";
  return (
    <StepForm
      title="Map an editor window"
      about="Optional: only an agent that lives in an editor, such as Cursor's chat, needs one. A dry push shows what would be typed, and sends nothing."
      onSubmit={() => next()}
    >
      {isManaged ? (
        <Notice tone="plain">A managed server types into no window, so you can go on.</Notice>
      ) : (
        <Loaded query={query}>{(map) => <Windows place={place} map={map} isEditable />}</Loaded>
      )}
    </StepForm>
  );
}

export function RunStep() {
  const { projectId, repo_path, agent, checks, settle, finish } = useProgress();

  async function start(form: Entries) {
    const wish = {
      project_id: projectId,
      repo_path,
      agent,
      checks: linesOf(checks ?? ""),
      goal: form.text("goal"),
    };
    await settle(); // The browser's Forward passes a step by.
    navigate(`/runs/${(await body(api.POST("/api/v2/runs", { body: wish }))).id}`);
    finish();
  }

  return (
    <StepForm
      title="Start the first run"
      about="Begin with something small, which a test can show."
      submit="Start run"
      onSubmit={start}
    >
      <TextArea
        label="Goal"
        name="goal"
        required
        value={useStore(goal)}
        onChange={(event) => goal.set(event.target.value)}
        placeholder="Make the failing tests pass"
      />
      <Facts of={{ Agent: agent, Checks: checks && <code className="verbatim">{checks}</code> }} />
    </StepForm>
  );
}
