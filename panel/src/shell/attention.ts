/** Tells a person who is looking elsewhere that something waits for them, or is done. */
import { useEffect } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, body, inRun } from "../api/client";
import { useRuns } from "../api/queries";
import { type StreamEvent, useEvents } from "../api/stream";
import { isStop } from "../runs/remedies";
import { keptStore } from "../store";
import { useTasks } from "../tasks/TaskRow";
import { firstLine } from "../ui/format";
import { waiting } from "../ui/Page";
import { toast } from "../ui/toasts";

const MOST_COUNTED = 100;

export const notifies = keptStore("localStorage", "notifies", false);

export async function setNotifying(isOn: boolean): Promise<void> {
  if (isOn && !("Notification" in window && (await Notification.requestPermission()) === "granted"))
    return toast("The browser blocks notifications here. Allow them for this site, over HTTPS.", "bad");
  notifies.set(isOn);
  toast(isOn ? "You will be notified when a run needs you or is done." : "Notifications are off.");
}

export function useAttention(): void {
  const runs = useRuns({ phase: "blocked" }, MOST_COUNTED).data?.length ?? 0;
  const tasks = useTasks({ status: "blocked" }, MOST_COUNTED).data?.length ?? 0;
  useEffect(() => {
    const count = runs + tasks;
    waiting.set(count >= MOST_COUNTED ? "99+" : count ? `${count}` : "");
  }, [runs, tasks]);
  useEvents((event) => {
    if (notifies.get() && !document.hasFocus()) notify(event).catch(() => undefined); // It is only a courtesy.
  });
}

async function notify({ kind, run_id, data }: StreamEvent): Promise<void> {
  if (kind === "run.state" && run_id && data.is_new && !data.action) {
    const run = await body(api.GET("/api/v2/runs/{run_id}", { params: inRun(run_id) }));
    if (!isStop(run.cause) && !run.action) show(run.standing.title, run, `/runs/${run.id}`);
  } else if (kind === "task.changed" && (data.status === "blocked" || data.status === "done")) {
    const path = { task_id: `${data.id}` };
    const task = await body(api.GET("/api/v2/tasks/{task_id}", { params: { path } }));
    show(`A task is ${data.status}`, task, `/projects/${task.project_id}/tasks`);
  }
}

function show(title: string, { id, goal }: { id: string; goal: string }, address: string): void {
  // With a tag, several tabs show it once.
  new Notification(title, { body: firstLine(goal), tag: id }).onclick = () => {
    window.focus();
    navigate(address);
  };
}
