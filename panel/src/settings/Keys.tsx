import { KeyRound, Pencil, Plus, Trash2 } from "lucide-react";
import { api, type Schemas } from "../api/client";
import { useAgents, useKeys } from "../api/queries";
import { useRights } from "../api/rights";
import { Button, CopyButton, IconButton } from "../ui/Button";
import { confirm, FormDialog, openDialog } from "../ui/dialogs";
import { Checkboxes, type Entries, Input, TextArea } from "../ui/Form";
import { Section } from "../ui/Page";
import { Badge, Empty, Loaded } from "../ui/states";

type Key = Schemas["SshKey"];
const ROUTE = "/api/v2/ssh-keys/{key_id}";
const inKey = ({ id }: Key) => ({ path: { key_id: id } });

export function Keys() {
  const { keeps } = useRights();
  const remove = (key: Key) =>
    confirm(`Delete ${key.name}?`, "The private key cannot be brought back.", "Delete", () =>
      api.DELETE(ROUTE, { params: inKey(key) }),
    );
  return (
    <Section
      title="SSH keys"
      about="For clones, fetches and git pushes on behalf of the agents that a key is bound to."
      actions={
        keeps && (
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
                  <p className="mono muted clip">{key.fingerprint}</p>
                </div>
                <CopyButton label={`Copy the public key of ${key.name}`} text={key.public_key} />
                {keeps && (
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

function KeyDialog({ sshKey }: { sshKey?: Key }) {
  const agents = new Set([...(useAgents().data?.map(({ name }) => name) ?? []), ...(sshKey?.agents ?? [])]);

  function save(form: Entries) {
    const body = { name: form.text("name"), agents: form.all("agents") };
    if (sshKey) return api.PATCH(ROUTE, { params: inKey(sshKey), body });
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
    </FormDialog>
  );
}
