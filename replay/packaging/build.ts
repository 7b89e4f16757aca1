// Builds dist/: JavaScript and declarations, since Node and Deno will not run TypeScript under node_modules,
// and one bundled file that needs no node_modules at all, and the Claude Code plugin. `npm install` runs it.

import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { SHIPPED } from "../files/shipped.ts";
import { DENO_FLAGS } from "../live/hook/install.ts";
import { buildPlugin } from "./plugin.ts";

const BUNDLE = "dist/goal.bundle.mjs";
/** To a shell, the second line starts whichever runtime is there. To that runtime, it is a string and a comment. */
const OPENING = [
  '#!/bin/sh\n":" //',
  'command -v bun >/dev/null && exec bun --no-env-file "$0" "$@"',
  `command -v deno >/dev/null && exec deno ${DENO_FLAGS.join(" ")} "$0" "$@"`,
  'exec node "$0" "$@"',
].join("; ");

rmSync("dist", { recursive: true, force: true });
execFileSync("tsc", { stdio: "inherit" });
rmSync("dist/replay/packaging", { recursive: true });
for (const file of Object.values(SHIPPED)) cpSync(`fixtures/${file}`, `dist/fixtures/${file}`);

const embedded = Object.fromEntries(
  Object.values(SHIPPED).map((file) => [file, readFileSync(`fixtures/${file}`, "utf8")]),
);
const code = execFileSync("bun", ["build", "replay/packaging/bundle.ts", "--target=node", "--minify"], {
  encoding: "utf8",
  maxBuffer: 2 ** 26,
});
// The files are too long for --define, which is an argument.
writeFileSync(BUNDLE, `${OPENING}\nconst EMBEDDED_FILES = ${JSON.stringify(embedded)};\n${code}`, { mode: 0o755 });
buildPlugin("dist/plugin", BUNDLE);
