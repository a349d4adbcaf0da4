/** Saving a record that somebody else may be saving too. */
import { type ReactNode, useState } from "react";
import { cache } from "../api/cache";
import { ApiError } from "../api/client";
import { FormDialog, openDialog } from "./dialogs";
import { type Entries, Form } from "./Form";
import { spoken } from "./format";
import { toast } from "./toasts";

type Values = Record<string, unknown>;
type Send<T> = (body: T & { seen: Values }) => Promise<unknown>;

export const isSame = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/**
 * Sends only what differs from `seen`, the record as the person saw it. If somebody has changed the same field
 * meanwhile, both values are shown and the person chooses. Resolves to false if nothing was saved.
 */
export async function saveChanges<T extends Values>(
  seen: Values,
  edited: T,
  send: Send<T>,
): Promise<boolean> {
  const changed = Object.keys(edited).filter(
    (name) => edited[name] !== undefined && !isSame(edited[name], seen[name]),
  );
  const pick = (from: Values) =>
    Object.fromEntries(changed.filter((name) => name in from).map((name) => [name, from[name]]));
  try {
    if (changed.length) await send({ ...(pick(edited) as T), seen: pick(seen) });
    return true;
  } catch (error) {
    if (!(error instanceof ApiError && Object.keys(error.current).length)) throw error;
    let isWanted = false;
    const replace = async () => {
      isWanted = true;
    };
    await openDialog(<Conflict theirs={error.current} mine={edited} onReplace={replace} />);
    return isWanted && saveChanges({ ...seen, ...error.current }, edited, send);
  }
}

function shown(value: unknown): string {
  if (Array.isArray(value)) return value.map(shown).join("\n");
  return value && typeof value === "object" ? JSON.stringify(value, null, 1) : `${value ?? ""}`;
}

function Conflict({ theirs, mine, onReplace }: { theirs: Values; mine: Values; onReplace(): Promise<void> }) {
  return (
    <FormDialog
      title="This was changed while you edited it"
      about="Nothing has been overwritten. Cancel to go on editing."
      submit="Save mine over it"
      isWide
      isDangerous
      onSubmit={onReplace}
    >
      {Object.keys(theirs).map((name) => (
        <div key={name} className="columns">
          {Object.entries({ "as it is now": theirs, "as you would save it": mine }).map(([whose, values]) => (
            <div key={whose} className="stack tight">
              <small>
                {spoken(name)}, {whose}
              </small>
              <pre className="block verbatim" tabIndex={0}>
                {shown(values[name]) || "Empty"}
              </pre>
            </div>
          ))}
        </div>
      ))}
    </FormDialog>
  );
}

interface Props<T extends Values> {
  /** The form's fields as the server has them now, and the query that reads them. */
  of: T;
  queryKey: string;
  isEditable: boolean;
  /** Resolves to false if nothing was saved. */
  save(seen: T, form: Entries): Promise<boolean>;
  children(seen: T): ReactNode;
}

/** A form on a page. It follows the server until somebody types into it, and from then on keeps what they typed. */
export function LiveForm<T extends Values>({ of, queryKey, isEditable, save, children }: Props<T>) {
  const [held, hold] = useState<T>();
  const seen = held ?? of;
  async function submit(form: Entries) {
    if (!(await save(seen, form))) return;
    await cache.refetchQueries({ queryKey: [queryKey], type: "active" });
    hold(undefined);
    toast("Saved.");
  }
  return (
    <Form
      className="card padded stack"
      submit={isEditable ? "Save" : undefined}
      isPlain
      onInput={() => hold(seen)}
      onSubmit={submit}
    >
      <fieldset key={JSON.stringify(seen)} className="fields" disabled={!isEditable}>
        {children(seen)}
      </fieldset>
    </Form>
  );
}
