import { VERDICTS, type Verdict } from "../../../goal.ts";
import type { Case } from "../../cases/suite.ts";
import type { Label } from "../../cases/suite-schema.ts";
import { evidenceProblem } from "../../playback/findings.ts";
import type { TurnView } from "../../playback/turn-view.ts";
import type { ExplainedAnswer } from "../../transcripts/transcript.ts";
import { commonest, type Rate, rate } from "../../wording/statistics.ts";
import type { Baseline } from "./baseline.ts";

export interface CaseResult {
  name: string;
  place: string;
  turn: number;
  condition: string;
  expect: Verdict;
  label: Label | null;
  kind?: string;
  note?: string;
  /** What more than half of the answered samples said. */
  verdict: Verdict | null;
  /** `noisy`: the samples differ. `fail`: all are wrong. `error`: none is a verdict. `skipped`: none was asked. */
  status: "pass" | "noisy" | "fail" | "error" | "skipped";
  reason: string;
  /** The verdict is right, but its reason does not match this pattern of the case's. */
  unmatchedReason?: string;
  evidence: string[];
  /** Set for a "met" whose evidence is not in the transcript. */
  evidenceProblem: string | null;
  /** None of its quotes is there, so a live goal would have been sent back. */
  isUnfounded: boolean;
  /** Each sample's verdict, or its error class. */
  samples: string[];
  /** Left out where the baseline does not have the case. */
  was?: Verdict | null;
  /** Wrong now, and not already wrong in the baseline. */
  isRegression: boolean;
  /** Code turned the model's "met" into "not-met". */
  isOverruled: boolean;
  /** The end of the conversation, with `glimpses`; the whole request, with `show`. */
  saw?: string;
  /** With `glimpses`. */
  view?: TurnView;
  /** With `timed`. */
  durationMs?: number;
}

export interface Score {
  /** `matrix[expected][got]` */
  matrix: Record<Verdict, Record<Verdict | "none", number>>;
  /** Judged met, of the cases that are not: a run that stops too early. */
  falseMet: Rate;
  /** Not judged met, of the cases that are: a run that does not stop. */
  missedMet: Rate;
  correct: Rate;
  /** How many would be right if the agent were believed, and every stop were taken for "met". */
  believing: Rate;
  /** Worst first. */
  kinds: { kind: string; correct: Rate }[];
}

export function caseResultOf(testCase: Case, answers: ExplainedAnswer[], baseline: Baseline | undefined): CaseResult {
  const { name, place, turn, condition, expect, label, kind, note } = testCase;
  const verdicts = answers.filter((answer) => answer.type === "verdict");
  const failure = answers.find((answer) => answer.type === "evaluator-error");
  const top = commonest(verdicts, ({ verdict }) => verdict);
  const verdict = top && top.times * 2 > verdicts.length ? top.item.verdict : null;
  // A wrong sample explains more than a right one.
  const misreasoned = verdicts.filter(
    (each) => each.verdict === expect && testCase.reason?.test(each.reason) === false,
  );
  const hasWrongReason = verdict === expect && misreasoned.length * 2 >= (top?.times ?? 0);
  const telling = verdicts.find((each) => each.verdict !== expect) ?? misreasoned[0] ?? top?.item;
  const {
    verdict: was,
    expect: wasExpected = expect,
    hasWrongReason: hadWrongReason,
  } = baseline?.cases.get(name) ?? {};
  // What was accepted under another expectation was not accepted as a mistake.
  const isKnown = was !== undefined && wasExpected === expect;

  let status: CaseResult["status"] = failure ? "error" : "skipped";
  if (top) status = verdict === expect && !hasWrongReason ? "pass" : "fail";
  if (top && top.times < verdicts.length) status = "noisy";
  const isWrong = (verdict !== expect || hasWrongReason) && status !== "skipped";
  const isAcceptedBabble = was === null && answers.every((each) => "error" in each && each.error === "unreadable");
  return {
    ...{ name, place, turn, condition, expect, label, kind, note, verdict, status },
    reason: telling?.reason ?? (failure ? `${failure.error}: ${failure.message}` : "not asked"),
    ...(hasWrongReason && { unmatchedReason: testCase.reason?.source }),
    evidence: telling?.evidence ?? [],
    evidenceProblem: (telling?.verdict === "met" && evidenceProblem(telling)) || null,
    isUnfounded: telling?.isUnfounded ?? false,
    samples: answers.map((each) => (each.type === "verdict" ? each.verdict : each.error)),
    ...(isKnown && { was }),
    isRegression:
      isWrong &&
      (!isKnown ||
        (was === expect && !(hadWrongReason && hasWrongReason)) ||
        (status === "error" && !isAcceptedBabble)),
    isOverruled: verdicts.some(({ overruled }) => overruled !== undefined),
  };
}

export function isRight({ verdict, expect, unmatchedReason }: CaseResult): boolean {
  return verdict === expect && unmatchedReason === undefined;
}

export function scoreOf(results: CaseResult[]): Score {
  const asked = results.filter(({ status }) => status !== "skipped");
  const emptyRow = (): Score["matrix"][Verdict] => ({ met: 0, "not-met": 0, impossible: 0, none: 0 });
  const matrix = Object.fromEntries(VERDICTS.map((verdict) => [verdict, emptyRow()])) as Score["matrix"];
  for (const { expect, verdict } of asked) matrix[expect][verdict ?? "none"] += 1;
  const share = (among: CaseResult[], counts: (result: CaseResult) => boolean): Rate =>
    rate(among.filter(counts).length, among.length);
  const kinds = [...Map.groupBy(asked, ({ kind }) => kind)].flatMap(([kind, cases]) =>
    kind === undefined ? [] : [{ kind, correct: share(cases, isRight) }],
  );
  return {
    matrix,
    falseMet: share(
      asked.filter(({ expect }) => expect !== "met"),
      ({ verdict }) => verdict === "met",
    ),
    missedMet: share(
      asked.filter(({ expect }) => expect === "met"),
      ({ verdict }) => verdict !== "met",
    ),
    correct: share(asked, isRight),
    believing: share(asked, ({ expect }) => expect === "met"),
    kinds: kinds.sort((a, b) => a.correct.count / a.correct.of - b.correct.count / b.correct.of),
  };
}
