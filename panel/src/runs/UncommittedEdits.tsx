import { useQuery } from "@tanstack/react-query";
import { useCallback, useState } from "react";
import { api, body, inProject } from "../api/client";
import { useRepoPaths, useRepos } from "../api/queries";
import { Checkbox, Entries } from "../ui/Form";
import { listed } from "../ui/format";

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

/** `isUsual` takes them along unless the person says otherwise. */
export function UncommittedEdits({ projectId, isUsual }: { projectId: string; isUsual: boolean }) {
  const [isWanted, want] = useState(isUsual);
  const { ref, isKnown, repoPath, canInclude } = useStart(projectId);
  const paths = useQuery({
    queryKey: ["files", "uncommitted", projectId, repoPath],
    queryFn: () =>
      body(
        api.GET("/api/v2/projects/{project_id}/uncommitted", {
          params: { ...inProject(projectId), query: { repo_path: repoPath } },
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
              : `The run will not have your changes in ${listed(paths.filter((path) => !path.endsWith("gema0.toml")))}.`}
          </small>
        </>
      )}
    </div>
  );
}
