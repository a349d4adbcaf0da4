import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Trash2, Zap } from "lucide-react";
import { api, body, type Schemas } from "../api/client";
import { PRIORITIES } from "../plan/items";
import { Button, IconButton } from "../ui/Button";
import { confirm, FormDialog, openDialog } from "../ui/dialogs";
import { isSame } from "../ui/editing";
import { Checkbox, type Entries, Input, Options, Select, TextArea } from "../ui/Form";
import { duration, spoken } from "../ui/format";
import { Section } from "../ui/Page";
import { Badge, Empty, Loaded, Notice } from "../ui/states";
import { at, type Place, type Props } from "./place";
import { plainName, useWindows } from "./WindowMap";

type Rule = Schemas["AutoPushFile"]["rules"][number];

export function Rules({ place, isEditable }: Props) {
  const params = at(place);
  const read = () => body(api.GET("/api/auto-push", { params }));
  const query = useQuery({ queryKey: ["rules", place], queryFn: read });
  const windows = useWindows(place).data?.windows;
  const lacksWindow = ({ target }: Rule) => windows && !(plainName(target) in windows);

  /** Changes one rule in the list as it is now, so that what others have added stays. */
  async function replace(before: Rule | undefined, ...after: Rule[]) {
    const { rules } = await read();
    const index = before ? rules.findIndex((rule) => isSame(rule, before)) : rules.length;
    if (index < 0)
      throw new Error("This rule was changed or deleted meanwhile. Close this, and look at the list.");
    return api.PUT("/api/auto-push", {
      params,
      body: { rules: rules.toSpliced(index, 1, ...after), seen: { rules } },
    });
  }

  const edit = (rule?: Rule) =>
    openDialog(<RuleDialog place={place} rule={rule} onSave={(saved) => replace(rule, saved)} />);
  return (
    <Loaded query={query}>
      {({ rules, problem, path }) => {
        return (
          <div className="sheet">
            <Section
              title="Auto-push rules"
              about="When a note changes, a window is told."
              actions={
                isEditable && (
                  <Button icon={Plus} onClick={() => edit()}>
                    Add rule
                  </Button>
                )
              }
            >
              {problem && <Notice tone="bad">{problem} Saving a rule replaces that file.</Notice>}
              <ul className="card list">
                {!rules.length && (
                  <li>
                    <Empty icon={Zap} title="No rules yet">
                      For example: when the report changes, ask a second window to review it.
                    </Empty>
                  </li>
                )}
                {rules.map((rule, index) => (
                  <li key={index}>
                    <div className="grow stack tight">
                      <code>
                        {rule.pattern} → {rule.target}
                      </code>
                      <p>{rule.message}</p>
                      <small>
                        {spoken(rule.priority)} priority
                        {rule.cooldown_ms > 0 && ` · at most every ${duration(rule.cooldown_ms / 1000)}`}
                      </small>
                    </div>
                    {lacksWindow(rule) && <Badge tone="warn">No such window</Badge>}
                    <Badge tone={rule.enabled ? "good" : "plain"}>{rule.enabled ? "On" : "Off"}</Badge>
                    {isEditable && (
                      <>
                        <IconButton
                          label={`Edit the rule for ${rule.pattern}`}
                          icon={Pencil}
                          onClick={() => edit(rule)}
                        />
                        <IconButton
                          label={`Delete the rule for ${rule.pattern}`}
                          icon={Trash2}
                          onClick={() =>
                            confirm("Delete this rule?", `${rule.pattern} → ${rule.target}`, "Delete", () =>
                              replace(rule),
                            )
                          }
                        />
                      </>
                    )}
                  </li>
                ))}
              </ul>
              {path && (
                <small>
                  Kept in <code>{path}</code>
                </small>
              )}
            </Section>
          </div>
        );
      }}
    </Loaded>
  );
}

function RuleDialog({
  place,
  rule,
  onSave,
}: {
  place: Place;
  rule?: Rule;
  onSave(rule: Rule): Promise<unknown>;
}) {
  const targets = new Set([
    ...(rule ? [rule.target] : []),
    ...Object.keys(useWindows(place).data?.windows ?? {}),
  ]);
  const read = (form: Entries): Rule => ({
    pattern: form.text("pattern"),
    target: form.text("target"),
    message: form.text("message"),
    priority: form.choice("priority"),
    cooldown_ms: Math.round((form.number("cooldown") ?? 0) * 1000),
    enabled: form.flag("enabled"),
  });
  return (
    <FormDialog title="Auto-push rule" submit="Save" onSubmit={(form) => onSave(read(form))}>
      <div className="columns">
        <Input
          label="When this note changes"
          name="pattern"
          className="mono"
          required
          defaultValue={rule?.pattern}
          placeholder="plan, or *.md"
        />
        <Select
          label="Tell this window"
          name="target"
          required
          hint={!targets.size && "Add one under Windows first."}
        >
          {[...targets].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      </div>
      <TextArea
        label="Message"
        name="message"
        defaultValue={rule?.message ?? "{file} has changed. Read it."}
      />
      <div className="columns">
        <Select label="Priority" name="priority" defaultValue={rule?.priority ?? "medium"}>
          <Options of={PRIORITIES} />
        </Select>
        <Input
          label="Cooldown in seconds"
          name="cooldown"
          type="number"
          min={0}
          step="any"
          defaultValue={(rule?.cooldown_ms ?? 0) / 1000}
        />
      </div>
      <Checkbox label="On" name="enabled" defaultChecked={rule?.enabled ?? true} />
    </FormDialog>
  );
}
