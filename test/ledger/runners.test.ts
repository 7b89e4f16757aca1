import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { transcriptOfSteps } from "../../replay/cases/steps.ts";
import { ledgerOf } from "../../replay/ledger/keeper.ts";
import { RUNNERS } from "../../replay/toolchains/table.ts";
import { WRITTEN } from "./runs/samples.ts";

const recorded = ["runs", "samples"]
  .flatMap((name) => JSON.parse(readFileSync(join(import.meta.dirname, `runs/${name}.json`), "utf8")))
  .filter(({ ending }) => ending === "pass" || ending === "fail")
  .map(({ command, exitCode, chunks }) => ({
    command: command.split("&& ").at(-1),
    exitCode,
    output: chunks.map(({ text }) => text).join(""),
  }));
const written = Object.values(WRITTEN).flatMap(([command, ...outputs]) =>
  outputs.map((output, exitCode) => ({ command, exitCode, output })),
);

function runOf(run, output, exit) {
  return ledgerOf(transcriptOfSteps([{ user: "Go." }, { run, output, exit }, { agent: "Done." }])).runs[0];
}

/** These have no line that says so. */
const UNTOLD = { passed: ["cmake"], failed: ["cmake", "flake8", "shellcheck", "swift build"] };

test.each(RUNNERS.map(({ name }) => name))("%s is read by its status, and by its words behind a pipe", (name) => {
  const seen = new Set();
  for (const { command, output, exitCode } of [...recorded, ...written]) {
    const run = runOf(command, output, exitCode);
    if (run?.invocation.runner?.name !== name) continue;
    const truth = exitCode === 0 ? "passed" : "failed";
    const piped = runOf(`${command} 2>&1 | tail -500`, output, 0);
    expect([run.result, piped.result], output).toEqual([truth, UNTOLD[truth].includes(name) ? "unknown" : truth]);
    seen.add(truth);
  }
  expect([...seen].sort()).toEqual(["failed", "passed"]);
});
