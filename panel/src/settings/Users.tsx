import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { api, body, everything, type Schemas } from "../api/client";
import { useRights } from "../api/rights";
import { Button, IconButton } from "../ui/Button";
import { confirm, Dialog, FormDialog, openDialog } from "../ui/dialogs";
import { saveChanges } from "../ui/editing";
import { Checkbox, type Entries, Input, Options, Select } from "../ui/Form";
import { spoken } from "../ui/format";
import { Section } from "../ui/Page";
import { Badge, Loaded } from "../ui/states";
import { Secret, Tokens } from "./Tokens";

type User = Schemas["User"];

export const ROLES: Record<User["role"], string> = {
  user: "User: their own and shared projects",
  lead: "Lead: sees all projects, keeps agents and keys",
  auditor: "Auditor: sees everything, changes nothing",
  admin: "Admin: everything",
};
const ROUTE = "/api/v2/users/{user_id}";
const inUser = ({ id }: User) => ({ path: { user_id: id } });

export function Users() {
  const { isAdmin, audits } = useRights();
  const query = useQuery({
    queryKey: ["users"],
    queryFn: () => everything((query) => api.GET("/api/v2/users", { params: { query } })),
  });
  const showTokens = (user: User) =>
    openDialog(
      <Dialog title={`Tokens of ${user.name}`}>
        <Tokens userId={user.id} isEditable={isAdmin} />
      </Dialog>,
    );
  const remove = (user: User) =>
    confirm(`Delete ${user.name}?`, "Their projects and sessions pass to you.", "Delete", () =>
      api.DELETE(ROUTE, { params: inUser(user) }),
    );
  return (
    <Section
      title="Users"
      actions={
        isAdmin && (
          <Button icon={Plus} onClick={() => openDialog(<UserDialog />)}>
            Add user
          </Button>
        )
      }
    >
      <Loaded query={query}>
        {(users) => (
          <ul className="card list">
            {users.map((user) => (
              <li key={user.id}>
                <div className="grow row wrap">
                  <strong>{user.name}</strong>
                  <Badge>{spoken(user.role)}</Badge>
                  {user.disabled && <Badge tone="warn">Disabled</Badge>}
                </div>
                {audits && (
                  <Button look="quiet" aria-label={`Tokens of ${user.name}`} onClick={() => showTokens(user)}>
                    Tokens
                  </Button>
                )}
                {isAdmin && (
                  <>
                    <IconButton
                      label={`Edit ${user.name}`}
                      icon={Pencil}
                      onClick={() => openDialog(<UserDialog user={user} />)}
                    />
                    <IconButton label={`Delete ${user.name}`} icon={Trash2} onClick={() => remove(user)} />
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

function UserDialog({ user }: { user?: User }) {
  async function save(form: Entries) {
    const wish = {
      name: form.text("name"),
      role: form.choice<User["role"]>("role"),
      password: form.exact("password") || undefined,
    };
    if (user)
      return saveChanges(user, { ...wish, disabled: form.flag("disabled") }, (changes) =>
        api.PATCH(ROUTE, { params: inUser(user), body: changes }),
      );
    const { name, token } = await body(api.POST("/api/v2/users", { body: wish }));
    return void openDialog(
      <Dialog title={`The first token of ${name}`}>
        <Secret token={token} />
      </Dialog>,
    );
  }
  return (
    <FormDialog title={user ? `Edit ${user.name}` : "Add a user"} submit="Save" onSubmit={save}>
      <Input label="Name" name="name" required defaultValue={user?.name} />
      <Select label="Role" name="role" defaultValue={user?.role}>
        <Options of={ROLES} />
      </Select>
      <Input
        label="Password"
        name="password"
        type="password"
        minLength={8}
        autoComplete="new-password"
        hint={user ? "Leave it empty to keep it." : "With none, they log in with a token."}
      />
      {user && <Checkbox label="Disabled" name="disabled" defaultChecked={user.disabled} />}
    </FormDialog>
  );
}
