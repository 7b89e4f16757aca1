import { Batch, failingFast, type Provenance, type SeveralHooks } from "../../evaluator/batch.ts";
import { estimate } from "../../evaluator/estimate.ts";
import { requireDecidable } from "../../evaluator/grounds.ts";
import { spendingLine } from "../../evaluator/meter.ts";
import { NoCredentials } from "../../evaluator/providers/provider.ts";
import { answersOf, type ProjectAnswer, type ReviewedProject, review } from "../../history/review.ts";
import { Survey } from "../../history/survey.ts";
import { demandsOf } from "../../ledger/condition.ts";
import type { ProjectCheck } from "../../project/project-file.ts";
import { conditionsFor } from "../../project/usual-checks.ts";
import { checkCondition } from "../../settings/condition.ts";
import { preset, resolvePolicy } from "../../settings/policy.ts";
import { History, type Skipped } from "../../transcripts/history.ts";
import { count } from "../../wording/phrases.ts";
import { option, UserError } from "../../wording/user-error.ts";
import { runContest } from "./contest.ts";
import { type HookReplay, replayHooks } from "./hook-replay.ts";
import type { TuneOptions } from "./options.ts";
import { type Plan, planEpisodes } from "./plan.ts";
import { type Tuning, tallyTrials } from "./tuning.ts";

/** What `tune --json` prints. */
export interface TuneReport extends Tuning, Provenance {
  version: 1;
  /** The current folder's project first, and then the others by how much work they hold. `recommendation` is the first's. */
  projects: ProjectAnswer[];
  /** With `hook`, in place of candidates: what each would have done. */
  hooks?: HookReplay[];
  skipped: Skipped[];
}

/** For work whose task is in its first message, and which names no check. */
const TASK_WORDINGS = ["the task is done", "the task is done, and a tool's output shows each thing that it asks for"];

/** Compares conditions on the same recorded work. With no model, it only says which checks belong in the goal. */
export async function tune(
  paths: string[],
  { hook = [], ...given }: SeveralHooks<TuneOptions> = {},
): Promise<TuneReport> {
  const own = [...new Set(given.conditions?.map(checkCondition))];
  const policy = (await resolvePolicy(given.policy)) ?? preset("default");
  if (paths.includes("-"))
    throw new UserError("A history is read more than once. Save standard input to a file first.");
  const hooks = [hook].flat();
  if (hooks.length > 0) {
    if (own.length > 0) throw new UserError(`A hook has its own condition. Leave out ${option("conditions")}.`);
    const replayed = await replayHooks(paths, hooks, given);
    return {
      ...(await withoutModel(paths, { ...given, onWarning: undefined, onNotice: undefined }, policy.name)),
      ...replayed,
    };
  }
  if (given.via === "checks") return withoutModel(paths, given, policy.name);
  const options = { ...given, episodes: given.episodes ?? own.length === 0 };
  if (!options.episodes && own.length === 0) {
    throw new UserError(`There is nothing to compare. Add ${option("conditions")} for each candidate.`);
  }
  if (options.episodes && options.labels !== undefined) {
    throw new UserError(
      `Labels score whole sessions. Give ${option("conditions")} for each candidate, without ${option("episodes")}.`,
    );
  }
  const survey = await Survey.open(paths, options, options.episodes);
  const built = own.length > 0 && (options.proof || !options.episodes) ? [] : wordingsFor(survey.checks);
  const conditions = [...new Set([...own, ...built])];
  const samples = options.samples ?? 1;
  const plan = await planEpisodes(survey.sessions(), policy, conditions.length * samples, options);
  const play = (sampled: Plan, own: TuneOptions): Promise<Tuning & Provenance> => {
    const batch = new Batch(own);
    const contest = { conditions, policy, samples, concurrency: batch.concurrency };
    return batch.with((evaluator) => runContest(sampled, { ...contest, evaluator: failingFast(evaluator) }, own));
  };

  const isPaid = options.episodes && !options.dryRun && !options.evaluator && options.mode !== "replay";
  if (isPaid && options.onNotice) {
    const most = (await estimate(play, plan, { ...options, onWarning: undefined })).estimate;
    const scope = `${plan.sample.length} of ${count(plan.found, "episode")}`;
    if (most.calls > 0)
      options.onNotice(`Trying ${count(conditions.length, "candidate")} on ${scope}: at most ${spendingLine(most)}.`);
  }
  try {
    const tuning = await play(plan, options);
    // Only the project whose checks were used has had its wordings compared.
    const compared = survey.projects.find(({ recommendation }) => built.includes(`${recommendation.condition}`));
    const projects = survey.projects.map((each) =>
      each === compared ? { ...each, recommendation: tuning.recommendation } : each,
    );
    return { version: 1, ...tuning, projects, skipped: survey.history.skipped };
  } catch (error) {
    if (!(error instanceof NoCredentials) || own.length > 0 || survey.checks.length === 0) throw error;
    options.onNotice?.("No model could be reached, so wordings are not compared.");
    return withoutModel(paths, given, policy.name);
  }
}

function wordingsFor(checks: ProjectCheck[]): string[] {
  return checks.length > 0 ? conditionsFor(checks) : TASK_WORDINGS;
}

async function withoutModel(paths: string[], options: TuneOptions, policy: string): Promise<TuneReport> {
  for (const condition of options.conditions ?? []) requireDecidable(condition);
  const weighed = (options.conditions ?? [])
    .flatMap((each) => demandsOf(each).checks)
    .flatMap((check) => ("command" in check ? check.command : []));
  const history = new History(paths, { ...options, onProgress: undefined });
  const {
    sessions: _,
    found: __,
    ...reviewed
  } = await new Batch({ via: "checks" }).with(() => review(history, { ...options, weighed }));
  const { recommendation, weighed: checks } = reviewed.projects[0] as ReviewedProject;
  const tuning = { policy, samples: 1, ...tallyTrials([], []), recommendation, checks };
  return { version: 1, ...tuning, ...reviewed, projects: answersOf(reviewed), skipped: history.skipped };
}
