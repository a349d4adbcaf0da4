import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, everything } from "../api/client";
import { useProjects } from "../api/queries";
import { ShowMore } from "../ui/Button";
import { described, spoken } from "../ui/format";
import { Section } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Time } from "../ui/Time";

const STEP = 100;

export function Audit() {
  const [most, setMost] = useState(STEP);
  const projects = new Map(useProjects().data?.map(({ id, name }) => [id, name]));
  const query = useQuery({
    queryKey: ["audit", most],
    queryFn: () => everything((query) => api.GET("/api/v2/audit", { params: { query } }), most + 1),
    placeholderData: keepPreviousData,
    staleTime: 0,
  });
  return (
    <Section title="Audit log" about="Who changed what, newest first.">
      <Loaded query={query}>
        {(entries) => (
          <ul className="card list">
            {entries.slice(0, most).map(({ id, user, action, project_id, data, created_at }) => (
              <li key={id}>
                <div className="grow">
                  <strong>{spoken(action)}</strong>{" "}
                  <span className="muted">
                    {user && `by ${user}`}{" "}
                    {projects.has(project_id ?? "") && `in ${projects.get(project_id ?? "")}`}
                  </span>
                  <p className="mono muted">{described(data)}</p>
                </div>
                <small>
                  <Time at={created_at} />
                </small>
              </li>
            ))}
            {entries.length > most && <ShowMore onClick={() => setMost(most + 2 * STEP)} />}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
