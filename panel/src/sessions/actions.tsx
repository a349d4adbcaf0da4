import { FolderInput, Inbox, Pencil, Shrink, Trash2 } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { api, body, inSession, type Schemas } from "../api/client";
import { useProjects } from "../api/queries";
import { canEdit } from "../api/rights";
import { type Project, ProjectMark } from "../projects/ProjectMark";
import { confirm, FormDialog, openDialog } from "../ui/dialogs";
import { saveChanges } from "../ui/editing";
import { Input } from "../ui/Form";
import { Menu, MenuItem } from "../ui/Menu";
import { Picker } from "../ui/Picker";
import { toast } from "../ui/toasts";
import { useAction } from "../ui/useAction";

export type Session = Schemas["Session"];

export const titleOf = (session: Session) => session.title || "New session";

export const changeSession = (session: Session, values: Schemas["SessionChange"]) =>
  saveChanges(session, values, (body) =>
    api.PATCH("/api/v2/sessions/{session_id}", { params: inSession(session.id), body }),
  );

export const useNewSession = () =>
  useAction(async (project_id?: string) => {
    navigate(`/sessions/${(await body(api.POST("/api/v2/sessions", { body: { project_id } }))).id}`);
  });

export const useMove = () =>
  useAction(async ({ session, to }: { session: Session; to?: Project }) => {
    const params = inSession(session.id);
    const { gains, loses } = await body(
      api.GET("/api/v2/sessions/{session_id}/move", { params: { ...params, query: { project_id: to?.id } } }),
    );
    const effects = [
      ...(gains.length ? [`${gains.join(", ")} will see all that was said in it.`] : []),
      ...(loses.length ? [`${loses.join(", ")} will no longer see it.`] : []),
    ];
    if (effects.length && !(await confirm(`Move "${titleOf(session)}"?`, effects.join("\n"), "Move"))) return;
    const move = { project_id: to?.id ?? null, seen: { project_id: session.project_id } };
    await api.PATCH("/api/v2/sessions/{session_id}", { params, body: move });
    toast(to ? `Moved "${titleOf(session)}" to ${to.name}.` : `"${titleOf(session)}" has no project now.`);
  });

export const openMove = (session: Session) => openDialog(<MoveDialog session={session} />);

function MoveDialog({ session }: { session: Session }) {
  const move = useMove();
  const choices = [...(useProjects().data?.filter(canEdit) ?? []), undefined]
    .filter((to) => (to?.id ?? null) !== session.project_id)
    .map((to) => ({
      label: to?.name ?? "No project",
      icon: to ? <ProjectMark project={to} /> : <Inbox />,
      choose: () => move.mutate({ session, to }),
    }));
  return <Picker title="Move to a project" choices={choices} />;
}

export function SessionMenu({ session }: { session: Session }) {
  const compact = useAction(() =>
    api.POST("/api/v2/sessions/{session_id}/compact", { params: inSession(session.id) }),
  );
  const rename = () =>
    openDialog(
      <FormDialog
        title="Rename the session"
        submit="Rename"
        onSubmit={(form) => changeSession(session, { title: form.text("title") })}
      >
        <Input label="Title" name="title" required defaultValue={session.title} />
      </FormDialog>,
    );

  async function remove() {
    if (location.pathname.includes(session.id))
      navigate(session.project_id ? `/projects/${session.project_id}` : "/");
    await api.DELETE("/api/v2/sessions/{session_id}", { params: inSession(session.id) });
  }

  return (
    <Menu label={`Actions for ${titleOf(session)}`}>
      <MenuItem icon={FolderInput} onSelect={() => openMove(session)}>
        Move to a project
      </MenuItem>
      <MenuItem icon={Pencil} onSelect={rename}>
        Rename
      </MenuItem>
      <MenuItem icon={Shrink} onSelect={compact.mutate}>
        Compact the dialog
      </MenuItem>
      <MenuItem
        icon={Trash2}
        isDangerous
        onSelect={() =>
          confirm(
            `Delete "${titleOf(session)}"?`,
            "Its messages and todos are deleted. Files and runs stay.",
            "Delete",
            remove,
          )
        }
      >
        Delete
      </MenuItem>
    </Menu>
  );
}
