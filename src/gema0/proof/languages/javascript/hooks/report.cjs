// Preloaded into every Node process of a check. When that process is a test runner, asks it for a report.
const path = require("path");

const [, program = "", ...options] = process.argv;
const name = path.basename(program).replace(/\.[cm]?js$/, "");
// Create React App and its relatives pass their options on to Jest. Once ejected, it is scripts/test.js.
const wrapsJest =
  (/^(react-scripts|craco|react-app-rewired|rescripts)$/.test(name) && options.includes("test")) ||
  (/scripts.test\.js$/.test(program) && require("fs").readFileSync(program, "utf8").includes("jest.run("));
const runner = wrapsJest ? "jest" : name;
const results = process.env.PROOF_RESULTS;
const report = results && path.join(results, `${runner}-${process.pid}-${Date.now()}.json`);
const has = (name) => options.some((option) => option.startsWith(name));
const only = (process.env.PROOF_NODE_FILES || "").split("\n").filter(Boolean);
const skipped = require("./skipped.cjs").files;
const add = (...more) => {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...more);
  // A runner that the tests themselves start is not reported.
  delete process.env.PROOF_RESULTS;
  delete process.env.PROOF_NODE_FILES;
  delete process.env.PROOF_NODE_SKIPPED;
};

// Tests in Jest's own process see its arguments, and those of a command-line library parse them.
// Jest has read ours by the time that its script has loaded.
const restore = (argv) => (process.mainModule?.loaded ? (process.argv = argv) : setTimeout(restore, 1, argv).unref());

const isLinter =
  /^(eslint|oxlint|oxfmt|(bin-)?prettier|biome|dprint|stylelint)$/.test(name) ||
  /node_modules.(xo|standard)\b/.test(program) ||
  (/^(vue-)?ts(c|go)$/.test(name) && has("--noEmit"));

if (report && isLinter && process.env.PROOF_TESTS_ONLY) {
  // In `lint && test`, its complaint about old code or a rewritten test would keep the tests from running.
  process.exit(0);
} else if (report && runner === "jest") {
  // Watch mode never ends, and is the default of Create React App.
  process.argv = process.argv.filter((option) => !/^--watch(All)?(=true)?$/.test(option));
  if (wrapsJest) process.env.CI = process.env.CI || "true";
  else restore([...process.argv]);
  const pattern = only.map((file) => file.replace(/[^\w/]/g, ".")).join("|");
  const filter = skipped.size && !has("--filter") ? [`--filter=${require.resolve("./skipped.cjs")}`] : [];
  const selection = pattern || filter.length ? ["--passWithNoTests", ...(pattern ? [pattern] : filter)] : [];
  const { PROOF_COMPILED: compiled } = process.env;
  const cache = compiled && !has("--cacheDirectory") ? [`--cacheDirectory=${path.join(compiled, "jest")}`] : [];
  add(...cache, ...(has("--outputFile") ? [] : ["--json", ...selection, `--outputFile=${report}`]));
} else if (report && runner === "vitest" && !has("--outputFile=") && !options.includes("--outputFile")) {
  const reporters = [...(has("--reporter") ? [] : ["--reporter=default"]), "--reporter=json"];
  const mayBeEmpty = (only.length || skipped.size) && !has("--passWithNoTests") ? ["--passWithNoTests"] : [];
  const excluded = [...skipped].map((file) => path.relative(".", file)).filter((file) => /^\w[\w./-]*$/.test(file));
  add(...reporters, ...mayBeEmpty, ...excluded.map((file) => `--exclude=${file}`), `--outputFile.json=${report}`, ...only);
} else if ((only.length || skipped.size) && process.env.NODE_TEST_CONTEXT) {
  // `node --test` starts one process for each file.
  delete process.env.PROOF_NODE_FILES;
  delete process.env.PROOF_NODE_SKIPPED;
  const file = path.resolve(program);
  if (skipped.has(file) || (only.length && !only.includes(file))) process.exit(0);
}
