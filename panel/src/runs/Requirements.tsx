import { spoken } from "../ui/format";
import { Section } from "../ui/Page";
import { Badge } from "../ui/states";
import type { Run } from "./phases";
import "../ui/table.css";

const TONES = { tested: "good", untested: "warn", missing: "bad" } as const;

const requirementsOf = (run: Run) => run.verdict?.audit?.requirements ?? [];
/** Each rival has an audit of its own, so only the same words are known to be the same requirement. */
const keyOf = (text: string) =>
  text
    .toLowerCase()
    .replace(/[\s`]+/g, " ")
    .replace(/^ |[ .]+$/g, "");

/** The requirements that the rivals' audits found in the goal, side by side. */
export function Requirements({ runs, names }: { runs: Run[]; names: Record<string, string> }) {
  const rows = new Map(runs.flatMap(requirementsOf).map(({ text }) => [keyOf(text), text]));
  if (!rows.size) return null;
  return (
    <Section
      title="Requirements"
      about="As each rival's auditor read the goal. Another may word one differently."
    >
      <div className="card table" tabIndex={0}>
        <table>
          <thead>
            <tr>
              <th scope="col">Requirement</th>
              {runs.map(({ id }) => (
                <th key={id} scope="col">
                  {names[id]}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {[...rows].map(([key, text]) => (
              <tr key={key}>
                <th scope="row">{text}</th>
                {runs.map((run) => (
                  <td key={run.id}>
                    <Status run={run} of={key} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Section>
  );
}

function Status({ run, of }: { run: Run; of: string }) {
  const found = requirementsOf(run).find(({ text }) => keyOf(text) === of);
  if (found) return <Badge tone={TONES[found.status]}>{spoken(found.status)}</Badge>;
  return <span className="muted">{run.verdict?.audit ? "Not listed" : "Not audited"}</span>;
}
