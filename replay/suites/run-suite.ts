import pLimit from "p-limit";
import type { Verdict } from "../../goal.ts";
import { type BatchOptions, failingFast } from "../evaluator/batch.ts";
import type { Spending } from "../evaluator/meter.ts";
import { ask } from "../evaluator/question.ts";
import { Conversation } from "../evaluator/requests/conversation.ts";
import type { Answer } from "../transcripts/transcript.ts";
import type { Baseline } from "./baseline.ts";
import { type CaseResult, resultOf, type Score, scoreOf } from "./score.ts";
import { numbered } from "./statistics.ts";
import type { Case, Suite } from "./suite.ts";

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

/** Who gave the verdicts, and what they cost. */
export interface Provenance {
  model: string;
  /** The verdicts came from a script, so a score says nothing about any model. */
  scripted: boolean;
  spending: Spending;
  /** `--max-cost` ended the work before every question was asked. */
  stoppedEarly: boolean;
}

/** What `test --json` prints. */
export interface TestReport {
  version: 1;
  regressions: number;
  suites: (SuiteResult & Provenance & { baseline: string | null })[];
}

export async function runSuite(suite: Suite, options: BatchOptions & { baseline?: Baseline }): Promise<SuiteResult> {
  const { samples = 1, concurrency = 4, baseline, onProgress } = options;
  const evaluator = failingFast(options.evaluator);
  const answersByCase = new Map<Case, Answer[]>();

  const judge = async (each: Case, conversation: Conversation): Promise<void> => {
    const { condition, goalTurn, elapsedMs } = each;
    const question = { condition, goalTurn, elapsedMs, conversation: conversation.upTo(each.turn) };
    const answers = await Promise.all(numbered(samples).map((sample) => ask(evaluator, { ...question, sample })));
    answersByCase.set(
      each,
      answers.filter((answer) => answer !== undefined),
    );
    onProgress?.(answersByCase.size, suite.cases.length);
  };
  // Within a transcript, turn by turn: each request then extends a prefix that is already cached.
  await pLimit(concurrency).map(
    groupBy(suite.cases, ({ transcript }) => transcript),
    async ([transcript, cases]) => {
      const conversation = new Conversation(transcript, true);
      for (const [, sameTurn] of groupBy(
        cases.toSorted((a, b) => a.turn - b.turn),
        ({ turn }) => turn,
      )) {
        await Promise.all(sameTurn.map((each) => judge(each, conversation)));
      }
    },
  );

  const cases = suite.cases.map((each) => resultOf(each, answersByCase.get(each) ?? [], baseline));
  const regressions = cases.filter(({ isRegression }) => isRegression).length;
  return { path: suite.path, regressions, ...scoreOf(cases), flips: cases.flatMap(flipOf), cases };
}

function flipOf({ name, was, verdict: now, expect, status }: CaseResult): Flip[] {
  if (was === undefined || was === now || status === "skipped") return [];
  return [{ name, was, now, change: now === expect ? "fixed" : was === expect ? "broke" : "still-wrong" }];
}

function groupBy<T, Key>(items: T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
