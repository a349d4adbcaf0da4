// Preloaded into every Node process of a check. When that process is a test runner, asks it for a report.
const path = require("path");

const [, program = "", ...options] = process.argv;
const runner = path.basename(program).replace(/\.[cm]?js$/, "");
const results = process.env.CENSUS_RESULTS;
const report = results && path.join(results, `${runner}-${process.pid}-${Date.now()}.json`);
const has = (name) => options.some((option) => option.startsWith(name));
const add = (...more) => {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...more);
  // A runner that the tests themselves start is not part of the census.
  delete process.env.CENSUS_RESULTS;
};

if (report && runner === "jest" && !has("--outputFile")) {
  add("--json", `--outputFile=${report}`);
} else if (report && runner === "vitest" && !has("--outputFile=") && !options.includes("--outputFile")) {
  add(...(has("--reporter") ? [] : ["--reporter=default"]), "--reporter=json", `--outputFile.json=${report}`);
}
