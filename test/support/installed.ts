// The package as a user gets it: built from a copy of this checkout, and installed outside it.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { shell } from "./repository.ts";
import { BIN, ROOT, sandbox } from "./sandbox.ts";

const UNTRACKED = new Set(["node_modules", "dist", ".git"]);

// npm needs the developer's own settings to find its registry. A git hook's variables would name their repository.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_")));
const inFolder = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd, env })).stdout;

const SOURCES = {
  async tarball(copy) {
    symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
    return join(copy, (await inFolder(copy, "npm", "pack", "--silent")).trim());
  },
  /** As on a machine that has neither Node nor npm. */
  async bun(copy) {
    const onlyBun = join(copy, "../only-bun");
    mkdirSync(onlyBun);
    symlinkSync(join(BIN, "bun"), join(onlyBun, "bun"));
    // Under `npm test`, these two tell Bun that there is a Node.
    const noNode = ["-u", "NODE", "-u", "npm_node_execpath", `PATH=${onlyBun}`];
    const bun = (...args) => inFolder(copy, "env", ...noNode, "bun", ...args);
    await bun("install");
    await bun("pm", "pack", "--filename", "goal.tgz");
    return join(copy, "goal.tgz");
  },
  async git(copy) {
    const settings = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"];
    await inFolder(copy, "git", "init");
    await inFolder(copy, "git", "add", ".");
    await inFolder(copy, "git", ...settings.flatMap((each) => ["-c", each]), "commit", "--no-verify", "-m", "Copy");
    return `git+file://${copy}`;
  },
};

function copyCheckout(folder) {
  cpSync(ROOT, folder, { recursive: true, filter: (path) => !UNTRACKED.has(basename(path)) });
}

/** Builds dist/ in a sandbox, from a copy of this checkout. */
export async function buildIn(box) {
  copyCheckout(box.cwd);
  symlinkSync(join(ROOT, "node_modules"), box.path("node_modules"));
  await shell(box, "bun replay/packaging/build.ts");
}

/** Installs with npm from a `tarball` or from `git`, or builds and installs with `bun`, and returns the node_modules that holds it. */
export async function install(source, whenDone) {
  const box = sandbox(whenDone);
  const copy = join(box.home, "copy");
  copyCheckout(copy);
  box.write("package.json", {});
  const installer =
    source === "bun"
      ? [join(BIN, "bun"), "add", "--dev"]
      : ["npm", "install", "--save-dev", "--prefer-offline", "--no-audit"];
  await inFolder(box.cwd, ...installer, await SOURCES[source](copy));
  return box.path("node_modules");
}

/** A sandbox whose project has the package, and nothing of the checkout but its runtimes. */
export function projectWith(nodeModules) {
  const box = sandbox();
  box.write("package.json", { type: "module", scripts: { test: `node -p "'12 passed'"` } });
  symlinkSync(nodeModules, box.path("node_modules"));
  box.env.PATH = `${box.path("node_modules/.bin")}:${box.env.PATH}`;
  return box;
}
