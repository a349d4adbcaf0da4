import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "wouter";
import { api, everything, inProject } from "../api/client";
import { canEdit } from "../api/rights";
import { ShowMore } from "../ui/Button";
import { Form } from "../ui/Form";
import { Section } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Time } from "../ui/Time";
import type { Project } from "./ProjectMark";

const STEP = 20;
const ROUTE = "/api/v2/projects/{project_id}/log";

export function WorkLog({ project }: { project: Project }) {
  const [most, setMost] = useState(STEP);
  const params = inProject(project.id);
  const query = useQuery({
    queryKey: ["log", project.id, most],
    queryFn: () => everything((query) => api.GET(ROUTE, { params: { ...params, query } }), most + 1),
    placeholderData: keepPreviousData,
  });
  return (
    <Section title="Work log" about="What was done and decided. Agents read it too.">
      {canEdit(project) && (
        <Form
          className="inline-form"
          submit="Add entry"
          isPlain
          clears
          onSubmit={(form) => api.POST(ROUTE, { params, body: { text: form.text("text") } })}
        >
          <input
            name="text"
            aria-label="New entry"
            placeholder="Write down a decision"
            required
            autoComplete="off"
          />
        </Form>
      )}
      <Loaded query={query}>
        {(entries) => (
          <ul className="card list">
            {!entries.length && <li className="muted">Nothing is written yet.</li>}
            {entries.slice(0, most).map(({ id, text, author, created_at, run_id }) => (
              <li key={id}>
                <div className="grow">
                  <p className="verbatim">{text}</p>
                  <small>
                    {author} · <Time at={created_at} />{" "}
                    {run_id && (
                      <>
                        · <Link href={`/runs/${run_id}`}>Open the run</Link>
                      </>
                    )}
                  </small>
                </div>
              </li>
            ))}
            {entries.length > most && <ShowMore onClick={() => setMost(most + 5 * STEP)} />}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
