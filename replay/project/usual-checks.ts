// Which checks a project has, going by what its sessions ran.

import { isWhole } from "../ledger/checks.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { isAbsolute } from "../ledger/paths.ts";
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

export type ChosenCheck = ProjectCheck & Omit<FoundCheck, "project"> & { isInManifest: boolean };

/** A check that is run less often than this, for each run of the commonest, is not part of the routine. */
const ROUTINE_SHARE = 0.2;
/** A goal on a check that passes less often than this would seldom end. */
const LEAST_PASS_RATE = 1 / 3;
const MAX_ALTERNATIVES = 4;

/** The whole checks of one session, each as it could be typed at the project's root. */
export function checksRunIn(session: Session, { runs }: Ledger, project = session.cwd ?? ""): FoundCheck[] {
  const lastPasses = new Map<string, FoundCheck>();
  const found = runs.flatMap(({ invocation, checks, folder, result, turn }) => {
    // A git hook's run is not one that can be asked for.
    if (!isWhole(invocation) || isAbsolute(folder) || invocation.program.startsWith("git ")) return [];
    const spelled = [invocation.launcher, invocation.program, invocation.runner?.wholeArguments]
      .filter(Boolean)
      .join(" ");
    const command = folder ? `cd ${shellWord(folder)} && ${spelled}` : spelled;
    const kinds = new Set(checks.filter((check) => check.isWhole).map((check) => check.kind));
    return [...kinds].map((kind) => {
      const [passes, failures] = [Number(result === "passed"), Number(result === "failed")];
      const check = { project, command, kind, runs: 1, passes, failures, finishes: 0 };
      if (passes) lastPasses.set(`${turn} ${kind}`, check);
      return check;
    });
  });
  for (const check of lastPasses.values()) check.finishes = 1;
  // A key cannot be written down, and what does not parse cannot be a proof.
  return totalsOf(found).filter(
    ({ command }) => secretsOf(session).mask(command) === command && tryParseProof(command),
  );
}

export class CheckTally {
  readonly #found: FoundCheck[] = [];

  add(checks: FoundCheck[]): this {
    this.#found.push(...checks);
    return this;
  }

  /** The commonest first. */
  get found(): FoundCheck[] {
    return totalsOf(this.#found);
  }

  /** The folders in which a command has run. */
  projectsOf(command: string): Set<string> {
    return new Set(this.#found.filter((each) => each.command === command).map(({ project }) => project));
  }

  /**
   * One check of each kind that the main project finishes its work with: the one that its manifests name, else one at
   * its root, else the one that most often came last. Its clones and worktrees are other folders, so a project is taken
   * to be all that share a check with the busiest.
   */
  usual(inManifests: ProjectCheck[] = []): ChosenCheck[] {
    const pooled = (checks: FoundCheck[]): FoundCheck[] => totalsOf(checks.map((each) => ({ ...each, project: "" })));
    const all = pooled(this.#found);
    const lead = all.find(({ kind }) => kind === "test") ?? all[0];
    const projects = this.projectsOf(lead?.command ?? "");
    const isInManifest = ({ command }: ProjectCheck): boolean => inManifests.some((each) => each.command === command);
    const seen = pooled(this.#found.filter((each) => projects.has(each.project) || isInManifest(each)));
    const unseen = inManifests
      .filter(({ kind, command }) => kind === "test" && !seen.some((each) => each.command === command))
      .map(
        ({ command }): FoundCheck => ({
          project: "",
          command,
          kind: "test",
          runs: 0,
          passes: 0,
          failures: 0,
          finishes: 0,
        }),
      );
    const isRoutine = ({ runs }: FoundCheck): boolean => runs >= ROUTINE_SHARE * (lead?.runs ?? 0);
    const rankOf = (check: FoundCheck): number =>
      Number(isInManifest(check) && check.runs > 0) * 4 +
      Number(!folderOf(check.command) && check.runs > 0) * 2 +
      Number(isInManifest(check));
    const ranked = [...seen, ...unseen]
      .filter(({ passes, failures }) => passes >= LEAST_PASS_RATE * (passes + failures))
      .sort((a, b) => rankOf(b) - rankOf(a) || b.finishes - a.finishes || b.runs - a.runs);
    const usual: ChosenCheck[] = [];
    for (const kind of KINDS) {
      const [first, ...others] = ranked.filter((each) => each.kind === kind);
      if (!first || (kind !== "test" && !isRoutine(first))) continue;
      // Tests that pass have been built, and one command may show several kinds.
      if (usual.some((each) => each.command === first.command || (kind === "build" && each.kind === "test"))) continue;
      const alternatives = others
        .filter(({ command, runs }) => runs > 0 && folderOf(command) === folderOf(first.command))
        .slice(0, MAX_ALTERNATIVES)
        .map(({ command }) => command);
      const { project: _, ...check } = first;
      usual.push({ ...check, isInManifest: isInManifest(first), ...(alternatives.length > 0 && { alternatives }) });
    }
    return usual;
  }
}

function folderOf(command: string): string {
  return /^cd .* && /.exec(command)?.[0] ?? "";
}

function totalsOf(checks: FoundCheck[]): FoundCheck[] {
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
export function conditionsFor(
  checks: ProjectCheck[],
): [bare: string, proved: string, constrained: string, complete: string] {
  const hasTests = checks.some(({ kind }) => kind === "test");
  const bare = `the ${hasTests ? "tests" : "checks"} pass`;
  const proved = `${exitZero(checks.map(({ command }) => command))} after the last code change`;
  const constrained = `${proved}, with no ${hasTests ? "test skipped or deleted" : "check disabled"}`;
  return [bare, proved, constrained, `${constrained}, or stop after 20 turns`];
}
