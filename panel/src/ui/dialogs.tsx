import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactNode, Suspense, use, useRef } from "react";
import { useStore } from "../store";
import { Button, IconButton } from "./Button";
import { Form, type FormProps } from "./Form";
import { Current, closeDialogs, opened } from "./openDialogs";

let count = 0;

/** Shows a dialog above any others. Resolves when it closes. */
export function openDialog(content: ReactNode): Promise<void> {
  // A menu's item is gone by the time that the dialog closes, so the focus returns to the menu's button.
  const menu = document.activeElement?.closest("[role=menu]");
  const opener = menu
    ? document.getElementById(menu.getAttribute("aria-labelledby") ?? "")
    : document.activeElement;
  return new Promise((onClosed) =>
    opened.set([...opened.get(), { key: count++, content, opener, onClosed }]),
  );
}

export function useClose(): () => void {
  const current = use(Current);
  return () => closeDialogs(current ? [current] : []);
}

export function Dialogs() {
  return useStore(opened).map((each) => (
    <Current key={each.key} value={each}>
      <Suspense>{each.content}</Suspense>
    </Current>
  ));
}

interface Props {
  title: string;
  about?: ReactNode;
  isWide?: boolean;
  children?: ReactNode;
}

export function Dialog({ title, about, isWide, children }: Props) {
  const close = useClose();
  const opener = use(Current)?.opener;
  const written = useRef<HTMLTextAreaElement>(undefined);
  function onEscape(event: KeyboardEvent) {
    if (!written.current?.value.trim()) return;
    event.preventDefault();
    void confirm("Close this form?", "What you typed is lost.", "Discard it").then((yes) => yes && close());
  }
  return (
    <Radix.Root open onOpenChange={close}>
      <Radix.Portal>
        <Radix.Overlay className="overlay">
          <Radix.Content
            className={`dialog stack ${isWide ? "wide" : ""}`}
            {...(about ? {} : { "aria-describedby": undefined })}
            onInteractOutside={(event) => event.preventDefault()} // A stray click must not lose what was typed.
            onInput={({ target }) => {
              if (target instanceof HTMLTextAreaElement) written.current = target;
            }}
            onEscapeKeyDown={onEscape}
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
          >
            <div className="stack tight">
              <Radix.Title>{title}</Radix.Title>
              {about && <Radix.Description className="muted verbatim">{about}</Radix.Description>}
            </div>
            {children}
            <span className="dialog-close">
              <IconButton label="Close" icon={X} onClick={close} />
            </span>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** It closes once `onSubmit` has succeeded, unless that returns false. */
export function FormDialog({ title, about, isWide, onSubmit, ...form }: Props & FormProps) {
  const close = useClose();
  return (
    <Dialog title={title} about={about} isWide={isWide}>
      <Form
        {...form}
        beside={
          <>
            {form.beside}
            <Button onClick={close}>Cancel</Button>
          </>
        }
        onSubmit={async (entries) => (await onSubmit(entries)) === false || close()}
      />
    </Dialog>
  );
}

/** Asks before an action that is hard to undo. Resolves to whether it was done. */
export async function confirm(title: string, about: string, submit: string, action?: () => Promise<unknown>) {
  let isDone = false;
  async function act() {
    await action?.();
    isDone = true;
  }
  await openDialog(<FormDialog title={title} about={about} submit={submit} isDangerous onSubmit={act} />);
  return isDone as boolean;
}
