// The real installers and build tools in a copy. None needs a registry: every package here is a local one.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { contentsOf, INSTALLERS, inWorktree, RUNNER_ENV, verified, writeMany } from "../support/copies.ts";
import { repositoryOf, SHELL_HELP, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";

async function project(files, setUp) {
  const box = await repositoryOf(sandbox(), files);
  Object.assign(box.env, RUNNER_ENV, { PIP_NO_INDEX: "1", PIP_DISABLE_PIP_VERSION_CHECK: "1", UV_OFFLINE: "1" });
  await shell(box, SHELL_HELP + setUp);
  return box;
}

/** A build backend that installs the project's src/ as editable. */
const BACKEND = `import os, zipfile
NAME = os.path.basename(os.getcwd()).replace("app", "shop")
def build_wheel(folder, *_, **__):
    wheel, info = f"{NAME}-1-py3-none-any.whl", f"{NAME}-1.dist-info"
    with zipfile.ZipFile(os.path.join(folder, wheel), "w") as archive:
        archive.writestr(f"{NAME}.pth", os.path.abspath("src") + "\\n")
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\\nName: {NAME}\\nVersion: 1\\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        archive.writestr(f"{info}/RECORD", f"{NAME}.pth,,\\n{info}/METADATA,,\\n{info}/WHEEL,,\\n{info}/RECORD,,\\n")
    return wheel
build_editable = build_wheel
`;
const pythonPackage = (folder, name) => ({
  [`${folder}pyproject.toml`]: `[project]\nname = "${name}"\nversion = "1"\n[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n`,
  [`${folder}backend.py`]: BACKEND,
  [`${folder}src/${name}.py`]: "WORKS = True\n",
});
const PYTHON = {
  ...pythonPackage("", "shop"),
  ...pythonPackage("extra/", "extra"),
  ".gitignore": ".venv\n__pycache__\n",
};
/** -E leaves it to the environment alone which code is loaded. */
const IMPORT = "-E -c 'import shop; assert shop.WORKS'";
const BREAK = "put src/shop.py 'WORKS = False'";
const activate = (box, folder) =>
  Object.assign(box.env, { VIRTUAL_ENV: box.path(folder), PATH: `${box.path(folder)}/bin:${box.env.PATH}` });

describe.skipIf(!INSTALLERS.pip)("pip", { timeout: 180_000 }, () => {
  test.each([".venv", "../elsewhere/env"])("installs in a private copy of the environment %s", async (folder) => {
    const box = await project(PYTHON, `python3 -m venv ${folder}; ${folder}/bin/pip install -qe .`);
    activate(box, folder);
    const before = contentsOf(box.path(folder));
    const result = await inWorktree(
      box,
      `pip install -qe . -e extra; python -Ec 'import extra'; ${BREAK}`,
      `python ${IMPORT}`,
    );
    expect(result).toMatchObject({ exitCode: 3, lastError: null, reason: expect.stringContaining("AssertionError") });
    await box.goal(["clear"]);
    expect(contentsOf(box.path(folder))).toEqual(before);
  });

  test("does not reach the system's Python", async () => {
    const box = await project(PYTHON, "true");
    const script = "case $(command -v python3) in */.goal.ts/*) python3 -m pip install -qe extra;; esac";
    expect((await inWorktree(box, script, "python3 -Ec 'import extra'")).outcome).toBe("achieved");
    expect((await box.exec(["python3", "-Ec", "import extra"], { cwd: box.home })).code).toBe(1);
  });

  test("run by the project's own check under verify, leaves the environment pointing at the checkout", async () => {
    const box = await project(PYTHON, "python3 -m venv .venv; echo >> src/shop.py");
    expect((await verified(box, ["--check", `.venv/bin/pip install -qe . && .venv/bin/python ${IMPORT}`])).result).toBe(
      "passed",
    );
    expect(await shell(box, "cat .venv/lib/*/site-packages/shop.pth")).toBe(`${box.cwd}/src\n`);
  });

  test.each([
    ["failed", BREAK],
    ["passed", "echo >> src/shop.py"],
  ])("in the user's own worktree, verify loads that tree and not the main checkout: %s", async (result, script) => {
    const box = await project(
      PYTHON,
      "python3 -m venv .venv; .venv/bin/pip install -qe .; git worktree add -q ../side",
    );
    activate(box, ".venv");
    await shell(box, `${SHELL_HELP}cd ../side; ${script}`);
    expect((await verified(box, ["--check", `python ${IMPORT}`], { cwd: box.path("../side") })).result).toBe(result);
  });
});

test.skipIf(!INSTALLERS.uv)("uv sync and uv add work in a worktree, on its own environment", async () => {
  const box = await project(PYTHON, "uv sync -q; git add -A; git commit -qm lock");
  activate(box, ".venv");
  const before = contentsOf(box.cwd);
  const result = await inWorktree(
    box,
    `uv sync -q; uv add -q ./extra; uv run python -Ec 'import extra'; ${BREAK}`,
    `uv run python ${IMPORT}`,
  );
  expect(result).toMatchObject({ exitCode: 3, lastError: null, reason: expect.stringContaining("AssertionError") });
  await box.goal(["clear"]);
  expect(contentsOf(box.cwd)).toEqual(before);
});

describe.each([
  ["npm", true, "npm install --offline --no-audit", "*"],
  ["pnpm", INSTALLERS.pnpm, "pnpm install --offline", "workspace:*"],
  ["bun", true, "bun install", "workspace:*"],
])("%s", (_, isInstalled, install, version) => {
  test.skipIf(!isInstalled)("loads a workspace's package from the worktree, and installs there", async () => {
    const files = {
      ".gitignore": "node_modules\n",
      "package.json": { name: "app", workspaces: ["packages/*"], dependencies: { core: version, dep: "file:dep.tgz" } },
      "pnpm-workspace.yaml": "packages: [packages/*]\n",
      "packages/core/package.json": { name: "core", version: "1.0.0" },
      "packages/core/index.js": "exports.works = true;",
      "package/package.json": { name: "dep", version: "1.0.0" },
      "package/index.js": "",
    };
    const box = await project(files, `tar czf dep.tgz package; ${install}; git add -A; git commit -qm lock`);
    const before = contentsOf(box.cwd);
    const script = `echo 1 >> node_modules/dep/index.js; rm -r node_modules; ${install}; echo 2 >> node_modules/dep/index.js; put packages/core/index.js ''`;
    const result = await inWorktree(box, script, `node -e 'assert(require("core").works)'`);
    expect(result).toMatchObject({ exitCode: 3, lastError: null, reason: expect.stringContaining("AssertionError") });
    expect(contentsOf(box.cwd)).toEqual(before);
  });
});

test("a package that Deno installs in a worktree shares no file with the checkout's", async () => {
  const files = {
    ".gitignore": "node_modules\n",
    "package.json": { dependencies: { dep: "1.0.0" } },
    "package/package.json": { name: "dep", version: "1.0.0" },
    "package/index.js": "",
  };
  const box = await project(files, "tar czf ../dep.tgz package");
  // Deno takes a tarball only from a registry.
  const registry = createServer(({ url, headers }, response) => {
    const versions = { "1.0.0": { version: "1.0.0", dist: { tarball: `http://${headers.host}/dep.tgz` } } };
    const listing = JSON.stringify({ name: "dep", versions, "dist-tags": {} });
    response.end(url === "/dep.tgz" ? readFileSync(box.path("../dep.tgz")) : listing);
  });
  await new Promise((done) => registry.listen(0, "127.0.0.1", done));
  onTestFinished(() => registry.close());
  box.env.NPM_CONFIG_REGISTRY = `http://127.0.0.1:${registry.address().port}`;
  await shell(box, "deno install --no-lock");

  const before = contentsOf(box.cwd);
  const script = "rm -r node_modules; deno install --no-lock; echo 2 >> node_modules/dep/index.js; put notes.js ''";
  expect(await inWorktree(box, script, "test -s node_modules/dep/index.js")).toMatchObject({ exitCode: 0 });
  expect(contentsOf(box.cwd)).toEqual(before);
});

describe.skipIf(!INSTALLERS.cargo)("cargo", { timeout: 180_000 }, () => {
  const CRATE = {
    ".gitignore": "Cargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub fn one() -> i32 { 1 }\n#[test]\nfn is_one() { assert_eq!(one(), 1); }\n",
  };

  test.each(["a variable", "the user's configuration"])("shares no build folder that %s names", async (how) => {
    const box = await project(CRATE, "true");
    if (how === "a variable") box.env.CARGO_TARGET_DIR = box.path("../built");
    else box.write("../.cargo/config.toml", `[build]\ntarget-dir = "${box.path("../built")}"\n`);
    await shell(box, "cargo test --offline");
    const before = contentsOf(box.path("../built"));
    const results = await Promise.all(
      ["edit src/lib.rs 's/{ 1 }/{ 2 }/'", "echo >> src/lib.rs"].map((script) =>
        inWorktree(box, script, "cargo test --offline"),
      ),
    );
    expect(results.map(({ outcome }) => outcome)).toEqual(["active", "achieved"]);
    expect(contentsOf(box.path("../built"))).toEqual(before);
  });
});

test.skipIf(!INSTALLERS.php)("an autoloader under vendor/ loads the worktree's source", async () => {
  const files = {
    ".gitignore": "vendor/\n",
    "vendor/autoload.php": "<?php require dirname(__DIR__) . '/src/Shop.php';",
    "src/Shop.php": "<?php class Shop {}",
  };
  const result = await inWorktree(
    await project(files, "true"),
    "put src/Shop.php '<?php class {'",
    "php vendor/autoload.php",
  );
  expect(result).toMatchObject({ exitCode: 3, reason: expect.stringContaining("syntax error") });
});

test("a run on the base leaves nothing in a large build folder", async () => {
  const box = await project({ ".gitignore": "out/\n", "a.sh": "true\n" }, "put a.sh false");
  writeMany(box, "out");
  const check = "mkdir -p out; [ out/a.sh -nt a.sh ] || cp a.sh out; sh out/a.sh";
  const results = [await verified(box, ["--check", check]), await verified(box, ["--check", check])];
  expect(results.map(({ result }) => result)).toEqual(["failed", "failed"]);
});
