import { Pencil, X } from "lucide-react";
import { api, body, inProject } from "../api/client";
import { canEdit } from "../api/rights";
import { IconButton } from "../ui/Button";
import { confirm, FormDialog, openDialog } from "../ui/dialogs";
import { Form, TextArea } from "../ui/Form";
import { Section } from "../ui/Page";
import type { Project } from "./ProjectMark";

const ROUTE = "/api/v2/projects/{project_id}";

export function Invariants({ project }: { project: Project }) {
  const params = inProject(project.id);

  /** Changes one in the list as it is now, so that what others did meanwhile stays. */
  async function replace(old: string | null, texts: string[]) {
    const { invariants: now } = await body(api.GET(ROUTE, { params }));
    if (old !== null && !now.includes(old))
      throw new Error("Somebody has edited or dropped this meanwhile, so nothing was done.");
    const next = old === null ? [...now, ...texts] : now.flatMap((each) => (each === old ? texts : [each]));
    await api.PATCH(ROUTE, { params, body: { invariants: [...new Set(next)], seen: { invariants: now } } });
  }
  const edit = (text: string) =>
    openDialog(
      <FormDialog
        title="Edit the invariant"
        submit="Save"
        onSubmit={(form) => replace(text, [form.text("text")])}
      >
        <TextArea label="Invariant" name="text" rows={4} defaultValue={text} required />
      </FormDialog>,
    );
  const drop = (text: string) => confirm("Drop this invariant?", text, "Drop", () => replace(text, []));

  return (
    <Section
      title="Invariants"
      about="What must stay true. Every agent is told. Where a run has an auditor, that checks it."
    >
      {canEdit(project) && (
        <Form
          className="inline-form"
          submit="Add invariant"
          isPlain
          clears
          onSubmit={(form) => replace(null, [form.text("text")])}
        >
          <input
            name="text"
            aria-label="New invariant"
            placeholder="No new dependencies"
            required
            autoComplete="off"
          />
        </Form>
      )}
      <ul className="card list">
        {!project.invariants.length && <li className="muted">There are none yet.</li>}
        {[...new Set(project.invariants)].map((text) => (
          <li key={text}>
            <p className="grow verbatim">{text}</p>
            {canEdit(project) && (
              <>
                <IconButton label="Edit the invariant" icon={Pencil} onClick={() => edit(text)} />
                <IconButton label="Drop the invariant" icon={X} onClick={() => drop(text)} />
              </>
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}
