import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, inSession } from "../api/client";
import { TextArea } from "../ui/Form";

/** What the person has typed is never replaced by a draft that comes late. */
export function DraftedGoal({ sessionId, required }: { sessionId: string; required: boolean }) {
  const [typed, type] = useState<string>();
  const { data, error, isPending } = useQuery({
    queryKey: ["goal", sessionId],
    queryFn: () => body(api.POST("/api/v2/sessions/{session_id}/goal", { params: inSession(sessionId) })),
    staleTime: "static",
    gcTime: 0,
    retry: false,
  });
  const problem = error?.message ?? data?.problem;
  const origin = isPending
    ? "Drafting it from the chat…"
    : problem
      ? `The agent drafted none. ${problem}`
      : data?.goal && typed === undefined && "Drafted from the chat. Read it before you start.";
  return (
    <TextArea
      label="Goal"
      name="goal"
      rows={6}
      required={required}
      placeholder="What should be true when it is done?"
      value={typed ?? data?.goal ?? ""}
      onChange={(event) => type(event.target.value)}
      hint={`${origin || ""} The run's agents are also told the chat.`}
    />
  );
}
