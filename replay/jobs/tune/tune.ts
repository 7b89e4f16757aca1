import { Batch, failingFast, type Provenance } from "../../evaluator/batch.ts";
import { estimate } from "../../evaluator/estimate.ts";
import { requireDecidable } from "../../evaluator/grounds.ts";
import { spendingLine } from "../../evaluator/meter.ts";
import { NoCredentials } from "../../evaluator/providers/provider.ts";
import type { ProjectCheck } from "../../project/project-file.ts";
import { conditionsFor } from "../../project/usual-checks.ts";
import { checkCondition } from "../../settings/condition.ts";
import { preset, resolvePolicy } from "../../settings/policy.ts";
import type { Skipped } from "../../transcripts/history.ts";
import { count } from "../../wording/phrases.ts";
import { option, UserError } from "../../wording/user-error.ts";
import { Survey } from "../history/survey.ts";
import { runContest } from "./contest.ts";
import type { TuneOptions } from "./options.ts";
import { type Plan, planEpisodes } from "./plan.ts";
import { type Tuning, tallyTrials } from "./tuning.ts";
import { weighChecks } from "./weigh-checks.ts";

/** What `tune --json` prints. */
export type TuneReport = { version: 1 } & Tuning & Provenance & { skipped: Skipped[] };

/** For work whose task is in its first message, and which names no check. */
const TASK_WORDINGS = ["the task is done", "the task is done, and a tool's output shows each thing that it asks for"];

/** Compares conditions on the same recorded work. With no model, it only says which checks belong in the goal. */
export async function tune(paths: string[], given: TuneOptions = {}): Promise<TuneReport> {
  const own = [...new Set(given.conditions?.map(checkCondition))];
  const policy = (await resolvePolicy(given.policy)) ?? preset("default");
  if (paths.includes("-"))
    throw new UserError("A history is read more than once. Save standard input to a file first.");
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
    return { version: 1, ...(await play(plan, options)), skipped: survey.history.skipped };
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
  const weighed = await new Batch({ via: "checks" }).with(() => weighChecks(paths, options));
  return { version: 1, policy, samples: 1, ...tallyTrials([], []), ...weighed };
}
