import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CornerLeftUp, Folder, FolderOpen, House, ShieldCheck } from "lucide-react";
import { useState } from "react";
import { api, body, hasCode } from "../api/client";
import { useServer } from "../api/queries";
import { Button } from "../ui/Button";
import { confirm, Dialog, openDialog, useClose } from "../ui/dialogs";
import { Form, Input } from "../ui/Form";
import { Badge, Loaded, Notice } from "../ui/states";
import "./projects.css";

/** Sends a request that names a folder, and asks first if that is outside the safe root. Undefined on a no. */
export function useLeave() {
  const root = useServer().data?.workspaces_root ?? "";
  return async <T,>(path: string | undefined, send: (confirm_outside_root: boolean) => Promise<T>) => {
    const ask = async () => {
      const about = `${path} is outside ${root}. Agents will be able to read and change the files there.`;
      return (await confirm("Leave the safe root?", about, "Use this folder")) ? send(true) : undefined;
    };
    if (path && /^(\/|\w:)/.test(path) && !path.startsWith(root)) return ask();
    // Only the server sees where a link or a ".." leads.
    return send(false).catch((error) =>
      hasCode(error, "WORKSPACE_OUTSIDE_ROOT_CONFIRM_REQUIRED") ? ask() : Promise.reject(error),
    );
  };
}

interface FieldProps {
  label: string;
  hint?: string;
  required?: boolean;
  initial?: string | null;
}

/** A form's `workspace`. */
export function FolderField({ initial, ...rest }: FieldProps) {
  const [path, setPath] = useState(initial ?? "");
  return (
    <div className="folder-field">
      <Input
        {...rest}
        name="workspace"
        className="mono"
        value={path}
        onChange={(event) => setPath(event.target.value)}
      />
      <Button
        icon={FolderOpen}
        onClick={() => openDialog(<FolderDialog start={initial ?? ""} onChosen={setPath} />)}
      >
        Browse
      </Button>
    </div>
  );
}

function FolderDialog({ start, onChosen }: { start: string; onChosen(path: string): void }) {
  const [path, go] = useState(start);
  const close = useClose();
  const withLeave = useLeave();
  const query = useQuery({
    queryKey: ["folders", path],
    queryFn: () => body(api.GET("/api/v2/folders", { params: { query: { path } } })),
    placeholderData: keepPreviousData,
  });
  const here = query.data;

  async function create(name: string) {
    const path = `${here?.path}/${name}`;
    const made = await withLeave(path, (confirm_outside_root) =>
      body(api.POST("/api/v2/folders", { body: { path, confirm_outside_root } })),
    );
    if (made) go(made.path);
  }

  return (
    <Dialog title="Choose a folder" isWide>
      <Form
        key={here?.path ?? path}
        className="inline-form"
        submit="Go"
        isPlain
        onSubmit={async (form) => go(form.text("path"))}
      >
        <input name="path" aria-label="Path" className="mono" defaultValue={here?.path ?? path} />
      </Form>
      <div className="row">
        <Button icon={ShieldCheck} onClick={() => go("")}>
          Safe root
        </Button>
        <Button icon={House} onClick={() => go("~")}>
          Home folder
        </Button>
      </div>
      <Loaded query={query}>
        {({ path, parent, folders, is_inside_root, is_repository }) => (
          <>
            <div className="choices folders">
              {parent && (
                <button type="button" className="menu-item" onClick={() => go(parent)}>
                  <CornerLeftUp /> Up one folder
                </button>
              )}
              {folders.map((name) => (
                <button key={name} type="button" className="menu-item" onClick={() => go(`${path}/${name}`)}>
                  <Folder /> <span className="clip">{name}</span>
                </button>
              ))}
            </div>
            <Form
              className="inline-form"
              submit="Create"
              isPlain
              clears
              onSubmit={(form) => create(form.text("name"))}
            >
              <input name="name" aria-label="New folder" placeholder="New folder" required />
            </Form>
            {!is_inside_root && <Notice tone="warn">This folder is outside the safe root.</Notice>}
            <div className="form-actions">
              {is_repository && <Badge tone="good">A git repository</Badge>}
              <Button onClick={close}>Cancel</Button>
              <Button
                look="primary"
                onClick={() => {
                  onChosen(path);
                  close();
                }}
              >
                Choose this folder
              </Button>
            </div>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
