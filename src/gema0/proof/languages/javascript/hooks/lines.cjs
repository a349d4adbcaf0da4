// Preloaded into every Node process of a check. Records which lines of the changed files run.
const fs = require("fs");
const path = require("path");
const { SourceMap } = require("module");
const { fileURLToPath } = require("url");
const { isMainThread, threadId } = require("worker_threads");

// Tests may replace the originals.
const { appendFileSync, readFileSync, readdirSync } = fs;
const folder = process.env.PROOF_NODE_LINES;
const nodesOwn = process.env.NODE_V8_COVERAGE;
const report = (row) =>
  appendFileSync(path.join(folder, `${process.pid}-${threadId}.jsonl`), `${JSON.stringify(row)}\n`);

function pathOf(url) {
  return url.startsWith("file:") ? fileURLToPath(url) : url.replace(/\?.*/, "");
}

/** The lines of the file on disk whose first word ran, or null if the script cannot be mapped to it. */
function linesRun(script, source, original) {
  const ran = new Uint8Array(source.length + 1);
  for (const { ranges } of script.functions) {
    for (const { count, startOffset, endOffset } of ranges) ran.fill(count ? 1 : 0, startOffset, endOffset);
  }
  const inline = [...source.matchAll(/^\/\/# sourceMappingURL=data:.*base64,([\w+/=]+)/gm)].pop();
  const map = inline && new SourceMap(JSON.parse(Buffer.from(inline[1], "base64").toString()));
  let offset = map ? 0 : source.indexOf(original);
  // Node's own type stripping keeps every position.
  if (offset < 0 && !source.includes("//# sourceURL=")) return null;
  offset = Math.max(offset, 0);
  const first = new Map();
  for (const [row, text] of source.slice(offset).split("\n").entries()) {
    for (const { index } of text.startsWith("//#") ? [] : text.matchAll(/\w+/g)) {
      const entry = map ? map.findEntry(row, index) : { generatedLine: row, originalLine: row, originalColumn: index };
      const known = first.get(entry.originalLine);
      if (entry.generatedLine === row && (!known || entry.originalColumn < known.column)) {
        first.set(entry.originalLine, { column: entry.originalColumn, ran: ran[offset + index] });
      }
    }
    offset += text.length + 1;
  }
  return [...first].filter(([, word]) => word.ran).map(([line]) => line + 1);
}

/** Taking the counters resets them, so under c8 they are taken in a way that c8 also sees. */
function takeFromNode() {
  require("v8").takeCoverage();
  const own = readdirSync(nodesOwn).filter((name) => name.startsWith(`coverage-${process.pid}-`));
  return own.flatMap((name) => JSON.parse(readFileSync(path.join(nodesOwn, name), "utf8")).result);
}

function start() {
  const { Session } = require("inspector");
  const { root, files } = JSON.parse(readFileSync(path.join(folder, "request.json"), "utf8"));
  const session = new Session();
  const { post } = Session.prototype;
  const ask = (method, parameters) => {
    let answer;
    post.call(session, method, parameters, (_, result) => (answer = result));
    return answer;
  };
  const sourceOf = ({ scriptId, functions }, original) => {
    // The debugger is slow to start, and a script as long as its file has not been transformed.
    if (functions[0].ranges[0].endOffset === original.length) return original;
    ask("Debugger.enable");
    return ask("Debugger.getScriptSource", { scriptId }).scriptSource;
  };
  // A process that never finishes leaves a gap. Loaders' threads never do, and run no tests.
  const owed = isMainThread || process.env.VITEST ? 1 : 0;
  let isWhole = true;
  let isFinished = false;
  Session.prototype.post = function (method, ...rest) {
    if (method === "Profiler.takePreciseCoverage") isWhole = false;
    return post.call(this, method, ...rest);
  };
  const finish = () => {
    if (isFinished) return;
    isFinished = true;
    try {
      const scripts = nodesOwn ? takeFromNode() : ask("Profiler.takePreciseCoverage").result;
      const changed = scripts.filter(({ url }) => pathOf(url) in files);
      for (const script of changed) {
        const file = pathOf(script.url);
        const original = readFileSync(file, "utf8").replace(/^\uFEFF/, "");
        const lines = linesRun(script, sourceOf(script, original), original);
        if (lines) report({ file, lines });
        else isWhole = false;
      }
      ask("Debugger.disable");
      const active = scripts.some(({ url }) => pathOf(url).startsWith(root) && !url.includes("node_modules"));
      report({ active, gaps: (isWhole ? 0 : 1) - owed });
    } catch {}
  };
  report({ gaps: owed });
  session.connect();
  if (!nodesOwn) {
    ask("Profiler.enable");
    ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  }
  process.on("exit", finish);
  // Vitest ends its workers with a signal.
  if (isMainThread && process.send && /tinypool|vitest/.test(process.argv[1])) {
    process.once("SIGTERM", () => {
      finish();
      process.kill(process.pid, "SIGTERM");
    });
  }
}

// These only start the processes that run the tests.
const isLauncher =
  /^(npm|npx|pnpm|yarn)\b/.test(path.basename(process.argv[1] ?? "")) ||
  (process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT);

if (folder && !isLauncher) {
  try {
    start();
  } catch {} // A Node without an inspector is not measured.
}
