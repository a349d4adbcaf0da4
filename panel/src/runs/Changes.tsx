import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { FileDiff } from "lucide-react";
import { useSearchParams } from "wouter";
import { api, body, inRun } from "../api/client";
import { Diff } from "../ui/Diff";
import { Empty, Loaded } from "../ui/states";
import type { Run } from "./phases";
import { Finding } from "./Verdict";

const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: "center" });

export function Changes({ run }: { run: Run }) {
  const wanted = useSearchParams()[0].get("finding");
  const query = useQuery({
    queryKey: ["diff", run.id, run.head],
    queryFn: () => body(api.GET("/api/v2/runs/{run_id}/diff", { params: inRun(run.id) })),
    placeholderData: keepPreviousData,
  });
  const remarks = run.verdict?.findings.map((finding, index) => ({
    ...finding,
    content: (
      <div className="finding" ref={wanted === `${index}` ? reveal : undefined}>
        <Finding finding={finding} />
      </div>
    ),
  }));
  return (
    <Loaded query={query}>
      {({ text }) =>
        text.trim() ? (
          <Diff text={text} remarks={remarks} />
        ) : (
          <Empty icon={FileDiff} title="No changes yet">
            The agent's work appears here when its turn ends.
          </Empty>
        )
      }
    </Loaded>
  );
}
