import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { type News, projectBacklog, useNews } from "../api/stream";
import { linesOf } from "../runs/transcript";
import { described } from "../ui/format";
import { type Line, Log } from "../ui/Log";

const MOST_KEPT = 2000;
// These come many times a second, and are read on the page of their run or session.
const CHATTER = ["run.output", "run.usage", "session.delta", "session.message", "repo.progress"];

function told(news: News): Line[] {
  const time = new Date(news.at * 1000).toLocaleTimeString("en-GB");
  if (CHATTER.includes(news.kind)) return [];
  if (news.run_id && news.kind.startsWith("run.")) {
    return linesOf(news).map((line) => ({ ...line, text: `${time} ${news.run_id}: ${line.text}` }));
  }
  return [
    { text: `${time} ${news.kind} ${described(news.data)}`, look: news.data.last_error ? "bad" : undefined },
  ];
}

export function LiveLog({ projectId }: { projectId?: string }) {
  const [heard, setHeard] = useState<News[]>([]);
  const backlog = useQuery({
    queryKey: ["backlog", projectId],
    queryFn: () => projectBacklog(projectId),
    staleTime: "static",
    gcTime: 0,
  }).data;
  useNews((news) => {
    if (news.project_id !== (projectId ?? news.project_id) || CHATTER.includes(news.kind)) return;
    setHeard((before) => [...before.slice(-MOST_KEPT), news]);
  });
  const lines = useMemo(() => {
    const newest = backlog?.at(-1)?.id ?? 0;
    return [...(backlog ?? []), ...heard.filter(({ id }) => id > newest)].flatMap(told);
  }, [backlog, heard]);
  return <Log label="Events" lines={lines} empty="Nothing has happened here yet." />;
}
