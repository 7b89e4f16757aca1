import { existsSync } from "node:fs";
import { LANGUAGES } from "../verify/languages.ts";
import { hasClients } from "./clients.ts";
import { INSTALLERS } from "./copies.ts";
import { hasLlama } from "./llama.ts";
import { CHROMIUM, hasShared } from "./outside.ts";
import { ROOT } from "./root.ts";

export function teardown() {
  if (!hasShared)
    console.warn("Skipped: the tests on real recordings and the public corpus, as there is no ../shared.");
  if (!hasLlama)
    console.warn("Skipped: the test on a real model, as GOAL_TS_MODEL_DIR has none. See docs/benchmarks.md.");
  if (!hasClients)
    console.warn("Skipped: the tests with Gemini CLI and Codex. Install them: npm ci --prefix test/clients");
  for (const folder of ["test/runners/old", "test/runners/new"].filter(
    (each) => !existsSync(`${ROOT}${each}/node_modules`),
  ))
    console.warn(`Skipped: the tests with other JavaScript runners. Install them: npm ci --prefix ${folder}`);
  for (const [name] of Object.entries(LANGUAGES).filter(([, { isInstalled }]) => !isInstalled))
    console.warn(`Skipped: the tests with ${name}, which is not on the PATH.`);
  for (const [name] of Object.entries(INSTALLERS).filter(([, isInstalled]) => !isInstalled))
    console.warn(`Skipped: the tests of copies with ${name}, which is not on the PATH.`);
  if (!CHROMIUM)
    console.warn("Skipped: the tests in a browser, as there is no chromium on the PATH (or set CHROMIUM).");
}
