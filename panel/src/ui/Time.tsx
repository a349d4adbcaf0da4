import { createStore, useStore } from "../store";
import { ago } from "./format";

const now = createStore(Date.now());
window.setInterval(() => now.set(Date.now()), 30_000);

export function Time({ at }: { at: number }) {
  const date = new Date(at * 1000);
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {ago(useStore(now) / 1000 - at)}
    </time>
  );
}
