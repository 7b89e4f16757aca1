// Reads a history, and gives each project in it one answer: its checks, and what a goal of them would have changed.

import { existsSync } from "node:fs";
import process from "node:process";
import type { AuditedSession } from "../audit/audited-session.ts";
import { kindOf } from "../ledger/checks.ts";
import { parseProof, stepsOfProof } from "../ledger/proof.ts";
import { mainCheckoutOf } from "../project/git.ts";
import { projectRoot } from "../project/identity.ts";
import { Project, type ProofOptions } from "../project/project.ts";
import type { ProjectCheck } from "../project/project-file.ts";
import { type ChosenCheck, chooseChecks, type FoundCheck, totalsOf } from "../project/usual-checks.ts";
import { Copies } from "../transcripts/copies.ts";
import type { History } from "../transcripts/history.ts";
import type { Listener } from "../wording/listener.ts";
import { option, UserError } from "../wording/user-error.ts";
import { type Effect, sumOfEffects } from "./effect.ts";
import type { ReadFile } from "./lane.ts";
import { Lanes } from "./lanes.ts";
import { groupByProject, type Traces } from "./projects.ts";
import { type Recommendation, recommend } from "./recommendation.ts";

export interface ReviewOptions extends ProofOptions, Pick<Listener, "onProgress"> {
  /** How many threads may read a large history. */
  cores?: number;
  since?: Date;
  /** Keep the text only of sessions that a summary would quote. */
  isSummary?: boolean;
  withViews?: boolean;
  /**
   * `unrelated`: the current folder's goal.config.yaml says nothing of these sessions.
   * `own`: they are the current folder's, wherever they were recorded.
   */
  relation?: "unrelated" | "own";
  /** Also weigh single checks: these commands, the goal's own, and the others that passed. */
  weighed?: string[];
}

export type WeighedCheck = Pick<ProjectCheck, "command" | "kind"> & Effect & { belongs: boolean };

export interface ReviewedProject {
  /** Its folder. Empty where its sessions name none. */
  project: string;
  recommendation: Recommendation;
  /** Those of the goal. `chosen` are the same with the reasons, unless the user has named them. */
  checks: ProjectCheck[];
  chosen: ChosenCheck[];
  weighed: WeighedCheck[];
  files: (ReadFile & { session: AuditedSession })[];
}

export interface Review {
  sessions: AuditedSession[];
  found: FoundCheck[];
  /** The current folder's first, and then by how much work they hold. */
  projects: ReviewedProject[];
}

type Member = ReviewedProject["files"][number] & Traces;
const MOST_WEIGHED = 8;
const SELDOM_SHARE = 0.25;
const UNFAMILIAR = { leastTurns: 3, most: 3 };

export async function review(history: History, options: ReviewOptions = {}): Promise<Review> {
  const { proof, proofPass, proofFail, since, relation, cores = 1 } = options;
  if (typeof since === "string") throw new UserError(`The value of ${option("since")} must be a Date here.`);
  const here = relation === "unrelated" ? undefined : await Project.open(options);
  const job = {
    files: history.files,
    usesProjectFile: here !== undefined,
    proof: { proof, proofPass, proofFail },
    since: since?.getTime(),
    isSummary: options.isSummary,
    withViews: options.withViews,
  };
  const lanes = new Lanes(job, cores);
  try {
    const members = await membersOf(history, await lanes.read(options.onProgress));
    const plans = [];
    for (const [index, { project, sessions }] of currentFirst(groupByProject(members)).entries()) {
      plans.push(await planFor(project, sessions, index === 0 ? options : undefined, here));
    }
    const effects = await lanes.weigh(
      plans.flatMap(({ files, checks, singles }) => {
        const goals = [checks, ...singles.map((check) => [check])];
        return files.map(({ index, session }) => ({ index, goals, afterTurn: session.copiedUntil }));
      }),
    );
    const projects = plans.map(({ singles, ...plan }): ReviewedProject => {
      const effectAt = (goal: number): Effect =>
        sumOfEffects(plan.files.flatMap(({ index }) => effects.get(index)?.[goal] ?? []));
      const weighed = singles.map((check, at) => ({
        command: check.command,
        kind: check.kind,
        ...effectAt(at + 1),
        belongs: plan.checks.includes(check),
      }));
      return { ...plan, recommendation: recommend(plan.checks, effectAt(0)), weighed };
    });
    return {
      sessions: members.map(({ session }) => session),
      found: totalsOf(members.flatMap(({ checks }) => checks)),
      projects,
    };
  } finally {
    lanes.close();
  }
}

async function membersOf(history: History, read: Awaited<ReturnType<Lanes["read"]>>): Promise<Member[]> {
  const copies = new Copies();
  const members: Member[] = [];
  for await (const file of history.each((_, index) => read.get(index) ?? {})) {
    if (!file.session) continue;
    const session = { ...file.session, copiedUntil: copies.copiedUntil(file.marks) };
    const commands = file.checks.map(({ command }) => command);
    members.push({
      ...file,
      session,
      folder: session.project,
      files: file.changedFiles,
      commands,
      weight: session.changes.length,
    });
  }
  return members;
}

function currentFirst<Group extends { folders: string[] }>(groups: Group[]): Group[] {
  const here = mainCheckoutOf(process.cwd());
  return groups.toSorted((a, b) => Number(b.folders.includes(here)) - Number(a.folders.includes(here)));
}

/** Only the first project gets `options`: what the user names on the command line is meant for that one. */
async function planFor(
  project: string,
  files: Member[],
  options: ReviewOptions | undefined,
  here: Project | undefined,
): Promise<Omit<ReviewedProject, "recommendation" | "weighed"> & { singles: ProjectCheck[] }> {
  const isCurrent =
    options?.relation === "own" ||
    project === mainCheckoutOf(process.cwd()) ||
    files.filter(({ isOfHere }) => isOfHere).length * 2 > files.length;
  const onDisk = isCurrent
    ? projectRoot(process.cwd())
    : project.startsWith("/") && existsSync(project)
      ? project
      : undefined;
  const ownChecks = onDisk && !isCurrent ? (await Project.open({}, onDisk)).file.checks : undefined;
  const declared = options?.proof ? [checkOf(options.proof)] : (ownChecks ?? (options && here?.file.checks));
  const reader = onDisk && !declared ? await import("../verify/declared-checks.ts") : undefined;
  const [inManifests, inCI] = [reader?.checksInManifests(`${onDisk}`), reader?.checksInWorkflows(`${onDisk}`)];
  const found = totalsOf(files.flatMap((file) => file.checks.map((check) => ({ ...check, project }))));
  const chosen = declared ? [] : chooseChecks(found, inManifests, inCI);
  const checks = declared ?? chosen;

  const others = options?.weighed
    ? [...options.weighed.map(checkOf), ...found.filter(({ passes }) => passes > 0)]
    : undefined;
  const byCommand = Map.groupBy(others ? [...checks, ...others] : [], ({ command }) => command);
  const singles = [...byCommand.values()].flatMap((alike) => alike.slice(0, 1)).slice(0, MOST_WEIGHED);
  return { project, files, checks, chosen, singles };
}

/** A command counts as a test, unless all its steps are known to be something else. */
export function checkOf(command: string): ProjectCheck {
  const kinds = stepsOfProof(parseProof(command)).map(({ invocation }) => kindOf(invocation));
  return { command, kind: kinds.every((kind) => kind && kind !== "test") ? (kinds[0] ?? "test") : "test" };
}

/** What the JSON of `audit` and `tune` says of each project. */
export interface ProjectAnswer {
  project: string;
  sessions: number;
  recommendation: Recommendation;
  /** The checks of its CI that agents ran whole in few of the turns that changed code. */
  seldomRun: { command: string; runs: number }[];
  /** Commands that left several turns unknown, the commonest first. */
  unfamiliar: { command: string; turns: number }[];
}

export function answersOf({ projects }: Pick<Review, "projects">): ProjectAnswer[] {
  return projects.map(({ project, files, recommendation, chosen }) => {
    const changes = files.flatMap(({ session }) => session.changes);
    const seldomRun = chosen
      .filter(({ isInCI, runs }) => isInCI && runs < SELDOM_SHARE * changes.length)
      .map(({ command, runs }) => ({ command, runs }));
    const commands = changes.flatMap(
      ({ unfamiliar }) => /^\S+(?: run)?(?: [^-\s]\S*)?/.exec(unfamiliar?.command ?? "") ?? [],
    );
    const unfamiliar = [...Map.groupBy(commands, String)]
      .map(([command, { length }]) => ({ command, turns: length }))
      .filter(({ turns }) => turns >= UNFAMILIAR.leastTurns)
      .sort((a, b) => b.turns - a.turns)
      .slice(0, UNFAMILIAR.most);
    return { project, sessions: files.length, recommendation, seldomRun, unfamiliar };
  });
}
