import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { refresh } from "../api/cache";
import { api, body } from "../api/client";
import { keptStore, useStore } from "../store";
import { type Line, Log } from "../ui/Log";
import { Section } from "../ui/Page";
import { LiveLog } from "./LiveLog";
import { Prompt } from "./Prompt";
import { at, type Props } from "./place";

const MOST_REMEMBERED = 100;
const typed = keptStore<string[]>("sessionStorage", "commands", []);

export function CommandLine({ place, isEditable }: Props) {
  const [lines, setLines] = useState<Line[]>([]);
  const say = (text: string, look?: Line["look"]) =>
    setLines((before) => [...before, ...text.split("\n").map((line) => ({ text: line, look }))]);
  const history = useStore(typed);
  const send = useMutation({
    mutationFn: (message: string) => body(api.POST("/api/chat", { params: at(place), body: { message } })),
    onMutate(message) {
      say(`› ${message}`, "heading");
      typed.set([message, ...history.filter((each) => each !== message)].slice(0, MOST_REMEMBERED));
    },
    onSuccess: ({ reply }) => say(reply),
    onError: (error) => say(error.message, "bad"),
    onSettled: () => refresh(),
  });
  return (
    <div className="sheet full console">
      {isEditable && (
        <Section title="Command line">
          <Log
            label="Replies"
            lines={lines}
            isAnnounced
            empty="HELP lists the commands. Tab completes, and the up arrow brings back what you typed."
          />
          <Prompt place={place} history={history} isBusy={send.isPending} onSend={send.mutate} />
        </Section>
      )}
      <Section title="Live log">
        <LiveLog projectId={place.project_id} />
      </Section>
    </div>
  );
}
