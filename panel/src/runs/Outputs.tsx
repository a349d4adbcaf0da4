import { diffArrays } from "diff";
import { useMemo, useState } from "react";
import { Button } from "../ui/Button";
import { counted } from "../ui/format";
import { Loading } from "../ui/states";
import { useText } from "./Attachments";

const CONTEXT = 3;
const ROWS_AT_ONCE = 200;
const COMPARING_MS = 300;

interface Line {
  number: number;
  text: string;
}
type Pair = { before?: Line; after?: Line; differs: boolean };
/** A number stands for so many equal lines. */
type Row = Pair | number;

/** What a command printed on the base and on the head, side by side. */
export function Outputs({ base, head }: { base: string; head: string }) {
  const [before, after] = [useText(base), useText(head)];
  const error = before.error ?? after.error;
  if (error) return <small>{error.message}</small>;
  if (before.data === undefined || after.data === undefined) return <Loading />;
  return <SideBySide before={before.data} after={after.data} addresses={{ Before: base, After: head }} />;
}

function SideBySide({
  before,
  after,
  addresses,
}: {
  before: string;
  after: string;
  addresses: Record<string, string>;
}) {
  const pairs = useMemo(() => paired(before, after), [before, after]);
  const [isWhole, setWhole] = useState(false);
  const [most, setMost] = useState(ROWS_AT_ONCE);
  const differing = pairs.filter(({ differs }) => differs).length;
  const rows = isWhole || !differing ? pairs : folded(pairs);
  if (!pairs.length) return <small>It printed nothing on either side.</small>;
  return (
    <details open={differing > 0}>
      <summary>
        Both outputs
        <span className="muted">
          {differing
            ? `differ in ${counted(differing, "line")}`
            : `the same ${counted(pairs.length, "line")}`}
        </span>
      </summary>
      <div className="stack tight">
        <div className="frame" tabIndex={0}>
          <table className="outputs">
            <thead>
              <tr>
                {Object.entries(addresses).map(([label, address]) => (
                  <th key={label} scope="col">
                    <a href={address} target="_blank" rel="noopener noreferrer">
                      {label}
                    </a>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.slice(0, most).map((row, index) => (
                <tr key={index}>
                  {typeof row === "number" ? (
                    <td colSpan={2} className="fold">
                      <Button look="quiet" onClick={() => setWhole(true)}>
                        Show {counted(row, "equal line")}
                      </Button>
                    </td>
                  ) : (
                    <>
                      <Cell line={row.before} mark={row.differs ? "del" : undefined} />
                      <Cell line={row.after} mark={row.differs ? "ins" : undefined} />
                    </>
                  )}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
        {rows.length > most && (
          <Button look="quiet" onClick={() => setMost(most * 5)}>
            Show more
          </Button>
        )}
      </div>
    </details>
  );
}

function Cell({ line, mark }: { line?: Line; mark?: "del" | "ins" }) {
  const Text = mark ?? "span";
  return (
    <td className={line && mark}>
      {line && (
        <div>
          <small>{line.number}</small>
          <Text>{line.text}</Text>
        </div>
      )}
    </td>
  );
}

const linesOf = (text: string) => (text ? text.replace(/\n$/, "").split("\n") : []);

function paired(before: string, after: string): Pair[] {
  const [old, now] = [linesOf(before), linesOf(after)];
  const pairs: Pair[] = [];
  let [left, right] = [0, 0];
  const take = (removed: number, added: number) => {
    for (let row = 0; row < Math.max(removed, added); row++) {
      const before = row < removed ? { text: old[left++] ?? "", number: left } : undefined;
      const after = row < added ? { text: now[right++] ?? "", number: right } : undefined;
      pairs.push({ before, after, differs: before?.text !== after?.text });
    }
  };
  let [removed, added] = [0, 0];
  for (const change of diffArrays(old, now, { timeout: COMPARING_MS }) ?? []) {
    if (change.removed) removed += change.count;
    else if (change.added) added += change.count;
    else {
      take(removed, added);
      take(change.count, change.count);
      [removed, added] = [0, 0];
    }
  }
  // The last difference; or everything, line against line, if the comparison took too long.
  take(old.length - left, now.length - right);
  return pairs;
}

function folded(pairs: Pair[]): Row[] {
  const rows: Row[] = [];
  pairs.forEach((pair, index) => {
    const last = rows.at(-1);
    const near = pairs.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1);
    if (near.some(({ differs }) => differs)) rows.push(pair);
    else if (typeof last === "number") rows[rows.length - 1] = last + 1;
    else rows.push(1);
  });
  return rows;
}
