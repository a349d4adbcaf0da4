// Preloaded into every Node process of a check. When that process is Mocha, writes one line for each test.
const { appendFileSync, existsSync, realpathSync } = require("fs");
const path = require("path");

const report = process.env.PROOF_MOCHA_REPORT;
// Before version 15, nyc starts each program through a script of its own.
const program = process.argv.slice(1).find((part) => !/^-|\.node-spawn-wrap-/.test(part)) ?? "";
const { stringify } = JSON; // Tests may replace it.

function write(file, names, outcome, message) {
  appendFileSync(report, `${stringify({ file, names, outcome, message })}\n`);
}

const described = (error) => String(error?.stack ?? error ?? "");

function record(files, runnable, outcome, error) {
  if (runnable.type === "test" && runnable.file) {
    return write(runnable.file, runnable.titlePath(), outcome, described(error));
  }
  // A hook that fails keeps tests from running, so it stands for its file. A root hook stands for all of them.
  for (const file of runnable.file ? [runnable.file] : files) {
    write(file, [], outcome, `${runnable.title}: ${described(error)}`);
  }
}

function listenTo({ prototype }) {
  const { run, loadFilesAsync } = prototype;
  let unloaded = 0;
  // Otherwise one red test, or one file that cannot be loaded, hides every other test.
  prototype.bail = function () {
    this.options.bail = false;
    return this;
  };
  prototype.loadFilesAsync = async function (...given) {
    const { files } = this;
    prototype.loadFilesAsync = loadFilesAsync;
    for (const file of files) {
      this.files = [file];
      await loadFilesAsync.apply(this, given).catch((error) => {
        unloaded += 1;
        console.error(error);
        write(file, [], "failed", described(error));
      });
    }
    this.files = files;
  };
  prototype.run = function (done) {
    // A Mocha that the tests themselves start is not reported.
    prototype.run = run;
    delete process.env.PROOF_MOCHA_REPORT;
    return run
      .call(this, (failures) => done(failures + unloaded))
      .on("pass", (test) => record(this.files, test, "passed"))
      .on("pending", (test) => record(this.files, test, "skipped"))
      .on("fail", (runnable, error) => record(this.files, runnable, "failed", error));
  };
}

if (report && /mocha/.test(program) && existsSync(program)) {
  const [, root] = realpathSync(program).match(/^(.*[\\/]mocha)[\\/](bin[\\/]_?mocha|lib[\\/]cli[\\/]cli)(\.js)?$/) ?? [];
  const library = root && ["mocha.cjs", "mocha.js"].map((name) => path.join(root, "lib", name)).find(existsSync);
  const Mocha = library && require(library);
  // Before version 4, a test does not know the titles of its suites.
  if (Mocha?.Test?.prototype.titlePath) listenTo(Mocha);
}
