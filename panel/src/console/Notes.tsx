import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { FileText, NotebookText, Pencil, Plus } from "lucide-react";
import { useSearchParams } from "wouter";
import { api, body, type Schemas } from "../api/client";
import { Button } from "../ui/Button";
import { FormDialog, openDialog } from "../ui/dialogs";
import { saveChanges } from "../ui/editing";
import { Input, TextArea } from "../ui/Form";
import { Markdown } from "../ui/Markdown";
import { Section } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { at, type Place, type Props } from "./place";

export const useNotes = (place: Place) =>
  useQuery({
    queryKey: ["notes", place],
    queryFn: () => body(api.GET("/api/notes", { params: at(place) })),
    staleTime: 0,
  });

function useChoice() {
  const [search, setSearch] = useSearchParams();
  const choose = (note: string, version = "") => setSearch({ ...Object.fromEntries(search), note, version });
  return { note: search.get("note"), version: Number(search.get("version")) || undefined, choose };
}

export function Notes({ place, isEditable }: Props) {
  const { note, choose } = useChoice();
  const add = isEditable && (
    <Button icon={Plus} onClick={() => openDialog(<NoteDialog place={place} />)}>
      New note
    </Button>
  );
  return (
    <Loaded query={useNotes(place)}>
      {({ items }) => {
        const current = note ?? items[0]?.name;
        if (!current)
          return (
            <Empty icon={NotebookText} title="No notes yet" actions={add}>
              Notes are Markdown files that agents read. Every version is kept.
            </Empty>
          );
        return (
          <div className="sheet notes">
            <nav className="stack tight" aria-label="Notes">
              {items.map(({ name }) => (
                <button
                  key={name}
                  type="button"
                  className="side-row"
                  aria-current={name === current || undefined}
                  onClick={() => choose(name)}
                >
                  <FileText /> <span className="clip">{name}</span>
                </button>
              ))}
              {add}
            </nav>
            <Note name={current} place={place} isEditable={isEditable} />
          </div>
        );
      }}
    </Loaded>
  );
}

const useNote = (place: Place, name: string, version?: number) =>
  useQuery({
    queryKey: ["notes", place, name, version],
    queryFn: () =>
      body(api.GET("/api/notes/{name}", { params: { path: { name }, query: { ...place, version } } })),
    placeholderData: keepPreviousData,
    staleTime: 0,
  });

function Note({ name, place, isEditable }: Props & { name: string }) {
  const { version, choose } = useChoice();
  const query = useNote(place, name, version);
  const newest = useNote(place, name);
  return (
    <Loaded query={query}>
      {(note) => (
        <Section
          title={note.name}
          actions={
            <>
              <select
                className="inline versions"
                aria-label="Version"
                value={note.version}
                onChange={(event) => choose(name, event.target.value)}
              >
                {note.versions.map(({ version, author, saved_at }) => (
                  <option key={version} value={version}>
                    Version {version} · {author ?? "on disk"} ·{" "}
                    {new Date(saved_at * 1000).toLocaleString([], { dateStyle: "short", timeStyle: "short" })}
                  </option>
                ))}
              </select>
              {isEditable && (
                <Button
                  icon={Pencil}
                  disabled={!newest.data || newest.isPlaceholderData || query.isPlaceholderData}
                  onClick={() =>
                    openDialog(
                      <NoteDialog
                        place={place}
                        name={name}
                        text={note.content}
                        newest={newest.data?.content}
                      />,
                    ).then(() => choose(name))
                  }
                >
                  Edit
                </Button>
              )}
            </>
          }
        >
          <div className="card padded">
            <Markdown text={note.content} />
          </div>
        </Section>
      )}
    </Loaded>
  );
}

interface NoteDialogProps {
  place: Place;
  name?: string;
  /** The text to begin from, which may be an old version's, and the text that saving replaces. */
  text?: string;
  newest?: string;
}

function NoteDialog({ place, name, text, newest }: NoteDialogProps) {
  const put = (name: string, body: Schemas["NoteWrite"]) =>
    api.PUT("/api/notes/{name}", { params: { ...at(place), path: { name } }, body });
  return (
    <FormDialog
      title={name ?? "New note"}
      about="Saving adds a version, and keeps the earlier ones."
      submit="Save"
      isWide
      onSubmit={(form) =>
        name
          ? saveChanges({ content: newest }, { content: form.exact("content") }, (body) => put(name, body))
          : put(form.text("name"), { content: form.exact("content"), seen: { content: null } })
      }
    >
      {!name && (
        <Input
          label="Name"
          name="name"
          required
          pattern="[^\/\\]+"
          title="A name, with no slash"
          placeholder="plan"
        />
      )}
      <TextArea label="Text" name="content" className="mono" rows={14} required defaultValue={text} />
    </FormDialog>
  );
}
