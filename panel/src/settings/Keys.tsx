import { KeyRound, Pencil, Plus, Trash2 } from "lucide-react";
import { api, type Schemas } from "../api/client";
import { useAgents, useKeys, useProjects, useServer } from "../api/queries";
import { useRights } from "../api/rights";
import { Button, CopyButton, IconButton } from "../ui/Button";
import { confirm, FormDialog, openDialog } from "../ui/dialogs";
import { saveChanges } from "../ui/editing";
import { Checkboxes, type Entries, Input, TextArea } from "../ui/Form";
import { counted } from "../ui/format";
import { Section } from "../ui/Page";
import { Badge, Empty, Loaded } from "../ui/states";

type Key = Schemas["SshKey"];
const ROUTE = "/api/v2/ssh-keys/{key_id}";
const inKey = ({ id }: Key) => ({ path: { key_id: id } });

export function Keys() {
  const { operates } = useRights();
  const remove = (key: Key) =>
    confirm(`Delete ${key.name}?`, "The private key cannot be brought back.", "Delete", () =>
      api.DELETE(ROUTE, { params: inKey(key) }),
    );
  return (
    <Section
      title="SSH keys"
      about="For clones, fetches and git pushes on behalf of the agents that a key is bound to."
      actions={
        operates && (
          <Button icon={Plus} onClick={() => openDialog(<KeyDialog />)}>
            Add key
          </Button>
        )
      }
    >
      <Loaded query={useKeys()}>
        {(keys) => (
          <ul className="card list">
            {!keys.length && (
              <li>
                <Empty icon={KeyRound} title="No keys yet">
                  Add one, then give its public half to your git host.
                </Empty>
              </li>
            )}
            {keys.map((key) => (
              <li key={key.id}>
                <KeyRound className="muted" />
                <div className="grow">
                  <div className="row wrap">
                    <strong>{key.name}</strong>
                    {key.agents.map((agent) => (
                      <Badge key={agent} tone="info">
                        {agent}
                      </Badge>
                    ))}
                    {!key.agents.length && <Badge>Bound to no agent</Badge>}
                  </div>
                  <ServedProjects sshKey={key} />
                  <p className="mono muted clip">{key.fingerprint}</p>
                </div>
                <CopyButton label={`Copy the public key of ${key.name}`} text={key.public_key} />
                {operates && (
                  <>
                    <IconButton
                      label={`Edit ${key.name}`}
                      icon={Pencil}
                      onClick={() => openDialog(<KeyDialog sshKey={key} />)}
                    />
                    <IconButton label={`Delete ${key.name}`} icon={Trash2} onClick={() => remove(key)} />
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

const useProjectNames = () => new Map(useProjects().data?.map(({ id, name }) => [id, name]));

function ServedProjects({ sshKey: { projects } }: { sshKey: Key }) {
  const names = useProjectNames();
  const others = useServer().data?.mode === "managed" ? "admins and leads" : "every user";
  const named = projects.flatMap((id) => names.get(id) ?? []);
  const unseen = projects.length - named.length;
  const served = [...named, ...(unseen ? [counted(unseen, "other project")] : [])].join(", ");
  return <p className="muted">{projects.length ? `Only for ${served}` : `For ${others} in any project`}</p>;
}

function KeyDialog({ sshKey }: { sshKey?: Key }) {
  const agents = new Set([...(useAgents().data?.map(({ name }) => name) ?? []), ...(sshKey?.agents ?? [])]);
  const projects = useProjectNames();
  const isManaged = useServer().data?.mode === "managed";

  function save(form: Entries) {
    const body = { name: form.text("name"), agents: form.all("agents"), projects: form.all("projects") };
    if (sshKey) {
      return saveChanges(sshKey, body, (changes) =>
        api.PATCH(ROUTE, { params: inKey(sshKey), body: changes }),
      );
    }
    return api.POST("/api/v2/ssh-keys", {
      body: {
        ...body,
        private_key: form.optional("private_key"),
        passphrase: form.exact("passphrase") || undefined,
      },
    });
  }

  return (
    <FormDialog title={sshKey ? `Edit ${sshKey.name}` : "Add an SSH key"} submit="Save" onSubmit={save}>
      <Input label="Name" name="name" required defaultValue={sshKey?.name} />
      {sshKey ? (
        <TextArea label="Public key" className="mono" readOnly value={sshKey.public_key} />
      ) : (
        <>
          <TextArea
            label="Private key"
            name="private_key"
            className="mono"
            spellCheck={false}
            hint="Leave it empty, and a new key is made. It is never shown again."
          />
          <Input label="Passphrase" name="passphrase" type="password" autoComplete="new-password" />
        </>
      )}
      <Checkboxes
        legend="Agents"
        name="agents"
        of={[...agents].map((value) => ({ value }))}
        chosen={sshKey?.agents}
      />
      <Checkboxes
        legend="Only for these projects"
        name="projects"
        of={[...new Set([...projects.keys(), ...(sshKey?.projects ?? [])])].map((value) => ({
          value,
          label: projects.get(value) ?? "A deleted project",
        }))}
        chosen={sshKey?.projects}
      />
      <small>
        With none ticked, it serves {isManaged ? "only admins and leads" : "every user"}, in any project.
      </small>
    </FormDialog>
  );
}
