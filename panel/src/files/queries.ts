import { queryOptions } from "@tanstack/react-query";
import { api, body, hasCode, inProject } from "../api/client";
import type { Place } from "./tabs";

export const FILES = "/api/v2/projects/{project_id}/files";
export const at = ({ projectId, path }: Place) => ({ ...inProject(projectId), query: { path } });

/** Null for what is not there. */
export const fileQuery = (place: Place) =>
  queryOptions({
    queryKey: ["files", place.projectId, place.path],
    queryFn: () =>
      body(api.GET(FILES, { params: at(place) })).catch((error) =>
        hasCode(error, "NOT_FOUND") ? null : Promise.reject(error),
      ),
    staleTime: 0,
  });
