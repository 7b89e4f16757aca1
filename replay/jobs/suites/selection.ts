// Which of a suite's cases are run, and the memory of those that were wrong last time.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Suite } from "../../cases/suite.ts";
import { digestOf } from "../../files/digest.ts";
import { asObject, parseJson } from "../../files/json.ts";
import { readText } from "../../files/read-text.ts";
import { writeText } from "../../files/write-text.ts";
import { Store } from "../../project/store.ts";
import { option, UserError } from "../../wording/user-error.ts";
import type { SuiteResult } from "./run-suite.ts";
import { isRight } from "./score.ts";

export interface Selection {
  /** Run only the cases with these names, or else with these words in their names or as their kind. */
  cases?: string[];
  /** Run only the cases that were wrong when the command line last ran them. */
  failed?: boolean;
}

export function isPartial({ cases = [], failed }: Selection): boolean {
  return cases.length > 0 || failed === true;
}

export function select(suites: Suite[], { cases: wanted = [], failed }: Selection): Suite[] {
  const all = suites.flatMap(({ cases }) => cases);
  const chosen = new Set(
    wanted.flatMap((words) => {
      const exact = all.filter(({ name }) => name === words);
      const loose = all.filter(({ name, kind }) => kind === words || name.toLowerCase().includes(words.toLowerCase()));
      if (loose.length > 0) return exact.length > 0 ? exact : loose;
      throw new UserError(`No case has "${words}" in its name or as its kind. Check the spelling.`);
    }),
  );
  const selected = suites.map((suite) => {
    const wrong = failed ? lastWrong(suite.path) : undefined;
    const cases = suite.cases.filter(
      (each) => (wanted.length === 0 || chosen.has(each)) && (wrong?.has(each.name) ?? true),
    );
    return { ...suite, cases };
  });
  if (selected.some(({ cases }) => cases.length > 0)) return selected.filter(({ cases }) => cases.length > 0);
  throw new UserError(`No case is known to have failed here. Leave out ${option("failed")} to run them all.`);
}

/** A convenience, so a home that cannot be written to, as in CI, costs nothing but that. */
export function rememberWrong({ path, cases }: SuiteResult): void {
  const deno = (globalThis as { Deno?: DenoPermissions }).Deno;
  if (deno && deno.permissions.querySync({ name: "write" }).state !== "granted") return;
  try {
    const wrong = lastWrong(path);
    const wasEmpty = wrong.size === 0;
    for (const each of cases) {
      if (isRight(each)) wrong.delete(each.name);
      else if (each.status !== "skipped") wrong.add(each.name);
    }
    if (wasEmpty && wrong.size === 0) return;
    new Store(".").create();
    writeText(memoryOf(path), JSON.stringify({ version: 1, wrong: [...wrong] }));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
}

interface DenoPermissions {
  permissions: { querySync(permission: { name: string }): { state: string } };
}

function memoryOf(suite: string): string {
  return join(new Store(".").folder, `${digestOf(resolve(suite))}.failed`);
}

function lastWrong(suite: string): Set<unknown> {
  const path = memoryOf(suite);
  return new Set([existsSync(path) ? (asObject(parseJson(readText(path))).wrong ?? []) : []].flat());
}
