// What a project's own scripts run.

import { join } from "node:path";
import { asObject, asString, parseJson } from "../files/json.ts";
import { textIfAny } from "../files/read-text.ts";
import { type Invocation, kindOf } from "../ledger/checks.ts";
import { isWithin } from "../ledger/paths.ts";
import { stepsOfProof, tryParseProof } from "../ledger/proof.ts";
import { kindByName } from "../ledger/tasks.ts";
import type { Kind } from "../toolchains/toolchain.ts";
import { orUndefined } from "../wording/user-error.ts";

export interface CheckStep {
  command: string;
  invocation: Invocation | undefined;
  kind: Kind | undefined;
}

/** The commands that one runs in `folder`, one after another, through shell scripts and those of package.json. */
export function stepsOfCommand(command: string, folder: string): CheckStep[] {
  const scripts = scriptsIn(folder);
  const stepsOf = (line: string, open: string[]): CheckStep[] =>
    line.split("&&").flatMap((part) => {
      const [, called = ""] = /^\s*(?:(?:npm|pnpm|yarn)(?: run)?|bun run) ([\w:-]+)/.exec(part) ?? [];
      const own = [called, `post${called}`].filter(
        (name) => called && Object.hasOwn(scripts, name) && !open.includes(name),
      );
      if (own.length > 0) return own.flatMap((name) => stepsOf(asString(scripts[name]), [...open, name]));
      const [, path = ""] = /^\s*(?:(?:ba)?sh +)?([\w./-]+\.sh)\b/.exec(part) ?? [];
      const script = path && !open.includes(path) && textIfAny(join(folder, path));
      if (script) return stepsOf(script.replace(/^\s*(?:#.*)?\n|\s+$/gm, "").replaceAll("\n", " && "), [...open, path]);
      const proof = tryParseProof(part.trim());
      const invocation = proof && stepsOfProof(proof)[0]?.invocation;
      return [{ command: part.trim(), invocation, kind: invocation && kindOf(invocation) }];
    });
  return stepsOf(command, []);
}

/** The test scripts that leave out some of what the script `test` runs. */
export function partialScriptsIn(folder: string): string[] {
  const scripts = scriptsIn(folder);
  const testsOf = (name: string): CheckStep[] =>
    stepsOfCommand(`npm run ${name}`, folder).filter(({ kind }) => kind === "test");
  const all = "test" in scripts ? testsOf("test") : [];
  // Beside other folders of tests, even `src` is only a part.
  const placesOf = ({ command, invocation }: CheckStep): string[] => [
    ...(invocation?.targets ?? []),
    ...(command.match(/(?<= )(?:src|tests|spec)(?=\/? |\/?$)/g) ?? []),
  ];
  const takesIn = (own: CheckStep, wanted: CheckStep): boolean => {
    if (own.command === wanted.command) return true;
    if (own.invocation?.program !== wanted.invocation?.program || own.invocation?.isFiltered) return false;
    const [ours, theirs] = [placesOf(own), placesOf(wanted)];
    return (
      ours.length === 0 || (theirs.length > 0 && theirs.every((path) => ours.some((each) => isWithin(path, each))))
    );
  };
  return Object.keys(scripts)
    .filter((name) => all.length > 0 && kindByName({ name }) === "test")
    .filter((name) => !all.every((wanted) => testsOf(name).some((own) => takesIn(own, wanted))));
}

function scriptsIn(folder: string): Record<string, unknown> {
  return asObject(asObject(parseJson(orUndefined(() => textIfAny(join(folder, "package.json"))) ?? "")).scripts);
}
