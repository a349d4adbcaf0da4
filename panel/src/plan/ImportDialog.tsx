import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, inProject, type Schemas } from "../api/client";
import { useRepoPaths } from "../api/queries";
import { Forge } from "../projects/Forge";
import type { Project } from "../projects/ProjectMark";
import { AgentOptions } from "../runs/NewRunDialog";
import { Button } from "../ui/Button";
import { Dialog, FormDialog, openDialog } from "../ui/dialogs";
import { Checkbox, type Entries, Input, Select, TextArea } from "../ui/Form";
import { counted } from "../ui/format";
import { Loaded } from "../ui/states";
import { toast } from "../ui/toasts";

export function ImportDialog({ project }: { project: Project }) {
  const [isLabel, setIsLabel] = useState(false);
  const [chosenRepo, setRepo] = useState<string>();
  const repos = useRepoPaths(project.id);
  const repo_path = repos.length > 1 ? (chosenRepo ?? repos[0]) : undefined;

  async function take(form: Entries) {
    const what = isLabel
      ? {
          label: form.text("label"),
          follow: form.flag("follow") || undefined,
          daily_runs: form.number("daily_runs"),
          daily_cost: form.number("daily_cost"),
        }
      : { text: form.exact("text") };
    const imported = await body(
      api.POST("/api/v2/projects/{project_id}/plan/import", {
        params: inProject(project.id),
        body: { ...what, repo_path, agent: form.optional("agent") },
      }),
    );
    if (imported.notices.length) void openDialog(<Result imported={imported} />);
    else toast(added(imported));
  }

  return (
    <FormDialog title="Import" about="Only what is new is added." submit="Import" isWide onSubmit={take}>
      <div className="row">
        <div className="segments">
          <Button look="quiet" aria-pressed={!isLabel} onClick={() => setIsLabel(false)}>
            A list
          </Button>
          <Button look="quiet" aria-pressed={isLabel} onClick={() => setIsLabel(true)}>
            Issues with a label
          </Button>
        </div>
      </div>
      <div hidden={isLabel}>
        <TextArea
          label="Tasks"
          name="text"
          className="mono"
          required={!isLabel}
          rows={10}
          placeholder={"- [ ] Fix the median\n  It is off for lists of even length."}
          hint="Markdown, or a tasks.md of spec-kit or Kiro. An agent drafts items from prose with no list."
        />
      </div>
      {isLabel && <LabelFields project={project} repo_path={repo_path} />}
      <div className="columns">
        <Select label="Agent" name="agent">
          <AgentOptions none="As configured" />
        </Select>
        {repo_path && (
          <Select label="Repository" value={repo_path} onChange={({ target }) => setRepo(target.value)}>
            {repos.map((path) => (
              <option key={path}>{path}</option>
            ))}
          </Select>
        )}
      </div>
    </FormDialog>
  );
}

function LabelFields({ project, repo_path }: { project: Project; repo_path?: string }) {
  const [follows, setFollows] = useState(false);
  const labels = useQuery({
    queryKey: ["projects", project.id, "labels", repo_path],
    queryFn: () =>
      body(
        api.GET("/api/v2/projects/{project_id}/plan/labels", {
          params: { ...inProject(project.id), query: { repo_path } },
        }),
      ),
  });
  return (
    <>
      <Loaded query={labels}>
        {({ items }) => (
          <Select label="Label" name="label" required hint="Only a member's label counts.">
            <option value="">Choose one</option>
            {items.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </Select>
        )}
      </Loaded>
      {labels.error && project.may_manage && <Forge projectId={project.id} />}
      <Checkbox
        label="Keep taking its issues, and run each to a pull request"
        name="follow"
        onChange={({ target }) => setFollows(target.checked)}
      />
      {follows && (
        <div className="columns">
          <Input
            label="Most runs a day"
            name="daily_runs"
            type="number"
            min={1}
            max={1000}
            defaultValue={5}
          />
          <Input
            label="Most USD a day"
            name="daily_cost"
            type="number"
            min={0.01}
            step="any"
            placeholder="None"
          />
        </div>
      )}
    </>
  );
}

const added = ({ items }: Schemas["Imported"]) =>
  items.length ? `Added ${counted(items.length, "item")}` : "Nothing was added";

function Result({ imported }: { imported: Schemas["Imported"] }) {
  return (
    <Dialog title={added(imported)}>
      {imported.notices.map((text) => (
        <p key={text}>{text}</p>
      ))}
    </Dialog>
  );
}
