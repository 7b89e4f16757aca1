import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import process from "node:process";
import { parseEnv } from "node:util";

const LOADED_BY_BUN = /^\.env(?:\.(?:development|production|test))?(?:\.local)?$/;
/** Linux keeps the environment that a process was given. */
const GIVEN = "/proc/self/environ";

/** Unless told not to, Bun loads the folder's .env, whose keys must neither pay for the evaluator nor reach an agent. */
export function forgetDotenv(): void {
  if (!process.versions.bun || process.execArgv.includes("--no-env-file")) return;
  const files = readdirSync(".", { withFileTypes: true }).filter(
    (each) => LOADED_BY_BUN.test(each.name) && !each.isDirectory(),
  );
  if (files.length === 0) return;
  if (existsSync(GIVEN)) {
    const given = new Set(
      readFileSync(GIVEN, "utf8")
        .split("\0")
        .map((each) => each.split("=")[0]),
    );
    for (const name of Object.keys(process.env)) if (!given.has(name)) delete process.env[name];
    return;
  }
  // Elsewhere `ps` shows it, though without saying where one variable ends and the next begins.
  const shown =
    spawnSync("/bin/ps", ["eww", "-o", "command=", "-p", `${process.pid}`], { encoding: "utf8" }).stdout ?? "";
  const settings = files.flatMap((file) => Object.entries(parseEnv(readFileSync(file.name, "utf8"))));
  // Bun overrides no variable, so one that the user exported keeps a value that the file would not give it.
  const loaded = settings.filter(
    ([name, value = ""]) =>
      !shown.includes(` ${name}=`) && [value, expanded(value, name)].includes(`${process.env[name]}`),
  );
  for (const [name] of loaded) delete process.env[name];
}

/** As Bun expands the value of the variable `name`, if nobody has exported that. */
function expanded(value: string, name: string): string {
  return value.replace(
    /\\\$|\$(\w+)|\$\{(\w+)(?::-([^}]*))?\}/g,
    (_, bare?: string, braced?: string, fallback = "") => {
      const used = bare ?? braced;
      return used === undefined ? "$" : ((used === name ? undefined : process.env[used]) ?? fallback);
    },
  );
}
