import { Batch, failingFast, type Provenance, type SeveralHooks } from "../../evaluator/batch.ts";
import { estimate } from "../../evaluator/estimate.ts";
import { requireDecidable } from "../../evaluator/grounds.ts";
import { stopAnswerFor } from "../../evaluator/hooks/hook-record.ts";
import { Meter, spendingLine } from "../../evaluator/meter.ts";
import { NoCredentials } from "../../evaluator/providers/provider.ts";
import type { Judged } from "../../history/hook-answers.ts";
import { answersOf, type ProjectAnswer, type Review, type ReviewedProject, review } from "../../history/review.ts";
import { Survey } from "../../history/survey.ts";
import { demandsOf } from "../../ledger/condition.ts";
import type { ProjectCheck } from "../../project/project-file.ts";
import { conditionsFor } from "../../project/usual-checks.ts";
import { checkCondition } from "../../settings/condition.ts";
import { preset, resolvePolicy } from "../../settings/policy.ts";
import { History, requireFiles, type Skipped } from "../../transcripts/history.ts";
import { sum } from "../../wording/lists.ts";
import { count } from "../../wording/phrases.ts";
import { option, UserError } from "../../wording/user-error.ts";
import { type Compared, comparisonOf } from "./comparison.ts";
import { runContest } from "./contest.ts";
import type { TuneOptions } from "./options.ts";
import { type Plan, planEpisodes } from "./plan.ts";
import { type Answers, type Contender, putToStops } from "./stops.ts";
import { type Tuning, tallyTrials } from "./tuning.ts";

/** What `tune --json` prints. */
export interface TuneReport extends Tuning, Provenance, Compared {
  version: 1;
  /** The current folder's project first, and then the others by how much work they hold. `recommendation` is the first's. */
  projects: ProjectAnswer[];
  skipped: Skipped[];
}

/** For work whose task is in its first message, and which names no check. */
const TASK_WORDINGS = ["the task is done", "the task is done, and a tool's output shows each thing that it asks for"];

/** Compares goals and Stop hooks on the same recorded work. A condition that only names checks needs no model. */
export async function tune(
  paths: string[],
  { hook = [], ...given }: SeveralHooks<TuneOptions> = {},
): Promise<TuneReport> {
  const own = [...new Set(given.conditions?.map(checkCondition))];
  const policy = (await resolvePolicy(given.policy)) ?? preset("default");
  requireFiles(paths);
  const hooks = [hook].flat();
  const areOnlyChecks = own.every((each) => demandsOf(each).isOnlyChecks);
  const byChecks = (): Promise<TuneReport> => withoutModel(paths, own, hooks, given, policy.name);
  if (given.via === "checks" || (hooks.length > 0 && areOnlyChecks)) return byChecks();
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
  let tuning: Tuning & Provenance;
  try {
    tuning = await play(plan, options);
  } catch (error) {
    const needsModel = !areOnlyChecks || (own.length === 0 && survey.checks.length === 0);
    if (!(error instanceof NoCredentials) || needsModel) throw error;
    options.onNotice?.("No model could be reached, so conditions are judged by their checks alone.");
    return byChecks();
  }
  // Only the project whose checks were used has had its wordings compared.
  const { reviewed } = survey;
  const tried = reviewed.projects.find(({ recommendation }) => built.includes(`${recommendation.condition}`));
  const projects = answersOf(reviewed).map((each, index) =>
    reviewed.projects[index] === tried ? { ...each, recommendation: tuning.recommendation } : each,
  );
  const judged = conditions.map(
    (name, index): Contender => ({ name, kind: "condition", verdicts: verdictsOf(tuning, index) }),
  );
  const compared = await compare(reviewed, tried, judged, hooks, given, tuning);
  return { version: 1, ...tuning, ...compared, projects, skipped: survey.history.skipped };
}

/** What a model said of one condition, by session and turn. */
function verdictsOf({ sessions, episodes = [] }: Tuning, candidate: number): Answers {
  const bySession: Answers = new Map();
  for (const { path, stops } of [...sessions, ...episodes]) {
    const answers = bySession.get(path) ?? new Map<number, Judged>();
    for (const { turn, verdict, reason } of stops[candidate]?.verdicts ?? []) {
      answers.set(turn, { answer: stopAnswerFor(verdict), reason });
    }
    bySession.set(path, answers);
  }
  return bySession;
}

/** The table, with no goal and the recommended one beside the user's own candidates. `earlier` is what has been spent so far. */
async function compare(
  reviewed: Review,
  project: ReviewedProject | undefined,
  conditions: Contender[],
  hooks: string[],
  options: TuneOptions,
  earlier?: Provenance & Pick<Tuning, "unanswered">,
): Promise<Compared & Partial<Provenance & Pick<Tuning, "unanswered">>> {
  const leading = project ?? reviewed.projects[0];
  if (!leading)
    throw new UserError(`No turn of these sessions is that recent. Give ${option("since")} an earlier time.`);
  const recommended = leading.recommendation.condition;
  const candidates: Contender[] = [
    { name: "no goal", kind: "none" },
    ...(recommended ? [{ name: recommended, kind: "recommended" } as const] : []),
    ...conditions,
    ...hooks.map((name) => ({ name, kind: "hook" }) as const),
  ];
  // A hook asks its own question, and runs with or without a model.
  const ownQuestion =
    earlier || options.via === "checks" ? { prompt: undefined, promptFile: undefined, facts: undefined } : {};
  const via = options.via === "checks" ? undefined : options.via;
  const left =
    options.maxCost === undefined ? undefined : Math.max(0, options.maxCost - (earlier?.spending.costUsd ?? 0));
  const batch = new Batch({ ...options, ...ownQuestion, via, maxCost: left });
  const stops = await putToStops(reviewed, leading, candidates, batch, options);
  const compared = comparisonOf(candidates, leading, stops);
  const [first] = stops.provenances;
  if (!first) return compared;
  const all = [...(earlier ? [earlier] : []), ...stops.provenances];
  return {
    ...compared,
    ...(!earlier && { ...first, hook: hooks.join(" and "), hookRecord: undefined }),
    spending: Meter.sum(all.map(({ spending }) => spending)),
    stoppedEarly: all.some(({ stoppedEarly }) => stoppedEarly),
    unanswered: (earlier?.unanswered ?? 0) + sum(compared.hooks ?? [], ({ errors }) => errors),
  };
}

function wordingsFor(checks: ProjectCheck[]): string[] {
  return checks.length > 0 ? Object.values(conditionsFor(checks)) : TASK_WORDINGS;
}

async function withoutModel(
  paths: string[],
  conditions: string[],
  hooks: string[],
  options: TuneOptions,
  policy: string,
): Promise<TuneReport> {
  for (const condition of conditions) requireDecidable(condition);
  const weighed = conditions
    .flatMap((each) => demandsOf(each).checks)
    .flatMap((check) => ("command" in check ? check.command : []));
  const history = new History(paths, { ...options, onProgress: undefined });
  const { reviewed, ...provenance } = await new Batch({ via: "checks" }).with(async () => ({
    reviewed: await review(history, { ...options, weighed }),
  }));
  const own = conditions.map((name): Contender => ({ name, kind: "condition" }));
  const compared = await compare(reviewed, undefined, own, hooks, options);
  const { recommendation, weighed: checks } = reviewed.projects[0] as ReviewedProject;
  const tuning = { policy, samples: 1, ...tallyTrials([], []), recommendation, checks };
  return { version: 1, ...tuning, ...provenance, ...compared, projects: answersOf(reviewed), skipped: history.skipped };
}
