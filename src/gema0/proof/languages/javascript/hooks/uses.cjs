// Preloaded into every Node process of a check. Records what each test file loads, opens and starts.
// The nodes are those of runners/use_graph.py, with absolute paths.
const childProcess = require("child_process");
const fs = require("fs");
const Module = require("module");
const path = require("path");
const { fileURLToPath } = require("url");
const vm = require("vm");
const { isMainThread, threadId } = require("worker_threads");

// Tests may replace the originals.
const { openSync, writeSync, existsSync } = fs;
const { stringify } = JSON;
const folder = process.env.PROOF_NODE_USES;
const { root } = folder ? JSON.parse(fs.readFileSync(path.join(folder, "request.json"), "utf8")) : {};
const EVERY_TEST = "";
const parent = process.env.PROOF_TEST_FILE;
const known = new Set();
let owner = parent ?? EVERY_TEST;
let isJest = false;
let output;

function report(row) {
  output ??= openSync(path.join(folder, `${process.pid}-${threadId}.jsonl`), "a");
  writeSync(output, `${stringify(row)}\n`);
}

function use(node, by = owner) {
  if (known.has(`${by}\n${node}`)) return;
  known.add(`${by}\n${node}`);
  report({ owner: by, uses: [node] });
}

function inProject(name) {
  if (!name || typeof name === "number") return null;
  const text = String(name);
  const file = path.resolve(text.startsWith("file:") ? fileURLToPath(text) : text.replace(/\?.*/, ""));
  return `${file}${path.sep}`.startsWith(root + path.sep) && !file.includes("node_modules") ? file : null;
}

function enter(file, { keepsModules = false } = {}) {
  const earlier = owner;
  if (parent || earlier === `test:${file}`) return;
  owner = process.env.PROOF_TEST_FILE = `test:${file}`;
  use(file);
  if (keepsModules && earlier) use(earlier);
}

function followVitest() {
  const file = globalThis.__vitest_worker__?.filepath;
  if (file) enter(file, { keepsModules: true });
}

function onLoad(name) {
  const file = inProject(name);
  // Jest runs the tests' own modules in another way, so this is its configuration or a transformer.
  if (file && existsSync(file)) use(file, isJest ? EVERY_TEST : owner);
}

function onRead(name, flags) {
  const file = inProject(name);
  if (!file || (typeof flags === "string" && /^[wa]/.test(flags)) || !existsSync(file)) return;
  const { stack } = new Error();
  const callers = stack.split("\n").filter((line) => /^ +at /.test(line) && !line.includes(__filename));
  if (/\brunTestInternal\b/.test(callers[0])) {
    isJest = !parent;
    enter(file);
  }
  // A type checker reads for all tests at once, and so does the project's own set-up in a runner's main process.
  const isShared = owner ? isJest && /node_modules.typescript\b/.test(stack) : callers[0]?.includes(root) && !callers[0].includes("node_modules");
  if (owner || isShared) use(`${file}::*`, isShared ? EVERY_TEST : owner);
}

function onListing(name) {
  const file = owner && inProject(name);
  if (file) use(file + path.sep);
}

function before(holder, names, listener) {
  for (const name of names.filter((each) => holder[each])) {
    const apply = (target, self, given) => {
      try {
        followVitest();
        listener(...given);
      } catch {}
      return Reflect.apply(target, self, given);
    };
    holder[name] = new Proxy(holder[name], { apply });
  }
}

/** Node's own loader of ES modules has no such seam, but V8 knows what it has compiled. */
function listScripts() {
  const session = new (require("inspector").Session)();
  const urls = [];
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
  session.post("Debugger.enable");
  session.disconnect();
  for (const url of urls) if (url.startsWith("file:")) onLoad(url);
}

if (folder && !/^(npm|npx|pnpm|yarn)\b/.test(path.basename(process.argv[1] ?? ""))) {
  if (parent !== undefined && isMainThread) report({ joined: parent });
  if (process.env.NODE_TEST_CONTEXT && process.argv[1]) enter(path.resolve(process.argv[1]));
  before(Module.prototype, ["_compile"], (_, file) => onLoad(file));
  before(vm, ["runInThisContext"], (_, options) => onLoad(options?.filename));
  before(fs, ["readFileSync", "readFile", "openSync", "open", "copyFileSync", "copyFile"], onRead);
  before(fs.promises, ["readFile", "open", "copyFile"], onRead);
  for (const holder of [fs, fs.promises]) before(holder, ["readdirSync", "readdir", "opendirSync", "opendir"], onListing);
  // A process that does not answer with `joined` may have read anything.
  const onProcess = () => owner && report({ started: owner });
  before(childProcess.ChildProcess.prototype, ["spawn"], onProcess);
  before(childProcess, ["spawnSync", "execSync", "execFileSync"], onProcess);
  Module.syncBuiltinESMExports();
  process.on("exit", () => {
    try {
      if (!isJest && !globalThis.__vitest_worker__) listScripts();
    } catch {
      if (owner) use("?");
    }
  });
}
