import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChartBar } from "lucide-react";
import { useSearchParams } from "wouter";
import { api, body, type Schemas } from "../api/client";
import { dollars, duration } from "../ui/format";
import { Page, Section } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { Outcomes } from "./Outcomes";
import "../ui/table.css";
import "./stats.css";

// Counting reads every run, so it does not follow the stream of events.
const REREAD_MS = 60_000;
const COLUMNS = [
  "Agent",
  "Runs",
  "Verified",
  "Accepted",
  "Turns per run",
  "Time per run",
  "Cost per verified run",
  "False claims",
];

export default function StatsPage() {
  const [search, setSearch] = useSearchParams();
  const repo = search.get("repo") || undefined;
  const stats = useQuery({
    queryKey: ["stats", repo],
    queryFn: () => body(api.GET("/api/v2/stats", { params: { query: { repo } } })),
    staleTime: 0,
    refetchInterval: REREAD_MS,
    placeholderData: keepPreviousData,
  });
  return (
    <Page
      title="Stats"
      actions={
        <select
          className="inline"
          aria-label="Repository"
          value={repo ?? ""}
          onChange={({ target }) => setSearch(target.value ? { repo: target.value } : {})}
        >
          <option value="">All repositories</option>
          {[...new Set([...(stats.data?.repositories ?? []), ...(repo ? [repo] : [])])].map((path) => (
            <option key={path}>{path}</option>
          ))}
        </select>
      }
    >
      <Loaded query={stats}>
        {({ agents, outcomes }) =>
          agents.length ? (
            <div className="sheet">
              <Table rows={agents} />
              {outcomes.length > 0 && <Outcomes rows={outcomes} />}
            </div>
          ) : (
            <Empty icon={ChartBar} title="No run has ended yet">
              Each agent and model gets a row here once it has worked on a run.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Table({ rows }: { rows: Schemas["AgentStats"][] }) {
  return (
    <Section title="Agents" about="By name. Agents get the same goal only in a race.">
      <div className="card table" tabIndex={0}>
        <table>
          <thead>
            <tr>
              {COLUMNS.map((name) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <Row key={JSON.stringify([row.agent, row.model])} row={row} />
            ))}
          </tbody>
        </table>
      </div>
      <small>
        Accepted counts verified runs that a person took. A false claim is a turn that reported “done” and was
        refuted. A grey bar stands on fewer than 10, which is too few to compare.
      </small>
    </Section>
  );
}

function Row({ row }: { row: Schemas["AgentStats"] }) {
  const price = row.cost_per_verified_usd;
  return (
    <tr>
      <th scope="row">
        {row.agent}
        {row.model !== row.agent && <small>{row.model}</small>}
      </th>
      <td>{row.runs}</td>
      <Bar share={row.verified} tone="good" />
      <Bar share={row.accepted} tone="info" />
      <td>{(row.turns / row.runs).toFixed(1)}</td>
      <td>{duration(row.seconds / row.runs)}</td>
      <td>
        {row.cost_usd === null ? "No price" : price === null ? "–" : dollars(price)}
        {price !== null && row.runs_without_price > 0 && (
          <small>{row.runs_without_price} with no price</small>
        )}
      </td>
      <Bar share={row.false_claims} tone="bad" />
    </tr>
  );
}

function Bar({ share: { count, of, percent }, tone }: { share: Schemas["Share"]; tone: string }) {
  if (!of) return <td>–</td>;
  return (
    <td>
      {count} of {of}
      {percent !== null && <span className="muted"> · {percent}%</span>}
      <div className="share-bar" aria-hidden>
        <span className={percent === null ? "muted" : tone} style={{ width: `${(100 * count) / of}%` }} />
      </div>
    </td>
  );
}
