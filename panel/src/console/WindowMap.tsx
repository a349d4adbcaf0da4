import { useQuery } from "@tanstack/react-query";
import { AppWindow, Pencil, Plus, Trash2 } from "lucide-react";
import { api, body, type Schemas } from "../api/client";
import { Button, IconButton } from "../ui/Button";
import { confirm, FormDialog, openDialog } from "../ui/dialogs";
import { isSame, LiveForm, saveChanges } from "../ui/editing";
import { type Entries, Input } from "../ui/Form";
import { Section } from "../ui/Page";
import { Empty, Loaded, Notice } from "../ui/states";
import { useAction } from "../ui/useAction";
import { at, type Place, type Props } from "./place";

type MapFile = Schemas["WindowMapFile"];
type Target = MapFile["windows"][string];

const KEYS = {
  open_chat: "Open the chat",
  paste: "Paste",
  mention: "Mention a file",
  choose: "Choose it",
  submit: "Submit",
  panic: "Panic",
} as const;

export const useWindows = (place: Place) =>
  useQuery({
    queryKey: ["windows", place],
    queryFn: () => read(place),
  });

/** A window's name as the server spells it. */
export const plainName = (name: string) =>
  name
    .trim()
    .toUpperCase()
    .replace(/[\s-]+/g, "_");

const read = (place: Place) => body(api.GET("/api/windows", { params: at(place) }));

/** Changes the map as it is now, so that what others have saved stays. */
async function change(place: Place, changed: (now: MapFile) => Partial<MapFile>) {
  const now = await read(place);
  const { windows, keys } = { ...now, ...changed(now) };
  const seen = { windows: now.windows, keys: now.keys };
  return api.PUT("/api/windows", { params: at(place), body: { windows, keys, seen } });
}

/** The other windows. It throws if this one is no longer as it was seen. */
function without(now: MapFile, seen: MapFile, name?: string) {
  if (name && !isSame(now.windows[name], seen.windows[name]))
    throw new Error(`${name} was changed or removed meanwhile. Close this, and look at the list.`);
  return Object.fromEntries(Object.entries(now.windows).filter(([each]) => each !== name));
}

/** The windows, each with a dry push. */
export function Windows({ place, isEditable, map }: Props & { map: MapFile }) {
  const rehearse = useAction(async (name: string) => {
    const message = `DRY PUSH TO ${name} Hello from Gema0`;
    return (await body(api.POST("/api/chat", { params: at(place), body: { message } }))).rehearsals[0];
  });
  const edit = (name?: string) => openDialog(<WindowDialog place={place} map={map} name={name} />);
  const remove = (name: string) =>
    confirm(`Remove ${name}?`, "Pushes and rules that name it will fail.", "Remove", () =>
      change(place, (now) => ({ windows: without(now, map, name) })),
    );
  const windows = Object.entries(map.windows);
  const add = isEditable && (
    <Button icon={Plus} onClick={() => edit()}>
      Add window
    </Button>
  );
  const dry = rehearse.data;
  return (
    <>
      {map.problem && <Notice tone="bad">{map.problem} Saving a window replaces that file.</Notice>}
      <ul className="card list">
        {!windows.length && (
          <li>
            <Empty icon={AppWindow} title="No window is mapped" actions={add}>
              Give an editor window a name, by words from its title.
            </Empty>
          </li>
        )}
        {windows.map(([name, { title, process, desktop }]) => (
          <li key={name}>
            <div className="grow">
              <code>{name}</code>
              <p className="muted">
                "{title}" in {process}
                {desktop !== "default" && ` on ${desktop}`}
              </p>
            </div>
            {isEditable && (
              <>
                <Button
                  busy={rehearse.isPending && rehearse.variables === name}
                  onClick={() => rehearse.mutate(name)}
                >
                  Dry push
                </Button>
                <IconButton label={`Edit ${name}`} icon={Pencil} onClick={() => edit(name)} />
                {windows.length > 1 && (
                  <IconButton label={`Remove ${name}`} icon={Trash2} onClick={() => remove(name)} />
                )}
              </>
            )}
          </li>
        ))}
        {windows.length > 0 && add && <li>{add}</li>}
      </ul>
      {dry && (
        <div role="status">
          <Notice tone={dry.window ? "good" : "warn"}>
            <strong>{dry.window ? `${dry.target} is the window "${dry.window}".` : dry.problem}</strong>
            <p>
              Nothing was sent. A push would:{" "}
              {dry.strokes.map(({ kind, value }) => `${kind} "${value}"`).join(", ")}.
            </p>
          </Notice>
        </div>
      )}
    </>
  );
}

export function WindowMap({ place, isEditable }: Props) {
  function saveKeys(seen: Pick<MapFile, "keys">, form: Entries) {
    const chords = Object.fromEntries(Object.keys(KEYS).map((name) => [name, form.text(name)]));
    const keys = { ...seen.keys, ...chords, delay_ms: form.number("delay_ms") ?? 0 };
    return saveChanges(seen, { keys }, async (changes) => {
      const { windows } = await read(place);
      return api.PUT("/api/windows", {
        params: at(place),
        body: { windows, keys, seen: { ...changes.seen, windows } },
      });
    });
  }
  return (
    <Loaded query={useWindows(place)}>
      {(map) => (
        <div className="sheet">
          <Section title="Window map" about="The editor windows that Gema0 may type into.">
            <Windows place={place} isEditable={isEditable} map={map} />
            {map.path && (
              <small>
                Kept in <code>{map.path}</code>
              </small>
            )}
          </Section>
          {Object.keys(map.windows).length > 0 && (
            <Section title="Keys">
              <LiveForm of={{ keys: map.keys }} queryKey="windows" isEditable={isEditable} save={saveKeys}>
                {({ keys }) => (
                  <div className="columns">
                    {Object.entries(KEYS).map(([name, label]) => (
                      <Input
                        key={name}
                        label={label}
                        name={name}
                        className="mono"
                        defaultValue={keys[name as keyof typeof KEYS]}
                      />
                    ))}
                    <Input
                      label="Delay in ms"
                      name="delay_ms"
                      type="number"
                      min={0}
                      max={5000}
                      defaultValue={keys.delay_ms}
                    />
                  </div>
                )}
              </LiveForm>
            </Section>
          )}
        </div>
      )}
    </Loaded>
  );
}

function WindowDialog({ place, map, name }: { place: Place; map: MapFile; name?: string }) {
  const before = name ? map.windows[name] : undefined;

  async function submit(form: Entries) {
    const named = plainName(form.text("name"));
    const target: Target = {
      title: form.text("title"),
      process: form.text("process"),
      desktop: form.text("desktop"),
      folder: form.optional("folder") ?? null,
    };
    return change(place, (now) => {
      const others = without(now, map, name);
      if (named in others) throw new Error(`There is already a window ${named}. Give another name.`);
      return { windows: { ...others, [named]: target } };
    });
  }

  return (
    <FormDialog title="Editor window" submit="Save" onSubmit={submit}>
      <Input label="Words from its title" name="title" required defaultValue={before?.title} />
      <div className="columns">
        <Input
          label="Name"
          name="name"
          className="mono"
          required
          pattern="[A-Za-z][\w\-]{0,39}"
          title="Latin letters, digits and dashes"
          hint={name && "Rules keep the old name until you edit them."}
          defaultValue={name ?? `CURSOR_${Object.keys(map.windows).length + 1}`}
        />
        <Input label="Program" name="process" required defaultValue={before?.process ?? "cursor"} />
        <Input label="Desktop" name="desktop" required defaultValue={before?.desktop ?? "default"} />
        <Input
          label="Its open folder"
          name="folder"
          defaultValue={before?.folder ?? ""}
          placeholder="The repository"
        />
      </div>
    </FormDialog>
  );
}
