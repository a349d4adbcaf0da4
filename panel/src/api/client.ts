import createClient from "openapi-fetch";
import { createStore } from "../store";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
    /** What is wrong, by the name of the request's field. */
    readonly fields: Record<string, string> = {},
    /** For a request that was out of date: what the fields in its `seen` hold now. */
    readonly current: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

export const hasCode = (error: unknown, code: string) => error instanceof ApiError && error.code === code;

export const isSignedIn = createStore(document.documentElement.dataset.signedIn === "true");

/** Every refusal is thrown as an `ApiError`. */
export const api = createClient<paths>();

const KEY = "Idempotency-Key";
const LONGEST_RETRY_MS = 120_000;
/** The newest POST, until it is answered. Sent again it has the same key, and so is carried out once. */
let unanswered: { post: string; key: string; at: number } | undefined;

function forget(request: Request): void {
  if (request.headers.get(KEY) === unanswered?.key) unanswered = undefined;
}

api.use({
  async onRequest({ request }) {
    if (request.method !== "POST") return;
    const post = `${request.url} ${await request.clone().text()}`;
    if (unanswered?.post !== post || unanswered.at < Date.now() - LONGEST_RETRY_MS)
      // `randomUUID` is missing on a page that is not served over HTTPS.
      unanswered = { post, key: crypto.getRandomValues(new Uint32Array(4)).join("-"), at: Date.now() };
    request.headers.set(KEY, unanswered.key);
  },
  async onResponse({ request, response }) {
    // A proxy that gives up does not know whether the server went on.
    if (response.status < 502) forget(request);
    if (response.ok) return;
    if (response.status === 401) isSignedIn.set(false);
    const refusal: Partial<Schemas["ErrorResponse"]> = await response.json().catch(() => ({}));
    throw new ApiError(
      refusal.error?.code ?? "UNAVAILABLE",
      refusal.error?.message ?? `The server answered with status ${response.status}. Try again.`,
      refusal.error?.fields,
      refusal.error?.current,
    );
  },
  onError({ request }) {
    if (request.signal.aborted) forget(request);
    return request.signal.aborted
      ? new ApiError("CANCELLED", "It was cancelled.")
      : new ApiError("UNAVAILABLE", "The server cannot be reached. Check that it is running.");
  },
});

export async function body<T>(request: Promise<{ data?: T }>): Promise<T> {
  return (await request).data as T;
}

const LARGEST_PAGE = 2000;

/** Follows a list's cursor to its end, or until `most` items are there. */
export async function everything<T>(
  page: (query: {
    cursor?: string;
    limit: number;
  }) => Promise<{ data?: { items: T[]; next: string | null } }>,
  most = Number.POSITIVE_INFINITY,
): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const found = await body(page({ cursor, limit: Math.min(LARGEST_PAGE, most - items.length) }));
    items.push(...found.items);
    cursor = found.next ?? undefined;
  } while (cursor && items.length < most);
  return items;
}

export const inProject = (project_id: string) => ({ path: { project_id } });
export const inSession = (session_id: string) => ({ path: { session_id } });
export const inRun = (run_id: string) => ({ path: { run_id } });
