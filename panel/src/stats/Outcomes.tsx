import type { Schemas } from "../api/client";
import { Section } from "../ui/Page";

const GROUPS = { proven: "Proven", nothing_broke: "Nothing broke", within_rule: "Within the rule" };
const COLUMNS = [
  ["runs", "Runs"],
  ["accepted", "Accepted as it was"],
  ["followed_up", "Followed up"],
  ["discarded", "Discarded"],
  ["reverted", "Reverted"],
  ["landed_by_itself", "Landed by itself"],
  ["undecided", "Undecided"],
] as const;

export function Outcomes({ rows }: { rows: Schemas["Outcomes"][] }) {
  return (
    <Section title="What became of finished work" about="By its assurance when it was first done.">
      <div className="card table" tabIndex={0}>
        <table>
          <thead>
            <tr>
              <th scope="col">Assurance</th>
              {COLUMNS.map(([key, name]) => (
                <th key={key} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row.group}>
                <th scope="row">{GROUPS[row.group]}</th>
                {COLUMNS.map(([key]) => (
                  <td key={key}>{row[key]}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <small>
        Within the rule are the proven runs that landed by <code>[auto_land]</code>, or would have. With{" "}
        <code>to = "nowhere"</code> it only counts them.
      </small>
    </Section>
  );
}
