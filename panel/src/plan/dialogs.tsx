import { api, inProject } from "../api/client";
import { canEdit } from "../api/rights";
import type { Project } from "../projects/ProjectMark";
import { AgentOptions, FurtherRepos, RepoSelect } from "../runs/NewRunDialog";
import { FormDialog } from "../ui/dialogs";
import { Checkboxes, type Entries, Input, Options, Select, TextArea } from "../ui/Form";
import { type Item, inItem, PRIORITIES, usePlan } from "./items";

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
      depends_on: form.all("depends_on"),
    };
    return item
      ? api.PATCH("/api/v2/projects/{project_id}/plan/{item_id}", { params: inItem(item), body })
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

export function RunPlanDialog({ project }: { project: Project }) {
  function start(form: Entries) {
    const hours = form.number("hours");
    return api.POST("/api/v2/projects/{project_id}/plan/run", {
      params: inProject(project.id),
      body: {
        agent: form.optional("agent"),
        parallel: form.number("parallel"),
        max_cost: form.number("max_cost"),
        max_time: hours && hours * 3600,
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
        <Select label="Agent" name="agent">
          <AgentOptions none="As configured" />
        </Select>
        <Input label="Items at once" name="parallel" type="number" min={1} max={500} defaultValue={4} />
        <Input
          label="Cost limit in USD"
          name="max_cost"
          type="number"
          min={0.01}
          step="any"
          placeholder="None"
        />
        <Input label="Most hours" name="hours" type="number" min={0.1} step="any" placeholder="None" />
      </div>
    </FormDialog>
  );
}
