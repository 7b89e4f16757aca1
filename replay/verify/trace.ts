// Runs a check so that its runners name each test, and collects all that they leave. It reads none of it.

import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import picomatch from "picomatch";
import { textIfAny } from "../files/read-text.ts";
import { writeText } from "../files/write-text.ts";
import { type Check, type CheckRun, type Running, runCheck } from "../project/check.ts";
import { filesUnder, statsOf } from "../project/disk.ts";
import { askProgram } from "../toolchains/ask-program.ts";
import type { Variables } from "../toolchains/environment.ts";
import { isDependencies, isManifest, isSettings } from "../toolchains/files.ts";
import { TOOLCHAINS } from "../toolchains/table.ts";
import type { ReportingSite, TestReporting } from "../toolchains/test-results.ts";
import type { Toolchain } from "../toolchains/toolchain.ts";
import { orUndefined } from "../wording/user-error.ts";

export interface TestSite {
  root: string;
  /** It is not the user's own checkout, so a server that is already running serves other code. */
  isCopy: boolean;
  /** The project's files. */
  paths: string[];
  /** The project's `report`, as a glob from the root. */
  report?: string;
  /** A folder for the results that we ask for. */
  scratch: string;
}

export interface Trace extends CheckRun {
  /** The JUnit XML files that the run wrote in the project. */
  reports: string[];
  /** The lists of results that we asked its runners for, each as JSON or JUnit XML. */
  lists: string[];
}

interface Means {
  toolchains: Toolchain[];
  reportings: TestReporting[];
  servers: NonNullable<Toolchain["sharedServer"]>[];
}

/** How the results are asked for at a site, which goes by the languages that it has. */
export function meansAt({ isCopy, paths, report }: TestSite): Means {
  const has = (pattern: RegExp): boolean => paths.some((path) => pattern.test(path));
  const toolchains = TOOLCHAINS.filter(({ source }) => has(source));
  const servers = isCopy ? toolchains.flatMap(({ sharedServer }) => sharedServer ?? []) : [];
  return {
    toolchains,
    reportings: report ? [] : toolchains.flatMap(({ reporting }) => reporting ?? []),
    servers: servers.filter(({ settings }) => has(settings)),
  };
}

export async function traceCheck(check: Check, site: TestSite, running: Running): Promise<Trace> {
  const { root, paths, report } = site;
  const { toolchains, reportings, servers } = meansAt(site);
  const env = { ...process.env, ...running.env };
  for (const { checkVariables } of toolchains) Object.assign(env, checkVariables);
  for (const { variables } of servers) Object.assign(env, variables);
  const listsFolder = askForLists(reportings, check, site, env);
  const globs = report ? [report] : toolchains.flatMap((toolchain) => reportGlobsOf(toolchain, paths));
  const earlier = reportsIn(root, globs);

  const run = await runCheck(check, root, { ...running, env });

  const doEarlierHold = toolchains.some(({ reporting }) => reporting?.reportsHold?.test(run.output));
  const written = [...reportsIn(root, globs)].filter(([path, time]) => doEarlierHold || earlier.get(path) !== time);
  const listNames = readdirSync(listsFolder).sort();
  return {
    ...run,
    reports: written.map(([path]) => textIfAny(join(root, path)) ?? ""),
    lists: listNames.map((name) => textIfAny(join(listsFolder, name)) ?? ""),
  };
}

/** It adds its variables to `env`, and returns the folder in which the runners will leave their lists. */
function askForLists(
  reportings: TestReporting[],
  { command }: Check,
  { root, paths, scratch }: TestSite,
  env: Variables,
): string {
  // No tool that measures coverage counts a file in a folder of this name.
  const folder = join(scratch, "node_modules/goal-ts-results");
  const listsFolder = join(folder, "results");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(listsFolder, { recursive: true });
  const settings = paths.filter((path) => isManifest(path) || isSettings(path));
  const texts = [command, ...settings.map((path) => orUndefined(() => textIfAny(join(root, path))) ?? "")];
  const site: ReportingSite = {
    folder,
    env,
    ask: (argv) => askProgram(argv, { root, env }),
    mentions: (pattern) => texts.some((text) => pattern.test(text)),
    write: (name, text) => writeText(join(folder, name), text),
  };
  for (const { files = {}, variables } of reportings) {
    for (const [name, text] of Object.entries(files)) site.write(name, text);
    Object.assign(env, variables?.(site));
  }
  return listsFolder;
}

function reportGlobsOf({ manifests, reporting }: Toolchain, paths: string[]): string[] {
  const { reports = [] } = reporting ?? {};
  const folders = reports.length > 0 ? paths.filter((path) => manifests?.test(path)).map(dirname) : [];
  return folders.flatMap((folder) => reports.map((glob) => join(folder, glob)));
}

/** Each file that matches, with the time of its last change. */
function reportsIn(root: string, globs: string[]): Map<string, number | undefined> {
  const paths = globs.flatMap((glob) => {
    const { base, isGlob } = picomatch.scan(glob);
    const isMatch = picomatch(glob, { dot: true });
    const files = isGlob ? filesUnder(root, base && `${base}/`, Infinity, isDependencies) : [glob];
    return (files ?? []).filter((path) => isMatch(path));
  });
  return new Map(paths.map((path) => [path, statsOf(join(root, path))?.ctimeMs]));
}
