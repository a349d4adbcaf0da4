import { Link } from "wouter";
import type { Schemas } from "../api/client";
import { Markdown } from "../ui/Markdown";
import { Section } from "../ui/Page";
import { Notice } from "../ui/states";
import { AgentAttachments } from "./Attachments";
import { BeyondGoal } from "./BeyondGoal";
import { Item } from "./Item";
import type { Run } from "./phases";
import { Sections, Verdict } from "./Verdict";

/** A run's result, in the order in which a person needs it. */
export function Result({ run }: { run: Run }) {
  const { done, needs_person, read_first } = run.overview;
  return (
    <>
      <Part
        run={run}
        title={run.is_answered ? "Answer" : "What was done"}
        sections={done.filter(({ label }) => label !== "own")}
      />
      <AgentAttachments run={run} />
      <Part run={run} title="Needs you" sections={needs_person} />
      {run.verdict && (
        <Section title="What was shown">
          <Verdict verdict={run.verdict} runId={run.id} without={done.map(({ title }) => title)} />
        </Section>
      )}
      {run.is_unchecked && (
        <Section title="What was shown">
          <Notice tone="plain">
            <strong>Not checked</strong>
            <p>
              No proof has run on <code>{run.head.slice(0, 7)}</code> yet.
            </p>
          </Notice>
        </Section>
      )}
      {read_first.length > 0 && (
        <Section title="Read first">
          <ul className="card list read-first">
            {read_first.map((item) => (
              <li key={item.code + item.text}>
                <Item item={item} />
                <span className="grow" />
                {item.path && <Link href={`/runs/${run.id}/changes`}>Changes</Link>}
              </li>
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}

function Part({ run, title, sections }: { run: Run; title: string; sections: Schemas["Section"][] }) {
  if (!sections.length) return null;
  return (
    <Section title={title}>
      <ul className="card list">
        {sections.map((section) =>
          section.quote ? (
            <li key={section.title}>
              <div className="grow stack tight">
                <small>{section.title}, in its own words</small>
                <div className="agents-word">
                  <Markdown text={section.quote} />
                </div>
              </div>
            </li>
          ) : section.label === "beyond" ? (
            <BeyondGoal key={section.title} run={run} section={section} />
          ) : (
            <Sections key={section.title} of={[section]} />
          ),
        )}
      </ul>
    </Section>
  );
}
