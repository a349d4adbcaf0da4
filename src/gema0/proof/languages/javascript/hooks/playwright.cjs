// A reporter for Playwright that writes one line for each test.
const { appendFileSync } = require("fs");

const report = process.env.PROOF_PLAYWRIGHT_REPORT;
const described = (error) => String(error.message ?? error.value ?? "");

function write(file, names, outcome, message) {
  appendFileSync(report, `${JSON.stringify({ file, names, outcome, message })}\n`);
}

module.exports = class {
  printsToStdio() {
    return false;
  }

  onBegin(_, suite) {
    this.suite = suite;
  }

  // An error outside any test, as when a file cannot be loaded. Its own place may be in the product.
  onError(error) {
    const [file] = `${error.stack}\n(${error.location?.file}`.match(/(?<=[ (]|file:\/\/)(\/|[A-Z]:\\)[^:\n]*\.(spec|test)\.[cm]?[jt]sx?/) ?? [];
    if (file) write(file, [], "failed", described(error));
  }

  onEnd() {
    for (const test of this.suite?.allTests() ?? []) {
      let file = test.parent;
      while (file.parent?.parent?.parent) file = file.parent;
      // A test that is marked to fail shows nothing when it does.
      const passes = test.expectedStatus === "passed" && test.outcome() !== "skipped";
      const outcome = test.outcome() === "unexpected" ? "failed" : passes ? "passed" : "skipped";
      const errors = outcome === "failed" ? test.results.at(-1).errors : [];
      // The first titles are those of the root, the project and the file.
      write(file.location.file, test.titlePath().slice(3), outcome, errors.map(described).join("\n"));
    }
  }
};
