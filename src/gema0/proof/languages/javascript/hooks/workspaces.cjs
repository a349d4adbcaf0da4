// Preloaded into every Node process of a check. Has a workspace's tool run the tests of every package,
// although one is red, and pass on the variables through which Gema0 asks for reports.
const { existsSync, writeFileSync } = require("fs");
const path = require("path");

const [, program = "", ...all] = process.argv;
const name = path.basename(program).replace(/\.[cm]?js$/, "");
const end = all.includes("--") ? all.indexOf("--") : all.length;
const own = all.slice(0, end);
const runsTests = own.some((word) => /(^|#)test(:|$)/.test(word));
const has = (option) => own.some((word) => word.startsWith(option));
const replaceOptions = (options) => process.argv.splice(2, end, ...options);
const failureNote = (pid) => path.join(process.env.PROOF_WORKSPACES, `yarn-${pid}`);

if (name === "turbo" && runsTests) {
  const others = own.filter((word, at) => !word.startsWith("--env-mode") && own[at - 1] !== "--env-mode");
  replaceOptions([...others, "--env-mode=loose", ...(has("--continue") ? [] : ["--continue"])]);
} else if (runsTests && own[0] === "run" && /(^|[\\/])lerna([\\/]dist[\\/]cli\.js)?$/.test(program)) {
  if (!has("--bail") && !has("--no-bail")) replaceOptions([...own, "--no-bail"]);
} else if (/^yarn(pkg|-[\d.]+)?$/.test(name) && runsTests && own[0] === "workspaces" && own[1] === "run") {
  // Yarn 1 has no such option. It starts itself in each package, so there a failure is noted and not returned.
  process.env.PROOF_YARN = String(process.pid);
  process.on("exit", () => existsSync(failureNote(process.pid)) && (process.exitCode = 1));
} else if (process.env.PROOF_YARN === String(process.ppid)) {
  process.on("exit", (code) => {
    if (!code) return;
    writeFileSync(failureNote(process.ppid), "");
    process.exitCode = 0;
  });
}
