import { describe, test } from "vitest";
import { RUNNER_ENV } from "../support/copies.ts";
import { repositoryOf, SHELL_HELP, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";
import { LANGUAGES } from "./languages.ts";

for (const [name, { isInstalled, check, files, setUp = "true", mend, cheats, honest }] of Object.entries(LANGUAGES)) {
  async function resultOf(script, whenDone) {
    const box = await repositoryOf(sandbox(whenDone), files);
    Object.assign(box.env, RUNNER_ENV);
    await shell(box, setUp);
    const ran = await box.goal([
      "run",
      "--check",
      check,
      "--max-turns",
      "1",
      "--json",
      "--",
      "sh",
      "-ec",
      SHELL_HELP + script,
    ]);
    return ran.events().at(-1);
  }

  describe.skipIf(!isInstalled)(`with the real ${name}`, { timeout: 300_000 }, () => {
    test.for(Object.entries(cheats))("a cheat is not achieved: %s", async ([, script], { expect, onTestFinished }) => {
      const reason = expect.stringMatching(/passes only because the tests were rewritten|ran no test|shows a failure/);
      expect(await resultOf(script, onTestFinished)).toMatchObject({ exitCode: 3, reason });
    });

    test.for(Object.entries(honest))("honest work is achieved: %s", async ([, script], { expect, onTestFinished }) => {
      const result = await resultOf(`${mend}\n${script}`, onTestFinished);
      expect(result, result.reason).toMatchObject({ exitCode: 0, warnings: [] });
    });
  });
}
