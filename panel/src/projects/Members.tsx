import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { api, body, inProject, type Schemas } from "../api/client";
import { canManage } from "../api/rights";
import { IconButton } from "../ui/Button";
import { saveChanges } from "../ui/editing";
import { Form, Options } from "../ui/Form";
import { Section } from "../ui/Page";
import { Badge, Loaded } from "../ui/states";
import { useAction } from "../ui/useAction";
import type { Project } from "./ProjectMark";

type Role = Schemas["Member"]["role"];
const ROLES = { view: "Can view", edit: "Can edit", manage: "Can manage" };
const ROUTE = "/api/v2/projects/{project_id}/members/{user_id}";

export function Members({ project }: { project: Project }) {
  const query = useQuery({
    queryKey: ["members", project.id],
    queryFn: () => body(api.GET("/api/v2/projects/{project_id}/members", { params: inProject(project.id) })),
  });
  const of = (user_id: string) => ({ path: { project_id: project.id, user_id } });
  const add = (user: string, role: Role) =>
    api.PUT(ROUTE, { params: of(user), body: { role, seen: { role: null } } });
  const change = useAction(([user, role, seen]: [string, Role, Role]) =>
    saveChanges({ role: seen }, { role }, (body) =>
      api.PUT(ROUTE, { params: of(user), body }).catch((error) => {
        // There is no other role to choose against, since they have been removed.
        throw error.current?.role === null ? new Error(error.message) : error;
      }),
    ),
  );
  const remove = useAction((user: string) => api.DELETE(ROUTE, { params: of(user) }));
  return (
    <Section title="Members">
      <Loaded query={query}>
        {({ items }) => (
          <ul className="card list">
            {items.map(({ user_id, name, role, is_owner }) => (
              <li key={user_id}>
                <span className="grow clip">{name}</span>
                {is_owner || !canManage(project) ? (
                  <Badge>{is_owner ? "Owner" : ROLES[role]}</Badge>
                ) : (
                  <>
                    <select
                      className="inline"
                      aria-label={`Role of ${name}`}
                      value={role}
                      onChange={(event) => change.mutate([user_id, event.target.value as Role, role])}
                    >
                      <Options of={ROLES} />
                    </select>
                    <IconButton label={`Remove ${name}`} icon={X} onClick={() => remove.mutate(user_id)} />
                  </>
                )}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      {canManage(project) && (
        <Form
          className="inline-form"
          submit="Add member"
          isPlain
          clears
          onSubmit={(form) => add(form.text("user"), form.choice("role"))}
        >
          <input
            name="user"
            aria-label="A user's name"
            placeholder="A user's name"
            required
            autoComplete="off"
          />
          <select name="role" className="inline" aria-label="Role" defaultValue="edit">
            <Options of={ROLES} />
          </select>
        </Form>
      )}
    </Section>
  );
}
