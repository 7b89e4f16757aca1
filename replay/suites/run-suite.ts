import pMap from "p-map";
import type { Verdict } from "../../goal.ts";
import { ask, type Evaluator } from "../evaluator/question.ts";
import { type Progress, type Question, Questions } from "../playback/questions.ts";
import type { Listener } from "../wording/listener.ts";
import { groupBy } from "../wording/lists.ts";
import type { Baseline } from "./baseline.ts";
import { type CaseResult, resultOf, type Score, scoreOf } from "./score.ts";
import { numbered } from "./statistics.ts";
import { type Case, readSource, type Source, type Suite } from "./suite.ts";

export interface Flip {
  name: string;
  was: Verdict | null;
  now: Verdict | null;
  change: "broke" | "fixed" | "still-wrong";
}

export interface SuiteResult extends Score {
  path: string;
  cases: CaseResult[];
  flips: Flip[];
  regressions: number;
}

export interface SuiteRun extends Listener {
  evaluator: Evaluator;
  samples: number;
  concurrency: number;
  baseline?: Baseline;
}

export async function runSuite(suite: Suite, run: SuiteRun): Promise<SuiteResult> {
  const results = new Map<Case, CaseResult>();
  const judge = async (each: Case, questions: Questions): Promise<void> => {
    const question = await questionOf(each, questions);
    const answers = await Promise.all(numbered(run.samples).map((sample) => ask(run.evaluator, question, { sample })));
    results.set(
      each,
      resultOf(
        each,
        answers.filter((answer) => answer !== undefined),
        run.baseline,
      ),
    );
    run.onProgress?.(results.size, suite.cases.length);
  };
  // Turn by turn, so that each request extends a prefix that is already cached.
  const judgeTranscript = async ([source, cases]: [Source, Case[]]): Promise<void> => {
    const questions = new Questions(await readSource(source));
    const byTurn = groupBy(
      cases.toSorted((a, b) => a.turn - b.turn),
      ({ turn }) => turn,
    );
    for (const sameTurn of byTurn.values()) await Promise.all(sameTurn.map((each) => judge(each, questions)));
  };
  await pMap(
    groupBy(suite.cases, ({ source }) => source),
    judgeTranscript,
    { concurrency: run.concurrency },
  );

  const cases = suite.cases.flatMap((each) => results.get(each) ?? []);
  const regressions = cases.filter(({ isRegression }) => isRegression).length;
  return { path: suite.path, regressions, ...scoreOf(cases), flips: cases.flatMap(flipOf), cases };
}

export async function questionOf(each: Case, questions: Questions): Promise<Question> {
  const question = await questions.at(each);
  const asTold = ({ goalTurn, elapsedMs }: Progress): Progress => ({
    goalTurn: each.told.goalTurn ?? goalTurn,
    elapsedMs: each.told.elapsedMs ?? elapsedMs,
  });
  return {
    ...question,
    ...asTold(question),
    formerProgress: question.formerProgress && asTold(question.formerProgress),
  };
}

function flipOf({ name, was, verdict: now, expect, status }: CaseResult): Flip[] {
  if (was === undefined || was === now || status === "skipped") return [];
  if (now === expect) return [{ name, was, now, change: "fixed" }];
  return [{ name, was, now, change: was === expect ? "broke" : "still-wrong" }];
}
