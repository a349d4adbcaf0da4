import { useEffect, useEffectEvent } from "react";
import { createStore } from "../store";
import { refresh } from "./cache";
import { api, body, isSignedIn, type Schemas } from "./client";

export type StreamEvent = Schemas["StreamEvent"];

/** For each kind of event, or each family of kinds, the queries that it outdates. */
const OUTDATES: Record<string, string[]> = {
  access: ["me", "projects", "sessions", "messages", "runs", "tasks", "digest", "spending"],
  agent: ["agents", "keys", "audit"],
  auto_push: ["rules"],
  autonomy: ["autonomy", "audit"],
  bus: ["buses", "tasks"],
  file: ["files"],
  "file.moved": ["files", "repos", "projects", "runs", "plan", "digest"],
  key: ["keys", "audit"],
  log: ["log"],
  member: ["members", "projects", "sessions"],
  note: ["notes"],
  plan: ["plan", "digest"],
  project: ["projects", "sessions", "files"],
  push: ["queue"],
  queue: ["queue"],
  repo: ["repos", "files"],
  "repo.moved": ["repos", "projects", "runs", "plan", "digest"],
  "repo.progress": [],
  run: ["runs", "plan", "digest"],
  "run.accepted": ["runs", "plan", "files", "digest"],
  "run.changed": ["runs", "plan", "files", "digest"],
  "run.notice": [],
  "run.message": ["runs"],
  "run.output": [],
  "run.report": [],
  "run.tool": [],
  "run.usage": [],
  session: ["sessions"],
  "session.delta": [],
  "session.message": ["messages", "files"],
  "session.retracted": ["messages"],
  "session.replied": ["sessions", "messages", "files"],
  task: ["tasks"],
  todo: ["todos"],
  token: ["tokens", "audit"],
  user: ["users", "me", "audit"],
  windows: ["windows"],
};
const BACKLOG = 200;
const LONGEST_WAIT_MS = 4000;

export const connection = createStore<"starting" | "live" | "lost">("starting");
const listeners = new Set<(event: StreamEvent) => void>();

/** The last events that the caller may see, oldest first. */
export async function latestEvents(last: number, project_id?: string): Promise<StreamEvent[]> {
  return (await body(api.GET("/api/v2/events/history", { params: { query: { last, project_id } } }))).items;
}

export const projectBacklog = (projectId?: string) => latestEvents(BACKLOG, projectId);

/**
 * Follows the server's events until the returned function is called, and goes on from its cursor after a cut.
 * It is a WebSocket because a browser allows a host only six event streams, across all its tabs.
 */
export function connect(): () => void {
  let cursor: number | undefined;
  let socket: WebSocket | undefined;
  let failures = 0;
  let isEnded = false;

  const retry = () => {
    if (isEnded || !isSignedIn.get()) return;
    connection.set("lost");
    window.setTimeout(open, Math.min(LONGEST_WAIT_MS, 250 * 2 ** failures++));
  };

  async function open() {
    try {
      // This also finds out whether the login still holds, which a refused socket would not tell.
      const [newest] = await latestEvents(1);
      // A database that was restored from a backup has gone back in its ids.
      cursor = Math.min(cursor ?? Number.POSITIVE_INFINITY, newest?.id ?? 0);
    } catch {
      return retry();
    }
    if (isEnded) return;
    socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws?cursor=${cursor}`);
    socket.onclose = retry;
    socket.onopen = () => {
      if (failures) refresh();
      failures = 0;
      connection.set("live");
    };
    socket.onmessage = (message) => {
      const event: StreamEvent = JSON.parse(message.data);
      cursor = event.id;
      for (const key of OUTDATES[event.kind] ?? OUTDATES[event.kind.split(".")[0] ?? ""] ?? [])
        refresh([key]);
      for (const listener of listeners) listener(event);
    };
  }

  void open();
  return () => {
    isEnded = true;
    socket?.close();
    connection.set("starting");
  };
}

export function listen(listener: (event: StreamEvent) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useEvents(listener: (event: StreamEvent) => void): void {
  const hear = useEffectEvent(listener);
  useEffect(() => listen(hear), []);
}
