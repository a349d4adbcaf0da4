import { Cpu } from "lucide-react";
import { useWorkers } from "../api/queries";
import { spoken } from "../ui/format";
import { Section } from "../ui/Page";
import { Badge, Empty, Loaded } from "../ui/states";
import { Time } from "../ui/Time";

const TONES = { healthy: "good", draining: "warn", lost: "bad" } as const;

export function Workers() {
  return (
    <Section
      title="Workers"
      about="The processes that carry out runs. A run goes to one that has all the labels it needs."
    >
      <Loaded query={useWorkers()}>
        {(workers) => (
          <ul className="card list">
            {!workers.length && (
              <li>
                <Empty icon={Cpu} title="No worker is running">
                  Start one with <code>gema0 worker</code>. Runs wait until then.
                </Empty>
              </li>
            )}
            {workers.map(({ id, name, labels, running, capacity, health, version, seen_at }) => (
              <li key={id} className="top">
                <Cpu className="muted" />
                <div className="grow stack tight">
                  <div className="row wrap">
                    <strong>{name}</strong>
                    {labels.map((label) => (
                      <Badge key={label}>{label}</Badge>
                    ))}
                  </div>
                  <small>
                    {running} of {capacity} runs · version {version} · seen <Time at={seen_at} />
                  </small>
                </div>
                <Badge tone={TONES[health]}>{spoken(health)}</Badge>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
