import { type CSSProperties, type PointerEvent, type ReactNode, useState } from "react";
import { Button } from "../ui/Button";
import { Picture } from "./Attachments";

const SCREENS = { desktop: "Desktop", phone: "Phone" };
const VIEWS = { slider: "Before and after", difference: "Difference" };

/** The photographs of one page. `addresses` has them by name, such as "base-phone.png". */
export function Pictures({ page, addresses }: { page: string; addresses: Record<string, string> }) {
  const [screen, setScreen] = useState<keyof typeof SCREENS>("desktop");
  const [view, setView] = useState<keyof typeof VIEWS>("slider");
  const [base, head, difference] = ["base", "head", "difference"].map(
    (side) => addresses[`${side}-${screen}.png`],
  );
  if (!Object.keys(addresses).length) return null;
  const whole = { Before: base, After: head, Difference: difference };
  return (
    <div className="stack">
      <div className="row wrap">
        <Choice label="Width" of={SCREENS} chosen={screen} onChoose={setScreen} />
        {difference && <Choice label="View" of={VIEWS} chosen={view} onChoose={setView} />}
      </div>
      <div className={`photographs ${screen}`}>
        {difference && view === "difference" ? (
          <Frame>
            <Picture src={difference} alt={`${page}, with the pixels that differ marked`} />
          </Frame>
        ) : base && head ? (
          <Slider page={page} base={base} head={head} />
        ) : base || head ? (
          <>
            <small>
              {head ? "After. The page did not load before." : "Before. The page does not load now."}
            </small>
            <Frame>
              <Picture src={head ?? base ?? ""} alt={`${page} ${head ? "after" : "before"} the change`} />
            </Frame>
          </>
        ) : (
          <small>There is no picture at this width.</small>
        )}
      </div>
      {(base || head) && (
        <small className="row wrap">
          Full size:
          {Object.entries(whole).map(
            ([label, address]) =>
              address && (
                <a key={label} href={address} target="_blank" rel="noopener noreferrer">
                  {label}
                </a>
              ),
          )}
        </small>
      )}
    </div>
  );
}

function Slider({ page, base, head }: { page: string; base: string; head: string }) {
  const [share, setShare] = useState(50);
  const follow = ({ buttons, clientX, currentTarget }: PointerEvent<HTMLElement>) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    if (buttons === 1) setShare(Math.max(0, Math.min(100, Math.round((100 * (clientX - left)) / width))));
  };
  return (
    <>
      <div className="row slider-ends">
        <small>Before</small>
        <small>After</small>
      </div>
      <input
        type="range"
        aria-label={`Before and after: ${page}`}
        aria-valuetext={`${share}% before, ${100 - share}% after`}
        value={share}
        onChange={({ target }) => setShare(target.valueAsNumber)}
      />
      <Frame>
        <div
          className="layers"
          style={{ "--share": `${share}%` } as CSSProperties}
          onPointerDown={follow}
          onPointerMove={follow}
        >
          <div>
            <Picture src={head} alt={`${page} after the change`} />
          </div>
          <div className="before">
            <Picture src={base} alt={`${page} before the change`} />
          </div>
        </div>
      </Frame>
    </>
  );
}

/** A tall page scrolls in it, also by the keyboard. */
const Frame = ({ children }: { children: ReactNode }) => (
  <div className="frame" tabIndex={0}>
    {children}
  </div>
);

interface ChoiceProps<Key extends string> {
  label: string;
  of: Record<Key, string>;
  chosen: Key;
  onChoose(key: NoInfer<Key>): void;
}

function Choice<Key extends string>({ label, of, chosen, onChoose }: ChoiceProps<Key>) {
  return (
    <fieldset className="segments" aria-label={label}>
      {(Object.keys(of) as Key[]).map((key) => (
        <Button key={key} look="quiet" aria-pressed={key === chosen} onClick={() => onChoose(key)}>
          {of[key]}
        </Button>
      ))}
    </fieldset>
  );
}
