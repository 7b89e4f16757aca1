// Has JavaScript's runners name each test, and leaves the user's command and reporters alone.

import { join } from "node:path";
import { denoTestResults } from "./deno-test.ts";
import { nodeTestResults } from "./node-test.ts";
import type { TestReporting, TestResult } from "./test-results.ts";

/**
 * Node loads this ahead of every program that the check starts. In a runner it listens for the results, and takes itself
 * out of the environment, so that the tests see theirs as it was. Whatever goes wrong in it only costs the names.
 */
const PRELOAD = String.raw`
const fs = require("node:fs"), path = require("node:path"), Module = require("node:module");
const resultsFile = (ending) => path.join(__dirname, "results", Date.now() + "-" + process.pid + ending);
const quietly = (work) => { try { return work(); } catch {} };
const results = [];
const save = (list, target) => quietly(() => fs.writeFileSync(target, JSON.stringify(list)));
const target = resultsFile(".json");
const add = (file, titles, status) => results.push({ name: file + "::" + titles.filter(Boolean).join(" > "), status });
const addUnloaded = (file) => results.push({ name: file + "::", status: "failed", isGroup: true });

const RUNNERS = {
  vitest(root) {
    const STATUSES = { pass: "passed", fail: "failed" };
    const visit = (file, task, titles) => {
      if (!task.tasks) return add(file, titles, STATUSES[task.result?.state] ?? "skipped");
      for (const each of task.tasks) visit(file, each, [...titles, each.name]);
    };
    const chunk = ["dist/chunks", "dist/vendor", "dist"]
      .flatMap((folder) => (quietly(() => fs.readdirSync(path.join(root, folder))) ?? []).map((name) => path.join(root, folder, name)))
      .find((file) => /(?:cli-api|node)[^/]*\.js$/.test(file) && /^(?:var Vitest = class|class Vitest) /m.test(fs.readFileSync(file, "utf8")));
    import(require("node:url").pathToFileURL(chunk)).then((exported) => {
      const { prototype } = Object.values(exported).find((each) => each?.name === "Vitest");
      const { close } = prototype;
      prototype.close = function (...args) {
        quietly(() => {
          results.length = 0;
          const files = this.state.getFiles().sort((a, b) => String(a.projectName).localeCompare(b.projectName));
          for (const file of files) {
            if (file.result?.state === "fail") addUnloaded(file.filepath);
            visit(file.filepath, file, []);
          }
          save(results, target);
        });
        return close.apply(this, args);
      };
    }).catch(() => {});
  },
  jest() {
    const load = Module._load;
    Module._load = function (request, ...rest) {
      const exported = load.call(this, request, ...rest);
      if (request !== "@jest/core") return exported;
      const runCLI = async (...args) => {
        const outcome = await exported.runCLI(...args);
        quietly(() => {
          for (const { testFilePath, testExecError, testResults } of outcome.results.testResults) {
            if (testExecError) addUnloaded(testFilePath);
            for (const { ancestorTitles, title, status } of testResults) {
              add(testFilePath, [...ancestorTitles, title], /^(?:passed|failed)$/.test(status) ? status : "skipped");
            }
          }
          save(results, target);
        });
        return outcome;
      };
      return Object.create(exported, { runCLI: { value: runCLI, enumerable: true } });
    };
  },
  mocha() {
    const STATUSES = { pass: "passed", fail: "failed", pending: "skipped" };
    const { prototype } = require("node:events");
    const { emit } = prototype;
    let runner;
    prototype.emit = function (event, test) {
      if (event === "start" && "suite" in this && "failures" in this) runner ??= this;
      if (this === runner && STATUSES[event]) quietly(() => add(test.file ?? test.parent.file, test.titlePath(), STATUSES[event]));
      if (this === runner && event === "end") save(results, target);
      return emit.apply(this, arguments);
    };
  },
  playwright() {
    process.env.PW_TEST_REPORTER ??= __filename;
  },
};

/** Playwright loads this same file as a reporter. */
module.exports = class {
  printsToStdio() { return false; }
  onBegin(_config, suite) { this.suite = suite; }
  onEnd() {
    quietly(() => {
      for (const test of this.suite.allTests()) {
        const [, project, , ...titles] = test.titlePath();
        add(test.location.file, [project, ...titles], { skipped: "skipped", unexpected: "failed" }[test.outcome()] ?? "passed");
      }
      save(results, target);
    });
  }
};

quietly(() => {
  const main = quietly(() => fs.realpathSync(process.argv[1])) ?? "";
  const [, root, name] = /^(.*\/node_modules\/(?:@(?=playwright\/))?(vitest|jest|mocha|playwright|react-scripts)(?:-cli|\/test)?)\/(?!node_modules)/.exec(main) ?? [];
  // These two may start the real runner as another process.
  const isLauncher = /\/(?:mocha\/bin\/mocha|react-scripts\/bin\/)/.test(main);
  if (name) (RUNNERS[name] ?? RUNNERS.jest)(root);
  const leave = () => {
    process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(/ ?--require "[^"]*\/goal-ts-results\.cjs"/, "");
    if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
  };
  if (isLauncher) setImmediate(() => quietly(leave)).unref();
  else if (name || process.env.NODE_TEST_CONTEXT) leave();
  // Each package's script gets a report of its own from Bun, also where turbo has dropped the variable.
  else if (fs.existsSync(path.join(__dirname, "uses-bun"))) {
    const others = (process.env.BUN_OPTIONS ?? "").replace(/ ?--reporter=junit --reporter-outfile=\S+/, "");
    process.env.BUN_OPTIONS = (others + " --reporter=junit --reporter-outfile=" + resultsFile(".xml")).trim();
  }
});
`;

export const JAVASCRIPT_REPORTING: TestReporting = {
  files: { "goal-ts-results.cjs": PRELOAD },
  variables({ folder, env, mentions, write }) {
    // Under Node's permission model, a program may not read the file.
    const preload = mentions(/--(?:experimental-)?permission\b/)
      ? ""
      : `--require "${join(folder, "goal-ts-results.cjs")}"`;
    const variables = { NODE_OPTIONS: `${env.NODE_OPTIONS ?? ""} ${preload}`.trim() };
    // Bun writes one report only, and the project's own comes first.
    if (!mentions(/\bbun (?:--\S+ )*test\b/) || mentions(/junit/) || /\s/.test(folder)) return variables;
    write("uses-bun", "");
    const report = `--reporter=junit --reporter-outfile=${join(folder, "results/bun.xml")}`;
    return { ...variables, BUN_OPTIONS: `${env.BUN_OPTIONS ?? ""} ${report}`.trim() };
  },
  resultsIn: (lines, isFile) => [...nodeTestResults(lines, isFile), ...denoTestResults(lines), ...unloadedByBun(lines)],
};

/** Bun's report may show a file that did not load as one with no test. It prints the error right below the file's name. */
function unloadedByBun(lines: string[]): TestResult[] {
  return lines.flatMap((line, index) => {
    const heading = line === "# Unhandled error between tests" ? lines[index - 2] : undefined;
    const [, file] = /^(?:::group::)?(.+\.[cm]?[jt]sx?):$/.exec(heading ?? "") ?? [];
    return file ? [{ name: `${file}::`, status: "failed", isGroup: true }] : [];
  });
}
