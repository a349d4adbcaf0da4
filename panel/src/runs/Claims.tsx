import { CircleCheck, CircleHelp, CircleX } from "lucide-react";
import type { Schemas } from "../api/client";
import { Badge } from "../ui/states";
import { AttachmentLinks, addressOf } from "./Attachments";
import { Item } from "./Item";
import { Outputs } from "./Outputs";
import { Pictures } from "./Pictures";
import "./claims.css";

type Claim = Schemas["CheckedClaim"];

const AUTHORS = { person: "A person's claim", executor: "The agent's claim", auditor: "The auditor's claim" };
const OUTCOMES = {
  true: { Icon: CircleCheck, tone: "good", label: "Holds" },
  false: { Icon: CircleX, tone: "bad", label: "False" },
  null: { Icon: CircleHelp, tone: "warn", label: "Undecided" },
} as const;
const PICTURE = /^(base|head|difference)-(desktop|phone)\.png$/;

/** Rows of the verdict's list. Only a run's attachments are served, so without its id there are none. */
export function Claims({ claims, runId }: { claims: Claim[]; runId?: string }) {
  return claims.map((claim) => <Row key={`${claim.kind}: ${claim.subject}`} claim={claim} runId={runId} />);
}

function Row({ claim, runId }: { claim: Claim; runId?: string }) {
  const { Icon, tone, label } = OUTCOMES[`${claim.holds}`];
  const line = `${claim.kind}: ${claim.subject}`;
  // The outputs side by side take the place of their unified diff.
  const hasOutputs = runId && claim.attachments.some(({ name }) => name === "base.txt");
  const details = claim.details.filter(({ detail }) => !(hasOutputs && detail.startsWith("@@ ")));
  return (
    <li className="top">
      <Icon className={tone} />
      <section className="grow stack claim" aria-label={line}>
        <div className="stack tight">
          <div className="row wrap">
            <code>{line}</code>
            <Badge tone={tone}>{label}</Badge>
            {claim.proves && <Badge tone="info">Proves the change</Badge>}
            <small>{AUTHORS[claim.by]}</small>
          </div>
          <p className="headline">{claim.summary}</p>
        </div>
        {details.length > 0 && (
          <div className="stack tight">
            {details.map((item, index) => (
              <Item key={index} item={item} />
            ))}
          </div>
        )}
        {runId && <Evidence claim={claim} runId={runId} />}
      </section>
    </li>
  );
}

function Evidence({ claim: { kind, subject, attachments }, runId }: { claim: Claim; runId: string }) {
  const addresses = Object.fromEntries(attachments.map((each) => [each.name, addressOf(runId, each)]));
  const { "base.txt": base, "head.txt": head } = addresses;
  const isDrawn = (name: string) =>
    (kind === "page" && PICTURE.test(name)) || (base && head && ["base.txt", "head.txt"].includes(name));
  return (
    <>
      {kind === "page" && <Pictures page={subject} addresses={addresses} />}
      {base && head && <Outputs base={base} head={head} />}
      <AttachmentLinks runId={runId} of={attachments.filter(({ name }) => !isDrawn(name))} />
    </>
  );
}
