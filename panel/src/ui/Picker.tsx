import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { Dialog, useClose } from "./dialogs";
import { matches } from "./format";

export interface Choice {
  label: string;
  kind?: string;
  icon: ReactNode;
  choose(): void;
}

const MOST_SHOWN = 50;

/** A list to choose from by typing, with the arrow keys and Enter. */
export function Picker({ title, choices }: { title: string; choices: Choice[] }) {
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const id = useId();
  const close = useClose();
  const shown = choices.filter(({ label }) => matches(label, query)).slice(0, MOST_SHOWN);

  function take(choice?: Choice) {
    if (!choice) return;
    close();
    choice.choose();
  }

  function steer(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || !shown.length) return;
    event.preventDefault();
    if (!step) return take(shown[active]);
    const next = (active + step + shown.length) % shown.length;
    setActive(next);
    document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: "nearest" });
  }

  return (
    <Dialog title={title}>
      <input
        role="combobox"
        aria-label={title}
        aria-expanded={shown.length > 0}
        aria-controls={id}
        aria-activedescendant={shown.length ? `${id}-${active}` : undefined}
        placeholder="Type to search…"
        value={query}
        onKeyDown={steer}
        onChange={(event) => {
          setQuery(event.target.value);
          setActive(0);
        }}
      />
      <div id={id} role="listbox" aria-label="Matches" className="picker" hidden={!shown.length}>
        {shown.map((choice, index) => (
          <button
            key={index}
            id={`${id}-${index}`}
            type="button"
            role="option"
            tabIndex={-1}
            className="menu-item"
            aria-selected={index === active}
            onPointerMove={() => setActive(index)}
            onClick={() => take(choice)}
          >
            {choice.icon}
            <span className="grow clip">{choice.label}</span>
            <span className="muted">{choice.kind}</span>
          </button>
        ))}
      </div>
      {!shown.length && <p className="muted">Nothing matches.</p>}
    </Dialog>
  );
}
