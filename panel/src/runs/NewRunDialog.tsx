import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, body, inSession, type Schemas } from "../api/client";
import { useAgents, useProjects, useRepoPaths } from "../api/queries";
import { canEdit } from "../api/rights";
import { FormDialog } from "../ui/dialogs";
import { Checkbox, Checkboxes, type Entries, Input, Select, TextArea } from "../ui/Form";
import { DraftedGoal } from "./DraftedGoal";
import { UncommittedEdits } from "./UncommittedEdits";

interface AgentOptionsProps {
  none: string;
  /** It is offered even if the list lacks it, so that saving a form does not drop it. */
  chosen?: string | null;
  only?(agent: Schemas["Agent"]): boolean;
}

export function ClaimsField({ chosen }: { chosen?: string[] }) {
  return (
    <TextArea
      label="Claims"
      name="claims"
      className="mono"
      rows={1}
      defaultValue={chosen?.join("\n")}
      placeholder="faster: python bench.py"
      hint="One a line: same, changes or faster with a command; steady with a test; tests or refactor with a path; page with a URL path."
    />
  );
}

export function AgentOptions({ none, chosen, only = Boolean }: AgentOptionsProps) {
  const names = new Set([
    ...(useAgents().data ?? []).filter(only).map(({ name }) => name),
    ...(chosen ? [chosen] : []),
  ]);
  return (
    <>
      <option value="">{none}</option>
      {[...names].map((name) => (
        <option key={name}>{name}</option>
      ))}
    </>
  );
}

interface AgentListProps {
  label: string;
  name: string;
  hint?: string;
  chosen?: string[];
}

/** Agents in order, of which one may come twice. `Entries.all` reads them. */
export function AgentList({ label, name, hint, chosen = [] }: AgentListProps) {
  const [agents, setAgents] = useState(chosen);
  const rows = [...agents, ""];
  return (
    <div className="stack tight">
      {rows.map((agent, index) => (
        <Select
          key={index}
          label={index ? `${label} (${index + 1})` : label}
          name={agent ? name : undefined}
          hint={agent ? undefined : hint}
          value={agent}
          onChange={(event) => setAgents(rows.with(index, event.target.value).filter(Boolean))}
        >
          <AgentOptions none="Nobody" chosen={agent} />
        </Select>
      ))}
    </div>
  );
}

export const FallbackList = ({ chosen }: { chosen?: string[] }) => (
  <AgentList
    label="Fall back to"
    name="fallback"
    hint="Takes over at a rate limit, a failure or no progress."
    chosen={chosen}
  />
);

export function RepoSelect({ projectId, chosen }: { projectId: string; chosen?: string | null }) {
  const repos = useRepoPaths(projectId);
  if (repos.length < 2 && !chosen) return null;
  const paths = new Set([...(chosen ? [chosen] : []), ...repos]);
  return (
    <Select label="Repository" name="repo_path" defaultValue={chosen ?? undefined}>
      {[...paths].map((path) => (
        <option key={path}>{path}</option>
      ))}
    </Select>
  );
}

/** The agent then works in a folder that holds them all side by side. */
export function FurtherRepos({ projectId, chosen = [] }: { projectId: string; chosen?: string[] }) {
  const repos = useRepoPaths(projectId);
  const paths = new Set([...chosen, ...repos]);
  if (paths.size < 2 && chosen.length === 0) return null;
  return (
    <Checkboxes
      legend="Also work in"
      name="repo_paths"
      of={[...paths].map((value) => ({ value }))}
      chosen={chosen}
    />
  );
}

/** From a session, the run is shown among its messages. */
export function NewRunDialog({ projectId, sessionId }: { projectId?: string; sessionId?: string }) {
  const projects = useProjects().data?.filter(canEdit) ?? [];
  const [chosen, choose] = useState(projectId);
  const [issue, setIssue] = useState("");
  const project_id = chosen ?? projects[0]?.id ?? "";

  async function start(form: Entries) {
    const minutes = form.number("max_time");
    const options: Schemas["RunOptions"] = {
      goal: form.text("goal"),
      issue: form.optional("issue"),
      base: form.optional("base"),
      branch: form.optional("branch"),
      fetch: form.flag("fetch") || undefined,
      model: form.optional("model"),
      repo_path: form.optional("repo_path"),
      repo_paths: form.all("repo_paths"),
      agent: form.optional("agent"),
      fallback: form.all("fallback"),
      race: form.all("race"),
      architect: form.optional("architect"),
      auditor: form.optional("auditor"),
      checks: form.lines("checks"),
      claims: form.lines("claims"),
      setup: form.optional("setup"),
      allow_test_changes: form.lines("allow_test_changes"),
      allow_test_edits: form.lines("allow_test_edits"),
      labels: form
        .text("labels")
        .split(/[\s,]+/)
        .filter(Boolean),
      max_iterations: form.number("max_iterations"),
      max_cost: form.number("max_cost"),
      max_time: minutes && minutes * 60,
      require_new_test: form.flag("require_new_test") || undefined,
      tolerate_failing: form.flag("tolerate_failing") || undefined,
      include_dirty: form.flag("include_dirty"),
    };
    if (sessionId)
      return api.POST("/api/v2/sessions/{session_id}/runs", { params: inSession(sessionId), body: options });
    const run = await body(api.POST("/api/v2/runs", { body: { ...options, project_id } }));
    navigate(`/runs/${run.id}`);
  }

  return (
    <FormDialog
      title="New run"
      about="The agent works on a branch until the checks prove the goal."
      submit="Start run"
      isWide
      onSubmit={start}
    >
      {sessionId ? (
        <DraftedGoal sessionId={sessionId} required={!issue} />
      ) : (
        <TextArea
          label="Goal"
          name="goal"
          required={!issue}
          placeholder="What should be true when it is done?"
        />
      )}
      <Input
        label="Issue"
        name="issue"
        placeholder="Its number or address, to take the goal from there"
        value={issue}
        onChange={(event) => setIssue(event.target.value)}
      />
      <div className="columns">
        {!projectId && (
          <Select
            label="Project"
            required
            value={project_id}
            onChange={(event) => choose(event.target.value)}
          >
            {projects.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </Select>
        )}
        {project_id && <RepoSelect key={project_id} projectId={project_id} />}
        <Select label="Agent" name="agent">
          <AgentOptions none={sessionId ? "This chat's agent" : "As configured"} />
        </Select>
      </div>
      {project_id && <FurtherRepos key={project_id} projectId={project_id} />}
      {project_id && (
        <UncommittedEdits key={`edits ${project_id}`} projectId={project_id} isUsual={!!sessionId} />
      )}
      <TextArea
        label="Checks"
        name="checks"
        className="mono"
        rows={2}
        hint="One command a line. Leave it empty for those that are configured or detected."
      />
      <ClaimsField />
      <details>
        <summary className="muted">Limits, roles and proof</summary>
        <div className="stack">
          <div className="columns">
            <Input label="Most iterations" name="max_iterations" type="number" min={1} />
            <Input label="Most minutes" name="max_time" type="number" min={1} />
            <Input label="Cost limit in USD" name="max_cost" type="number" min={0.01} step="any" />
          </div>
          <div className="columns">
            <Select label="Architect" name="architect">
              <AgentOptions none="As configured" />
            </Select>
            <Select label="Auditor" name="auditor">
              <AgentOptions none="As configured" />
              <option value="rules">None</option>
            </Select>
          </div>
          <div className="columns">
            <FallbackList />
            <AgentList
              label="Race against"
              name="race"
              hint="Gets the same goal. Their tests judge each other."
            />
          </div>
          <div className="columns">
            <Input label="Start from" name="base" className="mono" placeholder="HEAD" />
            <Input
              label="Branch prefix or pattern"
              name="branch"
              className="mono"
              placeholder="As configured"
            />
            <Input label="Model" name="model" className="mono" placeholder="The agent's own choice" />
          </div>
          <Input
            label="Setup command"
            name="setup"
            className="mono"
            hint="Runs once in each fresh work tree."
          />
          <TextArea
            label="Tests that may change"
            name="allow_test_changes"
            className="mono"
            rows={1}
            hint="One pattern a line, such as tests/test_api.py."
          />
          <TextArea
            label="Tests that may be edited, but not deleted"
            name="allow_test_edits"
            className="mono"
            rows={1}
          />
          <Input label="Labels that its worker must have" name="labels" className="mono" />
          <div>
            <Checkbox label="Fetch first, and start from the upstream" name="fetch" />
            <Checkbox label="Require a new test" name="require_new_test" />
            <Checkbox label="Tolerate tests that already fail" name="tolerate_failing" />
          </div>
        </div>
      </details>
    </FormDialog>
  );
}
