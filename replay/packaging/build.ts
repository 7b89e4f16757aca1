// Builds dist/. `npm install` runs it.
//   goal.js, replay/  JavaScript and declarations, since Node and Deno will not run TypeScript under node_modules
//   plugin/           the Claude Code plugin, whose command line is in chunks, and is the package's on Node and Deno too
//   goal.bundle.mjs   the same chunks in one file, which needs no node_modules

import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { SHIPPED } from "../files/shipped.ts";
import { DENO_FLAGS } from "../live/hook/install.ts";
import * as library from "./library.ts";
import { buildPlugin } from "./plugin.ts";

/** As in the source, the fixtures lie two folders above. */
const CHUNKS = "dist/plugin/replay/cli";
const SCRATCH = "dist/scratch";
/** To a shell, the second line starts whichever runtime is there. To that runtime, it is a string and a comment. */
const OPENING = [
  '#!/bin/sh\n":" //',
  'command -v bun >/dev/null && exec bun --no-env-file "$0" "$@"',
  `command -v deno >/dev/null && exec deno ${DENO_FLAGS.join(" ")} "$0" "$@"`,
  'exec node "$0" "$@"',
].join("; ");

const read = (path: string): string => readFileSync(path, "utf8");
const bundle = (...args: string[]): string =>
  execFileSync("bun", ["build", "--target=node", "--minify", ...args], { encoding: "utf8", maxBuffer: 2 ** 26 });
const writeProgram = (path: string, code: string): void => writeFileSync(path, `${OPENING}\n${code}`, { mode: 0o755 });

function buildSingleFile(): void {
  const names = readdirSync(CHUNKS);
  const asCommonJs = ["--format=cjs", "--external=*", "--entry-naming=[name].mjs", `--outdir=${SCRATCH}`];
  bundle(...asCommonJs, "--define=import.meta=META", ...names.map((name) => `${CHUNKS}/${name}`));
  const chunks = names.map((name) => [
    `./${name}`,
    read(`${SCRATCH}/${name}`).replaceAll('import("./', 'importChunk("./'),
  ]);
  // A chunk is compiled only when a command needs it, so one that cannot be must fail the build.
  for (const [, source = ""] of chunks) new Function(source);
  const files = Object.values(SHIPPED).map((file) => [file, read(`fixtures/${file}`)]);
  const entry = [
    'import { openSingleFile } from "../../replay/packaging/single-file.ts";',
    `export const { ${Object.keys(library)} } = openSingleFile(TEXTS.chunks, TEXTS.files);`,
  ];
  writeFileSync(`${SCRATCH}/entry.ts`, entry.join("\n"));
  const texts = JSON.stringify({ chunks: Object.fromEntries(chunks), files: Object.fromEntries(files) });
  writeProgram("dist/goal.bundle.mjs", `const TEXTS = ${texts};\n${bundle(`${SCRATCH}/entry.ts`)}`);
  rmSync(SCRATCH, { recursive: true });
}

rmSync("dist", { recursive: true, force: true });
execFileSync("tsc", { stdio: "inherit" });
rmSync("dist/replay/packaging", { recursive: true });
for (const file of Object.values(SHIPPED)) {
  for (const folder of ["dist", "dist/plugin"]) cpSync(`fixtures/${file}`, `${folder}/fixtures/${file}`);
}

const inChunks = ["--splitting", "--entry-naming=[name].mjs", "--chunk-naming=[name]-[hash].mjs", `--outdir=${CHUNKS}`];
bundle(...inChunks, "replay/cli/main.ts", "replay/packaging/library.ts");
buildSingleFile();
// An old Node must be told so before it meets a chunk that it cannot load.
writeProgram(`${CHUNKS}/start.mjs`, bundle("replay/packaging/start.ts"));
buildPlugin("dist/plugin", "replay/cli/start.mjs");
