import { useQuery } from "@tanstack/react-query";
import { Pause, Play, Send, Trash2 } from "lucide-react";
import { api, body } from "../api/client";
import { Button } from "../ui/Button";
import { confirm } from "../ui/dialogs";
import { counted, spoken } from "../ui/format";
import { Section } from "../ui/Page";
import { Badge, Empty, Loaded, Notice } from "../ui/states";
import { Time } from "../ui/Time";
import { useAction } from "../ui/useAction";
import { at, type Props } from "./place";

const TONES = {
  queued: "plain",
  sending: "info",
  delivered: "good",
  failed: "bad",
  cancelled: "plain",
} as const;

export function Queue({ place, isEditable }: Props) {
  const params = at(place);
  const query = useQuery({
    queryKey: ["queue", place],
    queryFn: () => body(api.GET("/api/queue", { params })),
  });
  const turn = useAction((verb: "pause" | "resume") => api.POST(`/api/queue/${verb}`, { params }));
  const clear = () =>
    confirm(
      "Clear the queue?",
      "What waits is never sent. A run whose instruction is among it stops.",
      "Clear",
      () => api.POST("/api/queue/clear", { params }),
    );
  return (
    <Loaded query={query}>
      {({ paused, items }) => (
        <div className="sheet">
          <Section
            title="Push queue"
            about="Text on its way to editor windows, in the order of delivery."
            actions={
              isEditable && (
                <>
                  <Button
                    icon={paused ? Play : Pause}
                    onClick={() => turn.mutate(paused ? "resume" : "pause")}
                  >
                    {paused ? "Resume" : "Pause"}
                  </Button>
                  <Button
                    icon={Trash2}
                    disabled={!items.some(({ status }) => status === "queued")}
                    onClick={clear}
                  >
                    Clear
                  </Button>
                </>
              )
            }
          >
            {paused && (
              <Notice tone="warn">The queue is paused. Nothing is typed until it is resumed.</Notice>
            )}
            <ul className="card list">
              {!items.length && (
                <li>
                  <Empty icon={Send} title="Nothing is queued">
                    PUSH TO on the command line, or an auto-push rule, puts text here.
                  </Empty>
                </li>
              )}
              {items.map((push) => (
                <li key={push.id} className="top">
                  <div className="grow stack tight">
                    <p className="clip">
                      <code>{push.target}</code> {push.text} {push.file && `@${push.file}`}
                    </p>
                    <small>
                      {spoken(push.priority)} priority · {counted(push.attempts, "attempt")} ·{" "}
                      <Time at={push.updated_at} />
                    </small>
                    {push.last_error && <p className="bad">{push.last_error}</p>}
                  </div>
                  <Badge tone={TONES[push.status]}>{spoken(push.status)}</Badge>
                </li>
              ))}
            </ul>
          </Section>
        </div>
      )}
    </Loaded>
  );
}
