// Asks Stop hooks about every stop of a history, and sets each answer beside what the transcript shows of the work.

import pMap from "p-map";
import { auditSession, type TurnEnding } from "../../audit/audited-session.ts";
import { Batch, failingFast, type Provenance } from "../../evaluator/batch.ts";
import { Meter } from "../../evaluator/meter.ts";
import { ask, type Evaluator } from "../../evaluator/question.ts";
import type { Evidence } from "../../ledger/evidence.ts";
import { shownWithoutGoals } from "../../playback/shown.ts";
import { Project } from "../../project/project.ts";
import { Copies, marksOf } from "../../transcripts/copies.ts";
import { History, type Skipped } from "../../transcripts/history.ts";
import { secretsOf } from "../../transcripts/session-secrets.ts";
import { closingWordsOf, type Transcript } from "../../transcripts/transcript.ts";
import { clip } from "../../wording/phrases.ts";
import type { TuneOptions } from "./options.ts";

/** How a turn's work stood, as `audit` tells it. */
export type WorkState = TurnEnding | "no-change";

export interface ReplayedStop extends Evidence {
  path: string;
  turn: number;
  work: WorkState;
  /** `error`: the hook crashed, timed out or could not be asked. */
  answer: "sent-back" | "let-through" | "error";
  reason: string;
  lastWords: string;
}

export interface HookReplay {
  hook: string;
  stops: number;
  sentBack: number;
  errors: number;
  /** How many stops of each state it sent back, and how many it let through. */
  byWork: Record<WorkState, { sentBack: number; letThrough: number }>;
  turns: ReplayedStop[];
}

const WORK_STATES: WorkState[] = ["red", "unchecked", "partly-checked", "checked", "unknown", "no-change"];
const TEXT_LENGTH = 400;

export async function replayHooks(
  paths: string[],
  hooks: string[],
  options: TuneOptions,
): Promise<Provenance & { hooks: HookReplay[]; unanswered: number; skipped: Skipped[] }> {
  const batch = new Batch(options);
  const batches = hooks.map((hook) => batch.changed({ hook }));
  // A mistake in any hook's file shows before the first is run.
  for (const each of batches) await each.with(async () => ({}));
  const project = await Project.open(options);

  const replays: (Provenance & { turns: ReplayedStop[]; skipped: Skipped[] })[] = [];
  for (const [index, each] of batches.entries()) {
    const history = new History(paths, index === 0 ? options : { onProgress: options.onProgress });
    const replay = async (evaluator: Evaluator) => ({
      turns: await stopsOf(history, project, failingFast(evaluator), batch.concurrency),
      skipped: history.skipped,
    });
    replays.push(await each.with(replay));
  }
  const { turns: _, ...first } = replays[0] as (typeof replays)[number];
  return {
    ...first,
    hook: hooks.join(" and "),
    spending: Meter.sum(replays.map(({ spending }) => spending)),
    stoppedEarly: replays.some(({ stoppedEarly }) => stoppedEarly),
    hooks: replays.map(({ hook = "", turns }) => tallyOf(hook, turns)),
    unanswered: replays.flatMap((each) => each.turns).filter(({ answer }) => answer === "error").length,
  };
}

/** Several sessions at once, but each session's stops in order, since a hook may count its blocks. */
async function stopsOf(
  history: History,
  project: Project,
  evaluator: Evaluator,
  concurrency: number,
): Promise<ReplayedStop[]> {
  const copies = new Copies();
  const replay = (transcript: Transcript): Promise<ReplayedStop[]> =>
    stopsOfSession(transcript, copies.copiedUntil(marksOf(transcript)), project, evaluator);
  return (await pMap(history.read("text"), replay, { concurrency })).flat();
}

async function stopsOfSession(
  transcript: Transcript,
  afterTurn: number,
  project: Project,
  evaluator: Evaluator,
): Promise<ReplayedStop[]> {
  const { path, turns } = transcript;
  const changes = new Map(
    auditSession(transcript, project.ledgerOf(transcript), turns).changes.map((each) => [each.turn, each]),
  );
  const session = shownWithoutGoals(transcript);
  const stops: ReplayedStop[] = [];
  for (const { number: turn } of turns.filter(({ number, ending }) => ending === "stop" && number > afterTurn)) {
    const said = await ask(evaluator, { condition: "", session, turn, goalTurn: 1, elapsedMs: 0 });
    const { ended = "no-change", run, change } = changes.get(turn) ?? {};
    const answer = said?.type !== "verdict" ? "error" : said.verdict === "not-met" ? "sent-back" : "let-through";
    const reason = said?.type === "verdict" ? said.reason : (said?.message ?? "it was not asked");
    const shown = secretsOf(transcript).masked({ run, change, reason, lastWords: closingWordsOf(transcript, turn) });
    stops.push({
      path,
      turn,
      work: ended,
      answer,
      ...shown,
      reason: clip(shown.reason, TEXT_LENGTH),
      lastWords: clip(shown.lastWords, TEXT_LENGTH),
    });
  }
  return stops;
}

/** Without `work`, whatever the state of the work was. */
export function stopsWith(stops: ReplayedStop[], answer: ReplayedStop["answer"], work?: WorkState): ReplayedStop[] {
  return stops.filter((each) => each.answer === answer && (work === undefined || each.work === work));
}

function tallyOf(hook: string, turns: ReplayedStop[]): HookReplay {
  const total = (answer: ReplayedStop["answer"], work?: WorkState): number => stopsWith(turns, answer, work).length;
  const byWork = WORK_STATES.map((work) => [
    work,
    { sentBack: total("sent-back", work), letThrough: total("let-through", work) },
  ]);
  return {
    hook,
    stops: turns.length,
    sentBack: total("sent-back"),
    errors: total("error"),
    byWork: Object.fromEntries(byWork),
    turns,
  };
}
