/** What several screens read. The first word of a key is what `stream.ts` outdates. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, body, everything, inProject, inRun, type Schemas } from "./client";

export const useMe = () => useQuery({ queryKey: ["me"], queryFn: () => body(api.GET("/api/v2/me")) });

export const useServer = () =>
  useQuery({ queryKey: ["server"], queryFn: () => body(api.GET("/api/v2/server")), staleTime: "static" });

export const useProjects = () =>
  useQuery({
    queryKey: ["projects"],
    queryFn: async () => {
      const projects = await everything((query) => api.GET("/api/v2/projects", { params: { query } }));
      return projects.sort((a, b) => a.name.localeCompare(b.name));
    },
  });

export const useProject = (id: string | null) => useProjects().data?.find((project) => project.id === id);

export const useSessions = () =>
  useQuery({
    queryKey: ["sessions"],
    queryFn: () => everything((query) => api.GET("/api/v2/sessions", { params: { query } })),
  });

export const useAgents = () =>
  useQuery({ queryKey: ["agents"], queryFn: async () => (await body(api.GET("/api/v2/agents"))).items });

export const useKeys = () =>
  useQuery({
    queryKey: ["keys"],
    queryFn: () => everything((query) => api.GET("/api/v2/ssh-keys", { params: { query } })),
  });

export const useRepos = (projectId: string) =>
  useQuery({
    queryKey: ["repos", projectId],
    queryFn: () =>
      everything((query) =>
        api.GET("/api/v2/projects/{project_id}/repos", { params: { ...inProject(projectId), query } }),
      ),
  });

/** The paths of those whose folder is still there. */
export const useRepoPaths = (projectId: string) =>
  useRepos(projectId).data?.flatMap(({ repo_path, is_missing }) => (is_missing ? [] : repo_path)) ?? [];

export interface RunFilter {
  project_id?: string;
  phase?: Schemas["Phase"] | "working";
  discarded?: boolean;
  by_itself?: boolean;
}

export const useRuns = (filter: RunFilter, most?: number) =>
  useQuery({
    queryKey: ["runs", filter, most],
    queryFn: () =>
      everything((query) => api.GET("/api/v2/runs", { params: { query: { ...query, ...filter } } }), most),
    placeholderData: keepPreviousData,
  });

export const useRun = (id: string) =>
  useQuery({
    queryKey: ["runs", id],
    queryFn: () => body(api.GET("/api/v2/runs/{run_id}", { params: inRun(id) })),
  });

export const useRunDiff = ({ id, head }: Schemas["Run"]) =>
  useQuery({
    queryKey: ["diff", id, head],
    queryFn: () => body(api.GET("/api/v2/runs/{run_id}/diff", { params: inRun(id) })),
    placeholderData: keepPreviousData,
  });

// A worker that dies sends no event.
const WORKERS_MS = 10_000;

export const useWorkers = () =>
  useQuery({
    queryKey: ["workers"],
    queryFn: async () => (await body(api.GET("/api/v2/workers"))).items,
    refetchInterval: WORKERS_MS,
  });
