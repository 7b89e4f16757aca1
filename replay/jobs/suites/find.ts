// Which suites a command means.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { shippedPath } from "../../files/shipped.ts";
import { isCache, isDependencies, isLeftover } from "../../toolchains/files.ts";
import { isFolder } from "../../transcripts/history.ts";
import { errorCode, UserError } from "../../wording/user-error.ts";

const SUITE_NAME = /\.suite\.(?:ya?ml|json)$/i;
const STARTER = "starter";

/** With no path, those in this folder and below it. There is no fallback: a run of nothing must not pass. */
export function suitePaths(given: string[]): string[] {
  return (given.length > 0 ? given : ["."]).flatMap((path) => {
    if (path === STARTER && !existsSync(path)) return [shippedPath("suite")];
    const found = isFolder(path) ? suitesUnder(path) : [path];
    if (found.length > 0) return found;
    throw new UserError(
      `${path}: there is no *.suite.yaml or *.suite.json in this folder or below it. Make one with "goal.ts draft", or try "goal.ts test ${STARTER}".`,
    );
  });
}

export function suitesUnder(folder: string): string[] {
  const isPassedOver = (name: string): boolean =>
    name === ".git" || [isDependencies, isCache, isLeftover].some((isIt) => isIt(`${name}/`));
  try {
    return readdirSync(folder, { withFileTypes: true })
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((child) => {
        const path = join(folder, child.name);
        if (!child.isDirectory()) return SUITE_NAME.test(child.name) ? [path] : [];
        // Another repository, or a worktree, has suites of its own.
        return isPassedOver(child.name) || existsSync(join(path, ".git")) ? [] : suitesUnder(path);
      });
  } catch (error) {
    if (errorCode(error) === "EACCES") return [];
    throw error;
  }
}
