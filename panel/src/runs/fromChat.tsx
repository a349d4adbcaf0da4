/** The fields of a new run that a chat fills in. */
import { useQuery } from "@tanstack/react-query";
import { useCallback, useState } from "react";
import { api, body, inSession } from "../api/client";
import { useRepoPaths, useRepos } from "../api/queries";
import { Checkbox, Entries, TextArea } from "../ui/Form";

export const listed = (paths: string[]) =>
  paths.slice(0, 8).join(", ") + (paths.length > 8 ? ` and ${paths.length - 8} more` : "");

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

/** Follows the fields of its form that say where the run starts. */
function useStart(projectId: string) {
  const repos = useRepoPaths(projectId);
  const isKnown = useRepos(projectId).isSuccess;
  const [fields, setFields] = useState(() => new Entries(new FormData()));
  const ref = useCallback((element: HTMLElement | null) => {
    const form = element?.closest("form") ?? undefined;
    const read = () => setFields(new Entries(new FormData(form)));
    form?.addEventListener("change", read);
    return () => form?.removeEventListener("change", read);
  }, []);
  const repoPath = fields.optional("repo_path") ?? (repos.length > 1 ? repos[0] : undefined);
  const canInclude = !fields.text("base") && fields.all("repo_paths").every((path) => path === repoPath);
  return { ref, isKnown, repoPath, canInclude };
}

export function UncommittedEdits({ sessionId, projectId }: { sessionId: string; projectId: string }) {
  const [isWanted, want] = useState(true);
  const { ref, isKnown, repoPath, canInclude } = useStart(projectId);
  const paths = useQuery({
    queryKey: ["files", "uncommitted", sessionId, repoPath],
    queryFn: () =>
      body(
        api.GET("/api/v2/sessions/{session_id}/uncommitted", {
          params: { ...inSession(sessionId), query: { repo_path: repoPath } },
        }),
      ),
    enabled: isKnown,
    staleTime: 0,
    gcTime: 0,
  }).data?.items;
  const isIncluded = isWanted && canInclude;
  return (
    <div ref={ref} className={paths?.length ? "stack tight" : undefined} hidden={!paths?.length}>
      {!!paths?.length && (
        <>
          <Checkbox
            label="Start from the uncommitted changes"
            name="include_dirty"
            checked={isIncluded}
            disabled={!canInclude}
            onChange={(event) => want(event.target.checked)}
          />
          <small className={isIncluded ? undefined : "warn"}>
            {isIncluded
              ? `The run gets a copy, and they land with its work: ${listed(paths)}.`
              : `The run will not have your changes in ${listed(paths)}.`}
          </small>
        </>
      )}
    </div>
  );
}
