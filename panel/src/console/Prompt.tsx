import { useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, useId, useState } from "react";
import { api, body } from "../api/client";
import { Button } from "../ui/Button";
import { useNotes } from "./Notes";
import type { Place } from "./place";
import { useWindows } from "./WindowMap";

interface Completion {
  /** The whole line that it makes. */
  line: string;
  label: string;
  about?: string;
}

const MOST_OFFERED = 8;
const starts = (text: string, start: string) => text.toLowerCase().startsWith(start.toLowerCase());

function useCompletions(place: Place, text: string): Completion[] {
  const commands =
    useQuery({
      queryKey: ["commands"],
      queryFn: () => body(api.GET("/api/chat/commands")),
      staleTime: "static",
    }).data?.items ?? [];
  const windows = Object.entries(useWindows(place).data?.windows ?? {});
  const notes = useNotes(place).data?.items ?? [];
  const toWindow = /^(dry )?push to /i.exec(text)?.[0];
  const toNote = /^.*\s@(?=\S*$)/s.exec(text)?.[0];
  const all = [
    ...commands.flatMap(({ openings, description }) =>
      openings.map((line) => ({ line, label: line, about: description })),
    ),
    ...(toWindow
      ? windows.map(([name, { title }]) => ({ line: `${toWindow}${name} `, label: name, about: title }))
      : []),
    ...(toNote ? notes.map(({ name }) => ({ line: toNote + name, label: `@${name}` })) : []),
  ];
  return all
    .filter(({ line }) => text && starts(line, text) && line.length > text.length)
    .slice(0, MOST_OFFERED);
}

interface Props {
  place: Place;
  /** Newest first. */
  history: string[];
  isBusy: boolean;
  onSend(line: string): void;
}

export function Prompt({ place, history, isBusy, onSend }: Props) {
  const [text, setText] = useState("");
  const [active, setActive] = useState(-1);
  const [isQuiet, setQuiet] = useState(false);
  const id = useId();
  const completions = useCompletions(place, isQuiet ? "" : text);

  function write(line: string, quietly = false) {
    setText(line);
    setActive(-1);
    setQuiet(quietly);
  }

  function send() {
    if (!text.trim()) return;
    onSend(text);
    write("");
  }

  function onKey(event: KeyboardEvent) {
    if (event.shiftKey || event.nativeEvent.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const taken =
      completions[event.key === "Tab" ? Math.max(active, 0) : event.key === "Enter" ? active : -1];
    if (taken) write(taken.line);
    else if (event.key === "Enter") send();
    else if (event.key === "Escape") setQuiet(true);
    else if (step && completions.length)
      setActive((Math.max(active, -step) + step + completions.length) % completions.length);
    else if (step && (!text || history.includes(text)))
      write(history[history.indexOf(text) - step] ?? (step > 0 ? "" : text), true);
    else return;
    event.preventDefault();
  }

  return (
    <div className="row prompt">
      <div id={id} role="listbox" aria-label="Completions" className="menu" hidden={!completions.length}>
        {completions.map(({ line, label, about }, index) => (
          <button
            key={line}
            id={`${id}-${index}`}
            type="button"
            role="option"
            tabIndex={-1}
            className="menu-item"
            aria-selected={index === active}
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => write(line)}
          >
            <code>{label}</code>
            <small className="grow clip">{about}</small>
          </button>
        ))}
      </div>
      <textarea
        aria-label="Command"
        aria-autocomplete="list"
        aria-controls={id}
        aria-activedescendant={active >= 0 ? `${id}-${active}` : undefined}
        className="mono"
        placeholder="HELP"
        rows={1}
        spellCheck={false}
        value={text}
        onChange={(event) => write(event.target.value)}
        onKeyDown={onKey}
        onBlur={() => setQuiet(true)}
      />
      <Button look="primary" busy={isBusy} onClick={send}>
        Send
      </Button>
    </div>
  );
}
