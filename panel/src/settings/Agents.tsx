import { Bot, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "../api/client";
import { useAgents } from "../api/queries";
import { useRights } from "../api/rights";
import { Button, IconButton } from "../ui/Button";
import { confirm, FormDialog, openDialog } from "../ui/dialogs";
import { saveChanges } from "../ui/editing";
import { Checkbox, type Entries, Input, Options, Select, TextArea } from "../ui/Form";
import { Section } from "../ui/Page";
import { Badge, Loaded } from "../ui/states";

type Agent = Schemas["Agent"];

export const KINDS: Record<Agent["kind"], string> = {
  builtin: "A model, with Gema0's own tools",
  acp: "A program that speaks ACP",
  command: "A program that reads standard input",
  desktop: "An editor window",
  manual: "You, or a tool that you drive by hand",
};
const SOURCES = { installed: "Found on this machine", configured: "In config.toml", stored: "" };

export function Agents() {
  const { operates } = useRights();
  const remove = (name: string) =>
    confirm(
      `Delete ${name}?`,
      "Its stored API key is deleted too, and SSH keys are no longer bound to it.",
      "Delete",
      () => api.DELETE("/api/v2/agents/{name}", { params: { path: { name } } }),
    );
  return (
    <Section
      title="Agents and models"
      about="Those that runs and sessions can name."
      actions={
        operates && (
          <Button icon={Plus} onClick={() => openDialog(<AgentDialog />)}>
            Add agent
          </Button>
        )
      }
    >
      <Loaded query={useAgents()}>
        {(agents) => (
          <ul className="card list">
            {agents.map((agent) => (
              <li key={agent.name}>
                <Bot className="muted" />
                <div className="grow">
                  <div className="row wrap">
                    <strong>{agent.name}</strong>
                    {agent.is_default && <Badge tone="info">Default</Badge>}
                    {agent.has_api_key && <Badge>Key stored</Badge>}
                  </div>
                  <p className="muted clip">
                    {KINDS[agent.kind]}{" "}
                    {(agent.model ?? agent.command) && (
                      <>
                        · <code>{agent.model ?? agent.command}</code>
                      </>
                    )}
                  </p>
                </div>
                <small className="wide-only">{agent.kind !== "manual" && SOURCES[agent.source]}</small>
                {operates && agent.source === "stored" && (
                  <>
                    <IconButton
                      label={`Edit ${agent.name}`}
                      icon={Pencil}
                      onClick={() => openDialog(<AgentDialog agent={agent} />)}
                    />
                    <IconButton
                      label={`Delete ${agent.name}`}
                      icon={Trash2}
                      onClick={() => remove(agent.name)}
                    />
                  </>
                )}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

export function AgentDialog({ agent, onAdded }: { agent?: Agent; onAdded?(name: string): void }) {
  const [kind, setKind] = useState(agent?.kind ?? "builtin");
  const isProgram = kind === "acp" || kind === "command";

  async function save(form: Entries) {
    const given = (name: string) => form.optional(name) ?? null;
    const body = {
      kind,
      model: given("model"),
      base_url: given("base_url"),
      context_window: form.number("context_window") ?? null,
      command: given("command"),
      api_key: form.optional("api_key") ?? (form.flag("forget") ? null : undefined),
      api_key_env: given("api_key_env"),
      pass_env: isProgram
        ? form
            .text("pass_env")
            .split(/[\s,]+/)
            .filter(Boolean)
        : undefined,
    };
    if (agent) {
      const params = { path: { name: agent.name } };
      return saveChanges(agent, body, (changes) =>
        api.PATCH("/api/v2/agents/{name}", { params, body: changes }),
      );
    }
    await api.POST("/api/v2/agents", { body: { ...body, name: form.text("name") } });
    return onAdded?.(form.text("name"));
  }

  return (
    <FormDialog title={agent ? `Edit ${agent.name}` : "Add an agent"} submit="Save" onSubmit={save}>
      {!agent && <Input label="Name" name="name" required />}
      <Select label="Kind" value={kind} onChange={(event) => setKind(event.target.value as Agent["kind"])}>
        <Options of={KINDS} />
      </Select>
      {kind === "builtin" && (
        <>
          <Input
            label="Model"
            name="model"
            className="mono"
            required
            defaultValue={agent?.model ?? ""}
            hint="Written as provider:model. The providers are anthropic, gemini and openai."
          />
          <Input
            label="Base URL"
            name="base_url"
            className="mono"
            defaultValue={agent?.base_url ?? ""}
            hint="Only for another server, such as a local model's."
          />
          <Input
            label="Context window"
            name="context_window"
            type="number"
            min={256}
            defaultValue={agent?.context_window ?? ""}
            hint="In tokens, if the server allows fewer than the model. Longer dialogs are summarised."
          />
        </>
      )}
      {isProgram && (
        <>
          <TextArea
            label="Command"
            name="command"
            className="mono"
            rows={2}
            required
            defaultValue={agent?.command ?? ""}
          />
          <Input
            label="Variables to pass on"
            name="pass_env"
            className="mono"
            defaultValue={agent?.pass_env.join(" ")}
          />
        </>
      )}
      {(isProgram || kind === "builtin") && (
        <div className="columns">
          <Input
            label="API key"
            name="api_key"
            type="password"
            autoComplete="new-password"
            hint={
              agent?.has_api_key
                ? "Leave it empty to keep the stored one."
                : "Stored encrypted, and never shown."
            }
          />
          <Input
            label="The key's variable"
            name="api_key_env"
            className="mono"
            defaultValue={agent?.api_key_env ?? ""}
            hint={isProgram ? "The program gets the key in it." : "Read when no key is stored."}
          />
        </div>
      )}
      {agent?.has_api_key && <Checkbox label="Forget the stored key" name="forget" />}
    </FormDialog>
  );
}
