// The test files that need not run. It is also a filter for Jest, which takes objects before version 30.
const list = process.env.PROOF_NODE_SKIPPED;
const skipped = new Set(list ? JSON.parse(require("fs").readFileSync(list, "utf8")) : []);

module.exports = (paths) => ({
  filtered: paths.filter((test) => !skipped.has(test)).flatMap((test) => [test, { test }]),
});
module.exports.files = skipped;
