import { useQuery } from "@tanstack/react-query";
import { api, body, type Schemas } from "../api/client";
import { counted, dollars } from "../ui/format";
import { Section } from "../ui/Page";
import "./home.css";

const REREAD_MS = 30_000;

export function Spending() {
  const { data } = useQuery({
    queryKey: ["spending"],
    queryFn: () => body(api.GET("/api/v2/spending")),
    staleTime: 0,
    refetchInterval: REREAD_MS,
  });
  if (!data?.week.runs) return null;
  return (
    <Section title="Cost">
      <div className="columns">
        <Tally name="Last 24 hours" tally={data.day} />
        <Tally name="Last 7 days" tally={data.week} />
      </div>
    </Section>
  );
}

function Tally({
  name,
  tally: { runs, verified, cost_usd, unmeasured },
}: {
  name: string;
  tally: Schemas["RunTotals"];
}) {
  return (
    <div className="card tally">
      <small>{name}</small>
      <strong>{cost_usd !== null ? dollars(cost_usd) : runs ? "Not measured" : "No runs"}</strong>
      <small>
        {counted(runs, "run")} · {verified} verified
        {cost_usd !== null && unmeasured > 0 && ` · ${unmeasured} with no price`}
      </small>
    </div>
  );
}
