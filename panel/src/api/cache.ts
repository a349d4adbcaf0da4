import { type Query, QueryClient, type QueryKey } from "@tanstack/react-query";
import { hasCode } from "./client";

export const cache = new QueryClient({
  defaultOptions: {
    // The server may be on this machine, so being offline says nothing about it.
    queries: {
      networkMode: "always",
      staleTime: 30_000,
      retry: (count, error) => count < 2 && hasCode(error, "UNAVAILABLE"),
    },
    mutations: { networkMode: "always" },
  },
});

const BATCH_MS = 120;
const outdated = new Set<Query>();
let timer: number | undefined;

/** Read again all whose key starts like this. A burst of calls makes one request. */
export function refresh(queryKey: QueryKey = []): void {
  for (const query of cache.getQueryCache().findAll({ queryKey })) outdated.add(query);
  if (timer === undefined) timer = window.setTimeout(flush, 0);
}

function flush(): void {
  timer = outdated.size ? window.setTimeout(flush, BATCH_MS) : undefined;
  for (const query of outdated) {
    // An answer that is on its way may be older than the change, so that query waits its turn.
    if (query.state.fetchStatus === "fetching") continue;
    outdated.delete(query);
    void cache.invalidateQueries({ queryKey: query.queryKey, exact: true });
  }
}
