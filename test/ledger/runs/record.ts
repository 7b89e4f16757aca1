// `bun test/ledger/runs/record.ts NAME` runs the real test runners, and writes NAME.json. It needs npm, python3, go,
// cargo and mvn, and their registries.
//   runs     what they print, for each way of ending
//   samples  the same for more runners, whose programs must be on the PATH
//   traces   all that they leave when verify asks them for each test's result
import { execSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { traceCheck } from "../../../replay/verify/trace.ts";
import { BIN } from "../../support/root.ts";
import { PROJECTS } from "./projects.ts";
import { SAMPLES } from "./samples.ts";

const tools = mkdtempSync(join(tmpdir(), "goal-runners-"));
const folder = join(tools, "shop");
const env = {
  ...process.env,
  PATH: [join(tools, "node_modules/.bin"), join(tools, "python/bin"), BIN, process.env.PATH].join(":"),
};
const install = (command) => execSync(command, { cwd: tools, env, stdio: "ignore" });
install("npm init --yes && npm install jest mocha c8 vitest @vitest/coverage-v8 @playwright/test eslint vite");
install("python3 -m venv python && python/bin/pip install pytest pytest-cov tox ruff flake8 mypy");

/** Returns the paths of the files. */
function writeProject(files) {
  rmSync(folder, { recursive: true, force: true });
  const present = Object.entries(files).filter(([, text]) => text !== null);
  for (const [name, text] of present) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return present.map(([name]) => name);
}

async function trace(command, files, interruptAfter = 600) {
  const site = { root: folder, isCopy: false, paths: writeProject(files), scratch: join(tools, "scratch") };
  const left = await traceCheck({ command, folder: "" }, site, { env, timeoutMs: interruptAfter * 1000 });
  const cleaned = (_, value) => (typeof value === "string" ? withoutMachine(value) : value);
  return { paths: site.paths, ...JSON.parse(JSON.stringify(left, cleaned)) };
}

/** `chunks` keeps the order of the two streams. */
function run(command, files, interruptAfter) {
  writeProject(files);
  const child = spawn("sh", ["-c", command.includes("&&") ? command : `exec ${command}`], {
    cwd: folder,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const chunks = [];
  for (const stream of [1, 2]) {
    child.stdio[stream].setEncoding("utf8").on("data", (text) => {
      if (chunks.at(-1)?.stream === stream) chunks.at(-1).text += text;
      else chunks.push({ stream, text });
    });
  }
  const signalAfter = (signal, seconds) => setTimeout(() => process.kill(-child.pid, signal), seconds * 1000);
  const timers = interruptAfter
    ? [signalAfter("SIGINT", interruptAfter), signalAfter("SIGKILL", interruptAfter + 3)]
    : [];
  return new Promise((done) => {
    child.on("close", (code, signal) => {
      timers.forEach(clearTimeout);
      for (const chunk of chunks) chunk.text = withoutMachine(chunk.text);
      done({ exitCode: code ?? (signal === "SIGINT" ? 130 : 137), chunks });
    });
  });
}

function withoutMachine(text) {
  return text
    .replace(/<properties>.*?<\/properties>| hostname="[^"]*"/gs, "")
    .replaceAll(tools, "/srv")
    .replaceAll(homedir(), "~")
    .replaceAll(dirname(BIN), "/srv/node_modules");
}

const name = process.argv[2] ?? "runs";
const samples = Object.entries(SAMPLES).map(([runner, [command, files, broken]]) => [
  runner,
  { command, files, endings: { pass: {}, fail: { files: broken } } },
]);
const projects = {
  runs: Object.entries(PROJECTS),
  samples,
  traces: [...Object.entries(PROJECTS), ...samples.filter(([runner]) => ["deno test", "playwright"].includes(runner))],
};
const record = name === "traces" ? trace : run;
const runs = [];
for (const [runner, project] of projects[name]) {
  // The first run may download things.
  await run(project.command, project.files);
  for (const [ending, { command = project.command, files, interruptAfter, isEmpty }] of Object.entries(
    project.endings,
  )) {
    // What a script runs is read from the project, which a trace does not hold.
    if (name === "traces" && ending.includes("script")) continue;
    const result = await record(command, { ...project.files, ...files }, interruptAfter);
    console.log(`${runner} ${ending}: exit ${result.exitCode}`);
    runs.push({ runner, ending, command, isEmpty, ...result });
  }
}
writeFileSync(
  join(import.meta.dirname, `${name}.json`),
  `[\n${runs.map((each) => JSON.stringify(each)).join(",\n")}\n]\n`,
);
rmSync(tools, { recursive: true });
