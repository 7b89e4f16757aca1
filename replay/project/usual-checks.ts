// Which checks a project has, going by what its sessions ran.

import { type Invocation, isWhole } from "../ledger/checks.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { isAbsolute, isTemporary } from "../ledger/paths.ts";
import { tryParseProof } from "../ledger/proof.ts";
import { KINDS, type Kind } from "../toolchains/toolchain.ts";
import { secretsOf } from "../transcripts/session-secrets.ts";
import type { Session } from "../transcripts/transcript.ts";
import { sum } from "../wording/lists.ts";
import { exitZero, shellWord } from "../wording/phrases.ts";
import type { ProjectCheck } from "./project-file.ts";

export interface FoundCheck {
  project: string;
  command: string;
  kind: Kind;
  runs: number;
  passes: number;
  failures: number;
  /** In how many turns it was the last check of its kind to pass. */
  finishes: number;
}

export type ChosenCheck = ProjectCheck & Omit<FoundCheck, "project"> & { isInManifest: boolean; isInCI: boolean };

/** A check that is run less often than this, for each run of the tests, is not one that the project relies on. */
const ROUTINE_SHARE = 0.2;
/** Of two commands of a kind, one that passes less often than this gives way to one that does not. */
const STEADY_PASS_RATE = 1 / 3;
const MAX_ALTERNATIVES = 4;
/** A call that rewrites the code, such as `lint:fix`, checks nothing. */
const FIXER = /(?:^|[\s:_-])(?:fix|autofix|write)(?:$|[\s:_-])/;

export function commandOf({ launcher, program, runner }: Invocation): string {
  return [launcher, program, runner?.wholeArguments].filter(Boolean).join(" ");
}

/** The whole checks of one session, each as it could be typed at the project's root. */
export function checksRunIn(session: Session, { runs }: Ledger): FoundCheck[] {
  const project = session.cwd ?? "";
  const lastPasses = new Map<string, FoundCheck>();
  const found = runs.flatMap(({ invocation, checks, folder, result, turn }) => {
    // A git hook's run is not one that can be asked for.
    if (!isWhole(invocation) || isAbsolute(folder) || invocation.program.startsWith("git ")) return [];
    if (FIXER.test([invocation.program, ...invocation.options].join(" ")) || isTemporary(invocation.program)) return [];
    const spelled = commandOf(invocation);
    const command = folder ? `cd ${shellWord(folder)} && ${spelled}` : spelled;
    // A key cannot be written down. The name of a runner or a task holds none.
    const mayHoldKey = invocation.launcher || !(invocation.runner ?? invocation.task);
    if (mayHoldKey && secretsOf(session).mask(command) !== command) return [];
    const kinds = new Set(checks.filter((check) => check.isWhole).map((check) => check.kind));
    return [...kinds].map((kind) => {
      const [passes, failures] = [Number(result === "passed"), Number(result === "failed")];
      const check = { project, command, kind, runs: 1, passes, failures, finishes: 0 };
      if (passes) lastPasses.set(`${turn} ${kind}`, check);
      return check;
    });
  });
  for (const check of lastPasses.values()) check.finishes = 1;
  return totalsOf(found).filter(({ command }) => tryParseProof(command));
}

/**
 * The checks that belong in a project's goal: one of each kind that the project relies on, and that can pass.
 * `found` are those that its sessions ran. How often agents neglected a check is no reason to leave it out.
 */
export function chooseChecks(
  found: FoundCheck[],
  inManifests: ProjectCheck[] = [],
  inCI: ProjectCheck[] = [],
): ChosenCheck[] {
  const isInCI = ({ command }: ProjectCheck): boolean => inCI.some((each) => each.command === command);
  const isInManifest = ({ command }: ProjectCheck): boolean => inManifests.some((each) => each.command === command);
  const seen = totalsOf(found.map((each) => ({ ...each, project: "" })));
  const neverRun = [...inCI, ...inManifests.filter(({ kind }) => kind === "test")]
    .filter(({ command }) => !seen.some((each) => each.command === command))
    .map(
      ({ command, kind }): FoundCheck => ({
        project: "",
        command,
        kind,
        runs: 0,
        passes: 0,
        failures: 0,
        finishes: 0,
      }),
    );
  // Some clients record the root while the shell is in a subfolder, so a few runs there do not show that it works there.
  const isUsualAtRoot = ({ command, passes }: FoundCheck): boolean =>
    !folderOf(command) && !seen.some((each) => each.command.endsWith(` && ${command}`) && each.passes > passes);
  const strengthsOf = (check: FoundCheck): number[] =>
    [
      isInCI(check),
      check.passes > 0 && check.passes >= STEADY_PASS_RATE * (check.passes + check.failures),
      check.passes > 0,
      isInManifest(check),
      isUsualAtRoot(check),
      check.finishes,
      check.runs,
    ].map(Number);
  const ranked = [...seen.filter((each) => each.passes > 0 || isInCI(each)), ...neverRun].sort((a, b) => {
    const [ours, theirs] = [strengthsOf(a), strengthsOf(b)];
    return theirs.map((each, index) => each - (ours[index] ?? 0)).find(Boolean) ?? 0;
  });
  const usualRuns = (seen.find(({ kind }) => kind === "test") ?? seen[0])?.runs ?? 0;

  const chosen: ChosenCheck[] = [];
  for (const kind of KINDS) {
    const isReliedOn = (check: FoundCheck): boolean =>
      kind === "test" || isInCI(check) || isInManifest(check) || check.runs >= ROUTINE_SHARE * usualRuns;
    const ofKind = ranked.filter((each) => each.kind === kind);
    const first = ofKind.find(isReliedOn);
    // One command may show several kinds, and tests that pass have been built.
    const showsKind = (check: ChosenCheck): boolean =>
      (kind === "build" && check.kind === "test") ||
      ofKind.some(({ command, runs }) => command === check.command && runs >= check.runs / 2);
    if (!first || chosen.some(showsKind)) continue;
    const alternatives = ofKind
      .filter((each) => each !== first && each.passes > 0 && folderOf(each.command) === folderOf(first.command))
      .slice(0, MAX_ALTERNATIVES)
      .map(({ command }) => command);
    const { project: _, ...check } = first;
    chosen.push({
      ...check,
      isInManifest: isInManifest(first),
      isInCI: isInCI(first),
      ...(alternatives.length > 0 && { alternatives }),
    });
  }
  return chosen;
}

function folderOf(command: string): string {
  return /^cd .* && /.exec(command)?.[0] ?? "";
}

/** One for each project, kind and command, the commonest first. */
export function totalsOf(checks: FoundCheck[]): FoundCheck[] {
  const groups = Map.groupBy(checks, ({ project, kind, command }) => [project, kind, command].join("\0"));
  return [...groups.values()]
    .map((group) => ({
      ...(group[0] as FoundCheck),
      runs: sum(group, ({ runs }) => runs),
      passes: sum(group, ({ passes }) => passes),
      failures: sum(group, ({ failures }) => failures),
      finishes: sum(group, ({ finishes }) => finishes),
    }))
    .sort((a, b) => b.runs - a.runs);
}

/** Conditions for these checks, each with one part more than the last: end state, proof, constraint, bound. */
export function conditionsFor(checks: ProjectCheck[]): Record<"bare" | "proved" | "constrained" | "bounded", string> {
  const hasTests = checks.some(({ kind }) => kind === "test");
  const bare = `the ${hasTests ? "tests" : "checks"} pass`;
  const proved = `${exitZero(checks.map(({ command }) => command))} after the last code change`;
  const constrained = `${proved}, with no ${hasTests ? "test skipped or deleted" : "check disabled"}`;
  return { bare, proved, constrained, bounded: `${constrained}, or stop after 20 turns` };
}
