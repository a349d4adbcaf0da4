// A reporter for `node --test` that writes one line for each test.
import { appendFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

export default async function* record(events) {
  const open = [];
  const stderr = new Map();
  for await (const { type, data } of events) {
    if (type === "test:start") open.splice(data.nesting, Infinity, data.name);
    if (type === "test:stderr") stderr.set(data.file, (stderr.get(data.file) ?? "") + data.message);
    if ((type !== "test:pass" && type !== "test:fail") || !data.file) continue;
    const file = data.file.startsWith("file:") ? fileURLToPath(data.file) : data.file;
    const failed = type === "test:fail";
    const isFile = resolve(data.name) === file;
    const error = data.details?.error;
    // A file that ends without running a test "passes", which shows nothing.
    if ((isFile && !failed) || data.details?.type === "suite") continue;
    const row = {
      file,
      names: isFile ? [] : [...open.slice(0, data.nesting), data.name],
      outcome: data.skip || data.todo ? "skipped" : failed ? "failed" : "passed",
      seconds: (data.details?.duration_ms ?? 0) / 1000,
      message: (isFile && stderr.get(data.file)) || String(error?.cause ?? error ?? ""),
    };
    appendFileSync(process.env.PROOF_NODE_REPORT, JSON.stringify(row) + "\n");
  }
}
