import { defaultKeymap, history, historyField, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, StateEffect } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { getNonce } from "get-nonce";
import { useEffectEvent, useLayoutEffect, useRef } from "react";

const LANGUAGES: [RegExp, () => Promise<Extension>][] = [
  [/\.pyi?$/i, async () => (await import("@codemirror/lang-python")).python()],
  [
    /\.[cm]?[jt]sx?$/i,
    async () => (await import("@codemirror/lang-javascript")).javascript({ jsx: true, typescript: true }),
  ],
  [/\.json$/i, async () => (await import("@codemirror/lang-json")).json()],
  [/\.md$/i, async () => (await import("@codemirror/lang-markdown")).markdown()],
  [/\.ya?ml$/i, async () => (await import("@codemirror/lang-yaml")).yaml()],
  [/\.go$/i, async () => (await import("@codemirror/lang-go")).go()],
];
const NONCE = EditorView.cspNonce.of(getNonce() ?? "");
const KEPT = { history: historyField };
/** The cursor and the undo history of each tab that is out of view. */
const resting = new Map<string, EditorState>();

interface Props {
  id: string;
  path: string;
  text: string;
  isReadOnly: boolean;
  onChange(text: string): void;
  onSave(): void;
}

export function Editor({ id, path, text, isReadOnly, onChange, onSave }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const [changed, save] = [useEffectEvent(onChange), useEffectEvent(onSave)];

  useLayoutEffect(() => {
    view.current = new EditorView({ parent: parent.current as HTMLElement, extensions: NONCE });
    return () => {
      if (view.current) resting.set(id, view.current.state);
      view.current?.destroy();
    };
  }, [id]);

  useLayoutEffect(() => {
    const editor = view.current as EditorView;
    const { state } = editor;
    if (state.field(historyField, false) && state.sliceDoc() === text && state.readOnly === isReadOnly)
      return;
    // A file keeps its line endings. In one that mixes them, each CR stays as a character.
    const separator = text.includes("\r\n") && !/(?<!\r)\n/.test(text) ? "\r\n" : "\n";
    const extensions = [
      EditorState.lineSeparator.of(separator),
      EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r?\n/g, separator)),
      EditorState.readOnly.of(isReadOnly),
      NONCE,
      EditorView.contentAttributes.of({ "aria-label": `Text of ${path}`, tabindex: "0" }),
      EditorView.updateListener.of((update) => update.docChanged && changed(update.state.sliceDoc())),
      keymap.of([
        {
          key: "Mod-s",
          run: () => {
            save();
            return true;
          },
        },
        ...defaultKeymap,
        ...historyKeymap,
        ...searchKeymap,
      ]),
      [history(), lineNumbers(), bracketMatching(), indentOnInput(), syntaxHighlighting(classHighlighter)],
    ];
    const before = resting.get(id);
    const fresh =
      before?.sliceDoc() === text
        ? EditorState.fromJSON(before.toJSON(KEPT), { extensions }, KEPT)
        : EditorState.create({ doc: text, extensions });
    editor.setState(fresh);
    void LANGUAGES.find(([ending]) => ending.test(path))?.[1]().then((language) => {
      if (editor.dom.isConnected) editor.dispatch({ effects: StateEffect.appendConfig.of(language) });
    });
  }, [id, path, text, isReadOnly]);

  return <div ref={parent} className="editor" />;
}
