import { api, inProject, type Schemas } from "../api/client";
import { canEdit } from "../api/rights";
import type { Project } from "../projects/ProjectMark";
import { AgentOptions, ClaimsField, FallbackList, FurtherRepos, RepoSelect } from "../runs/NewRunDialog";
import { FormDialog } from "../ui/dialogs";
import { saveChanges } from "../ui/editing";
import { Checkbox, Checkboxes, type Entries, Input, Options, Select, TextArea } from "../ui/Form";
import { Notice } from "../ui/states";
import { type Item, inItem, PRIORITIES, standingOf, usePlan } from "./items";

export function ItemDialog({ project, item }: { project: Project; item?: Item }) {
  const others = usePlan(project.id).data?.filter(({ id }) => id !== item?.id) ?? [];

  function save(form: Entries) {
    const body = {
      title: form.text("title"),
      description: form.text("description"),
      priority: form.choice<Item["priority"]>("priority"),
      agent: form.optional("agent") ?? null,
      repo_path: form.optional("repo_path"),
      repo_paths: form.all("repo_paths"),
      checks: form.lines("checks"),
      claims: form.lines("claims"),
      allow_test_edits: form.lines("allow_test_edits"),
      depends_on: form.all("depends_on"),
    };
    return item
      ? saveChanges(item, body, (changes) =>
          api.PATCH("/api/v2/projects/{project_id}/plan/{item_id}", { params: inItem(item), body: changes }),
        )
      : api.POST("/api/v2/projects/{project_id}/plan", { params: inProject(project.id), body });
  }

  return (
    <FormDialog
      title={item ? "Plan item" : "New plan item"}
      submit={canEdit(project) ? "Save" : undefined}
      isWide
      onSubmit={save}
    >
      <fieldset className="fields" disabled={!canEdit(project)}>
        <Input label="Title" name="title" required defaultValue={item?.title} />
        <TextArea label="Description" name="description" defaultValue={item?.description} />
        <div className="columns">
          <Select label="Priority" name="priority" defaultValue={item?.priority ?? "medium"}>
            <Options of={PRIORITIES} />
          </Select>
          <Select label="Agent" name="agent" defaultValue={item?.agent ?? ""}>
            <AgentOptions none="As configured" chosen={item?.agent} />
          </Select>
          <RepoSelect projectId={project.id} chosen={item?.repo_path ?? item?.repo_paths[0]} />
        </div>
        <FurtherRepos projectId={project.id} chosen={item?.repo_paths} />
        <TextArea
          label="Checks"
          name="checks"
          className="mono"
          rows={2}
          defaultValue={item?.checks.join("\n")}
          hint="One command a line. They replace the project's."
        />
        <ClaimsField chosen={item?.claims} />
        <TextArea
          label="Tests that may be edited, but not deleted"
          name="allow_test_edits"
          className="mono"
          rows={1}
          defaultValue={item?.allow_test_edits.join("\n")}
        />
        {others.length > 0 && (
          <Checkboxes
            legend="Depends on"
            name="depends_on"
            of={others.map(({ id, title }) => ({ value: id, label: title }))}
            chosen={item?.depends_on}
          />
        )}
      </fieldset>
    </FormDialog>
  );
}

export function RunAloneDialog({ item }: { item: Item }) {
  // It starts from the user's checkout, which has only what was merged there.
  const lacking = (usePlan(item.project_id).data ?? []).filter(
    ({ id, completion }) =>
      item.depends_on.includes(id) && completion !== "merged" && completion !== "by_hand",
  );
  return (
    <FormDialog
      title={`Run "${item.title}" alone`}
      about="It starts from your branch, and not from the plan's. You accept its work on the run's own page."
      submit="Start run"
      onSubmit={(form) =>
        api.POST("/api/v2/runs", {
          body: { project_id: item.project_id, plan_item_id: item.id, agent: form.optional("agent") },
        })
      }
    >
      <Select label="Agent" name="agent" defaultValue={item.agent ?? ""}>
        <AgentOptions none="As configured" chosen={item.agent} />
      </Select>
      {lacking.length > 0 && (
        <Notice tone="warn">
          <strong>It depends on work that your branch lacks</strong>
          {lacking.map((other) => (
            <p key={other.id}>
              {other.title}: {standingOf(other).label}
            </p>
          ))}
          <Checkbox label="Run it without that work" required />
        </Notice>
      )}
    </FormDialog>
  );
}

export function DraftDialog({ project }: { project: Project }) {
  return (
    <FormDialog
      title="Draft a plan"
      about="An agent splits the goal into items, which wait for your approval. It may take minutes."
      submit="Draft"
      onSubmit={(form) =>
        api.POST("/api/v2/projects/{project_id}/plan/draft", {
          params: inProject(project.id),
          body: {
            goal: form.text("goal"),
            architect: form.optional("architect"),
            repo_path: form.optional("repo_path"),
          },
        })
      }
    >
      <TextArea label="Goal" name="goal" required rows={4} />
      <div className="columns">
        <Select label="Architect" name="architect">
          <AgentOptions none="As configured" />
        </Select>
        <RepoSelect projectId={project.id} />
      </div>
    </FormDialog>
  );
}

/** It offers what the plan was last started with, so that no limit is dropped unseen. */
export function RunPlanDialog({ project, kept }: { project: Project; kept?: Schemas["Digest"] }) {
  function start(form: Entries) {
    const hours = form.number("max_time");
    return api.POST("/api/v2/projects/{project_id}/plan/run", {
      params: inProject(project.id),
      body: {
        agent: form.optional("agent") ?? null,
        fallback: form.all("fallback"),
        parallel: form.number("parallel"),
        max_cost: form.number("max_cost") ?? null,
        max_time: hours ? hours * 3600 : null,
      },
    });
  }
  return (
    <FormDialog
      title="Run the plan"
      about="The work gathers on one branch. Yours is untouched until you accept it."
      submit="Run"
      onSubmit={start}
    >
      <div className="columns">
        <Select label="Agent" name="agent" defaultValue={kept?.agent ?? ""}>
          <AgentOptions none="As configured" chosen={kept?.agent} />
        </Select>
        <Input
          label="Items at once"
          name="parallel"
          type="number"
          min={1}
          max={500}
          defaultValue={kept?.parallel ?? 4}
        />
        <Input
          label="Cost limit in USD"
          name="max_cost"
          type="number"
          min={0.01}
          step="any"
          placeholder="None"
          defaultValue={kept?.max_cost ?? undefined}
        />
        <Input
          label="Most hours"
          name="max_time"
          type="number"
          min={0.0001}
          step="any"
          placeholder="None"
          defaultValue={kept?.max_time ? kept.max_time / 3600 : undefined}
        />
      </div>
      <FallbackList chosen={kept?.fallback} />
    </FormDialog>
  );
}
