import pMap from "p-map";
import type { Verdict } from "../../../goal.ts";
import { type Case, type CaseSource, readSource, type Suite } from "../../cases/suite.ts";
import { ask, type Evaluator, Undecidable } from "../../evaluator/question.ts";
import { excerptOf } from "../../evaluator/requests/conversation.ts";
import type { Request } from "../../evaluator/requests/request.ts";
import { CassetteMiss } from "../../evaluator/through-cassette.ts";
import { withoutChecks } from "../../history/measured.ts";
import { type PlayedQuestion, type Progress, Questions } from "../../playback/questions.ts";
import type { TurnView } from "../../playback/turn-view.ts";
import { secretsOf } from "../../transcripts/session-secrets.ts";
import type { Transcript } from "../../transcripts/transcript.ts";
import type { Listener } from "../../wording/listener.ts";
import { clip, count, tailOf } from "../../wording/phrases.ts";
import { shorten } from "../../wording/shorten.ts";
import { numbered } from "../../wording/statistics.ts";
import type { Baseline } from "./baseline.ts";
import { type CaseResult, caseResultOf, type Score, scoreOf } from "./score.ts";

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
  /** How much of each request to keep with its result. */
  keeps?: "request" | "glimpse";
  /** Gives the view of a case's turn, where one is wanted. */
  viewsOf?(transcript: Transcript): Promise<(turn: number) => TurnView>;
  isTimed?: boolean;
  onRequest?(request: Request): void;
}

const GLIMPSE_LENGTH = 5000;
const MISSES_NAMED = 10;

export async function runSuite(suite: Suite, run: SuiteRun): Promise<SuiteResult> {
  const results = new Map<Case, CaseResult>();
  const refusals: Undecidable[] = [];
  const misses = new Map<Case, CassetteMiss>();
  const judge = async (each: Case, questions: Questions, view?: TurnView): Promise<void> => {
    const start = performance.now();
    try {
      const result = { ...(await judgeCase(each, await questionOf(each, questions), run)), ...(view && { view }) };
      results.set(each, run.isTimed ? { ...result, durationMs: performance.now() - start } : result);
    } catch (error) {
      if (error instanceof CassetteMiss) misses.set(each, error);
      else if (error instanceof Undecidable) refusals.push(error);
      else throw error;
      results.set(each, { ...caseResultOf(each, [], run.baseline), reason: "its condition asks for more than checks" });
    }
    run.onProgress?.(results.size, suite.cases.length);
  };
  // Turn by turn, so that each request extends a prefix that is already cached.
  const judgeTranscript = async ([source, cases]: [CaseSource, Case[]]): Promise<void> => {
    const transcript = await readSource(source);
    const [whole, hidden] = [new Questions(transcript), new Questions(withoutChecks(transcript))];
    const viewOf = await run.viewsOf?.(transcript);
    const byTurn = Map.groupBy(
      cases.toSorted((a, b) => a.turn - b.turn),
      ({ turn }) => turn,
    );
    for (const sameTurn of byTurn.values())
      await Promise.all(sameTurn.map((each) => judge(each, each.hideChecks ? hidden : whole, viewOf?.(each.turn))));
  };
  await pMap(
    Map.groupBy(suite.cases, ({ source }) => source),
    judgeTranscript,
    { concurrency: run.concurrency },
  );

  const missed = suite.cases.filter((each) => misses.has(each));
  if (missed[0]) throw new CassetteMiss(`${misses.get(missed[0])?.message}\n${missesOf(missed)}`);
  if (refusals.length === suite.cases.length) throw refusals[0];
  const cases = suite.cases.flatMap((each) => results.get(each) ?? []);
  const regressions = cases.filter(({ isRegression }) => isRegression).length;
  return { path: suite.path, regressions, ...scoreOf(cases), flips: cases.flatMap(flipOf), cases };
}

function missesOf(cases: Case[]): string {
  const lines = cases.slice(0, MISSES_NAMED).map(({ name, place }) => `  ${clip(name, 100)} (${place})`);
  const more = cases.length > MISSES_NAMED ? [`  and ${cases.length - MISSES_NAMED} more`] : [];
  return [`It lacks ${count(cases.length, "case")}:`, ...lines, ...more].join("\n");
}

async function judgeCase(each: Case, question: PlayedQuestion, run: SuiteRun): Promise<CaseResult> {
  let asked: Request | undefined;
  const onRequest = (request: Request): void => {
    asked = request;
    run.onRequest?.(request);
  };
  let given: string | undefined;
  const keep = (text: string): void => {
    given = text;
  };
  const onGiven = run.keeps && keep;
  const answers = await Promise.all(
    numbered(run.samples).map((sample) => ask(run.evaluator, question, { sample, onRequest, onGiven })),
  );
  const result = caseResultOf(
    each,
    answers.filter((answer) => answer !== undefined),
    run.baseline,
  );
  if (!run.keeps) return result;
  if (given !== undefined && !asked) {
    const masked = secretsOf(question.session.source).maskKnown(given);
    return { ...result, saw: run.keeps === "request" ? masked : shorten(masked, GLIMPSE_LENGTH) };
  }
  const turns = (asked?.conversation ?? excerptOf(question.session, question.turn)).blocks();
  const text = [...turns, asked?.closing ?? []].flat().join("\n");
  if (run.keeps === "request") return { ...result, saw: asked ? `${asked.prompt}\n\n${text}` : text };
  return { ...result, saw: tailOf(text, GLIMPSE_LENGTH) };
}

async function questionOf(each: Case, questions: Questions): Promise<PlayedQuestion> {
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
  return [{ name, was, now, change: changeOf(was, now, expect) }];
}

function changeOf(was: Verdict | null, now: Verdict | null, expect: Verdict): Flip["change"] {
  if (now === expect) return "fixed";
  return was === expect ? "broke" : "still-wrong";
}
