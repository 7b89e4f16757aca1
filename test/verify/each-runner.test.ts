// `verify` from end to end, once with each real runner. The matrices are among the slow tests.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { NAMES, PROJECTS } from "../ledger/runs/projects.ts";
import { SAMPLES } from "../ledger/runs/samples.ts";
import { RUNNER_ENV, verified } from "../support/copies.ts";
import { repositoryOf } from "../support/repository.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { LANGUAGES } from "./languages.ts";

const PACKAGES = `${ROOT}test/runners/new/node_modules`;
const IS_INSTALLED = {
  ...Object.fromEntries(["jest", "mocha", "playwright"].map((runner) => [runner, existsSync(PACKAGES)])),
  pytest: LANGUAGES.pytest.isInstalled,
  go: LANGUAGES["go test"].isInstalled,
  cargo: LANGUAGES["cargo test"].isInstalled,
  maven: LANGUAGES.Maven.isInstalled,
};

test.for(Object.keys(NAMES))("%s names the test that the work has broken", async (runner, { skip }) => {
  skip(IS_INSTALLED[runner] === false);
  const project = PROJECTS[runner];
  const [command, files, broken] = project
    ? [project.command, project.files, project.endings.fail.files]
    : SAMPLES[runner];
  const box = await repositoryOf(sandbox(), { ".gitignore": "target\nCargo.lock\ntest-results\n", ...files });
  Object.assign(box.env, RUNNER_ENV, { PATH: `${PACKAGES}/.bin:${box.env.PATH}`, NODE_PATH: PACKAGES });
  for (const [path, text] of Object.entries(broken)) box.write(path, text);
  const check = command.replace("npx ", "").replace("pytest", "python3 -m pytest");
  expect(await verified(box, ["--check", check])).toMatchObject({
    result: "failed",
    tests: { by: "names", before: { passed: NAMES[runner].length, failed: 0 }, broken: [NAMES[runner][0]] },
  });
});
