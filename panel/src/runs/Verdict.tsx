import { CircleMinus } from "lucide-react";
import { Link } from "wouter";
import type { Schemas } from "../api/client";
import { spoken } from "../ui/format";
import { Badge, Notice } from "../ui/states";
import { Claims } from "./Claims";
import { ICONS, Item } from "./Item";
import { VERDICT_TONES } from "./phases";

/** The server words the evidence. With a run's id, each finding links to its line among the changes. */
export function Verdict({
  verdict,
  runId,
  without = [],
}: {
  verdict: Schemas["Verdict"];
  runId?: string;
  /** The titles of sections that stand elsewhere on the page. */
  without?: string[];
}) {
  const { status, assurance, headline, findings, unproven } = verdict;
  const sections = verdict.sections.filter(({ title }) => !without.includes(title));
  const tone = assurance === "nothing_broke" ? "info" : VERDICT_TONES[status];
  const Icon = ICONS[tone] ?? CircleMinus;
  return (
    <>
      <ul className="card list">
        <li>
          <Icon className={tone} />
          <span className="section-title headline">{headline}</span>
        </li>
        <Claims claims={verdict.claims} runId={runId} />
        <Sections of={sections.filter(({ label }) => label !== "claim")} />
        {unproven.length > 0 && (
          <li>
            <details className="grow" open>
              <summary>
                What this does not show <span className="muted">{unproven.length}</span>
              </summary>
              <div className="stack tight muted">
                {unproven.map((sentence) => (
                  <p key={sentence}>{sentence}</p>
                ))}
              </div>
            </details>
          </li>
        )}
      </ul>
      {findings.map((finding, index) => {
        if (runId && finding.kind === "beyond_goal") return null; // It stands under "Needs you".
        // An auditor's test is not among the changes.
        const href = runId && !finding.on_base ? `/runs/${runId}/changes?finding=${index}` : undefined;
        return <Finding key={index} finding={finding} href={href} />;
      })}
    </>
  );
}

export function Sections({ of }: { of: Schemas["Section"][] }) {
  return of.map(({ label, title, summary, items, omitted }) => (
    <li key={title}>
      {items.length ? (
        <details className="grow" open={items.some(({ tone }) => tone !== "plain")}>
          <summary>
            {title} <span className="muted">{summary || items.length + omitted}</span>
          </summary>
          <div className="stack tight">
            {items.map((item, index) => (
              <Item key={index} item={item} isCode={label === "test"} />
            ))}
            {omitted > 0 && <small>and {omitted} more</small>}
          </div>
        </details>
      ) : (
        <span className="row wrap section-line">
          {title} <span className="muted">{summary}</span>
        </span>
      )}
    </li>
  ));
}

interface FindingProps {
  finding: Schemas["Finding"];
  href?: string;
  /** The reader decides about it, so what its author should do is left out. */
  isToDecide?: boolean;
}

export function Finding({ finding, href, isToDecide }: FindingProps) {
  const { kind, blocking, approvable, approved, path, line, message, remedy } = finding;
  const place = <code>{line ? `${path}:${line}` : path}</code>;
  return (
    <Notice tone={!blocking ? "plain" : approvable ? "warn" : "bad"}>
      <div className="row wrap">
        <strong>{spoken(kind)}</strong>
        {approved && <Badge tone="good">{finding.is_objection ? "Overruled" : "Approved"}</Badge>}
        {path && (href ? <Link href={href}>{place}</Link> : place)}
      </div>
      {message} {!isToDecide && remedy}
    </Notice>
  );
}
