// Sets a run up so that its runners leave each test's result in a folder of ours.

import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { asObjects, asString, parseJson } from "../files/json.ts";
import { textIfAny } from "../files/read-text.ts";
import { writeText } from "../files/write-text.ts";
import type { Check } from "../project/check.ts";
import { orUndefined } from "../project/disk.ts";
import { askProgram } from "../toolchains/ask-program.ts";
import type { Variables } from "../toolchains/environment.ts";
import { isManifest, isSettings } from "../toolchains/files.ts";
import type { ReportingSite, TestReporting, TestResult, TestStatus } from "../toolchains/test-results.ts";
import { resultsInJunit } from "./junit.ts";

/** It adds its variables to `env`. The function that it returns reads the results, once the run is over. */
export function askForResults(
  reportings: TestReporting[],
  { command }: Check,
  { root, paths, scratch }: { root: string; paths: string[]; scratch: string },
  env: Variables,
): () => TestResult[] {
  // No tool that measures coverage counts a file in a folder of this name.
  const folder = join(scratch, "node_modules/goal-ts-results");
  const results = join(folder, "results");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(results, { recursive: true });
  const settings = paths.filter((path) => isManifest(path) || isSettings(path));
  const texts = [command, ...settings.map((path) => orUndefined(() => textIfAny(join(root, path))) ?? "")];
  const site: ReportingSite = {
    folder,
    env,
    ask: (argv) => askProgram(argv, { root, env }),
    mentions: (pattern) => texts.some((text) => pattern.test(text)),
    write: (name, text) => writeText(join(folder, name), text),
  };
  for (const { files = {}, variables } of reportings) {
    for (const [name, text] of Object.entries(files)) site.write(name, text);
    Object.assign(env, variables?.(site));
  }
  return () =>
    readdirSync(results)
      .sort()
      .flatMap((name) =>
        (name.endsWith(".xml") ? resultsInJunit : resultsInJson)(textIfAny(join(results, name)) ?? ""),
      );
}

function resultsInJson(text: string): TestResult[] {
  return asObjects(parseJson(text)).map(({ name, status, isGroup }) => ({
    name: asString(name),
    status: status as TestStatus,
    ...(isGroup === true && { isGroup }),
  }));
}
