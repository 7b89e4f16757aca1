// Builds dist/: JavaScript and declarations, since Node and Deno will not run TypeScript under node_modules,
// and one bundled file that needs no node_modules at all. `npm install` runs it.

import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { SHIPPED } from "../files/shipped.ts";

const BUNDLE = "dist/goal.bundle.mjs";

rmSync("dist", { recursive: true, force: true });
execFileSync("tsc", { stdio: "inherit" });
rmSync("dist/replay/packaging", { recursive: true });
for (const file of Object.values(SHIPPED)) cpSync(`fixtures/${file}`, `dist/fixtures/${file}`);

const embedded = Object.fromEntries(
  Object.values(SHIPPED).map((file) => [file, readFileSync(`fixtures/${file}`, "utf8")]),
);
execFileSync("bun", ["build", "replay/cli/main.ts", `--outfile=${BUNDLE}`, "--target=node", "--minify-whitespace"], {
  stdio: ["ignore", "ignore", "inherit"],
});
// Too long for --define, which is an argument.
writeFileSync(BUNDLE, `const EMBEDDED_FILES = ${JSON.stringify(embedded)};\n${readFileSync(BUNDLE, "utf8")}`);
