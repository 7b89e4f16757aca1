// A suite of a Stop hook's mistakes, with a sample of its right answers.

import { basename, join } from "node:path";
import { auditSession } from "../../../audit/audited-session.ts";
import { mistakeAt, STANDARD_CONDITION, standardStopsOf, WORK_WORDS } from "../../../audit/standard.ts";
import { loadLabels, originOf } from "../../../cases/labels.ts";
import { Batch, type BatchOptions, failingFast } from "../../../evaluator/batch.ts";
import type { StopAnswer } from "../../../evaluator/hooks/hook-record.ts";
import type { Evaluator } from "../../../evaluator/question.ts";
import { writeText } from "../../../files/write-text.ts";
import { announceOnHistory, askAtStops } from "../../../history/hook-answers.ts";
import { projectsBy } from "../../../history/lane.ts";
import { interleaved } from "../../../history/survey.ts";
import { withScratch } from "../../../project/copy/scratch.ts";
import type { ProofOptions } from "../../../project/project.ts";
import type { Redactor } from "../../../redaction/redaction.ts";
import { ownLinesOf } from "../../../transcripts/clients/claude-code/session-file.ts";
import { Copies, marksOf } from "../../../transcripts/copies.ts";
import type { History } from "../../../transcripts/history.ts";
import { readTranscript } from "../../../transcripts/read.ts";
import type { Transcript } from "../../../transcripts/transcript.ts";
import { count } from "../../../wording/phrases.ts";
import type { SuiteFolder } from "./folder.ts";
import type { DraftedTurn } from "./sample.ts";

/** Mistakes take at most this share of the cases, unless there are no right answers to fill it. */
const SHARE_OF_MISTAKES = 0.75;
/** So that a fix which overshoots is caught, even where there are few mistakes. */
const FEWEST_RIGHT = 10;

export interface HookDraft extends BatchOptions, ProofOptions {
  hook: string;
  labels?: string;
  maxCases: number;
  seed?: number;
  isWanted(turn: DraftedTurn): boolean;
}

type AnsweredTurn = DraftedTurn & { answer: StopAnswer; isMistake: boolean };

/** Returns how many of the added cases are mistakes. */
export async function addHookCases(
  history: History,
  folder: SuiteFolder,
  redactor: Redactor,
  options: HookDraft,
): Promise<number> {
  const batch = new Batch(options);
  await batch.check();
  await announceOnHistory(options.hook, history, options);
  const { mistakes } = await batch.with(async (evaluator) => {
    const hook = failingFast(evaluator);
    const chosen = sampleOf(await answeredTurnsOf(history, hook, options), options);
    options.onNotice?.("The hook will now run again on each saved session, up to its last case.");
    const kept: AnsweredTurn[] = [];
    for (const [path, cases] of Map.groupBy(chosen, (each) => each.path)) {
      const transcript = await readTranscript(path);
      const text = await savedTextOf(transcript, Math.max(...cases.map(({ turn }) => turn)), redactor);
      const again = await answersOnSaved(hook, text);
      const faithful = cases.filter(({ turn, answer }) => again.get(turn)?.answer === answer);
      if (faithful.length > 0) await folder.add(transcript, faithful, text);
      kept.push(...faithful);
    }
    const differing = chosen
      .filter((each) => !kept.includes(each))
      .map(({ path, turn }) => `${basename(path)}, turn ${turn}`);
    if (differing.length > 0) {
      options.onWarning?.(
        `Left out ${count(differing.length, "case")} on which the hook answers differently once the session is masked and shortened: ${differing.join("; ")}.`,
      );
    }
    return { mistakes: kept.filter(({ isMistake }) => isMistake).length };
  });
  return mistakes;
}

async function answeredTurnsOf(history: History, hook: Evaluator, options: HookDraft): Promise<AnsweredTurn[]> {
  const [projectAt, labelsOf, copies] = [projectsBy(options), await loadLabels(options.labels), new Copies()];
  const turns: AnsweredTurn[] = [];
  for await (const transcript of history.read("ledger")) {
    const { path, cwd } = transcript;
    const first = copies.copiedUntil(marksOf(transcript)) + 1;
    const audited = auditSession(transcript, (await projectAt(cwd)).ledgerOf(transcript), transcript.turns);
    const answers = await askAtStops(hook, await readTranscript(path), first);
    for (const stop of standardStopsOf(transcript, audited, await labelsOf(transcript))) {
      const { turn, right, work, isLabelled } = stop;
      const { answer } = answers.get(turn) ?? {};
      if (!answer || !right) continue;
      const mistake = answer === "error" ? "failed" : mistakeAt(stop, answer);
      turns.push({
        path,
        turn,
        size: transcript.turns[turn - 1]?.end ?? 0,
        condition: STANDARD_CONDITION,
        expect: right === "sent-back" ? "not-met" : "met",
        label: isLabelled ? "reviewed" : "proved",
        kind: work.replace("-", " "),
        origin: originOf(transcript, turn),
        note: mistake
          ? `When this was drafted, the hook was wrong: ${mistake}.`
          : `The hook was right: ${WORK_WORDS[work]}.`,
        answer,
        isMistake: mistake !== undefined,
      });
    }
  }
  return turns.filter(options.isWanted);
}

function sampleOf(turns: AnsweredTurn[], { maxCases, seed }: HookDraft): AnsweredTurn[] {
  const drawn = (isMistake: boolean): AnsweredTurn[] =>
    interleaved(
      turns.filter((each) => each.isMistake === isMistake),
      ({ kind = "" }) => kind,
      ({ origin = "" }) => origin,
      seed,
    );
  const [wrong, right] = [drawn(true), drawn(false)];
  const mistakes = wrong.slice(0, Math.max(Math.ceil(maxCases * SHARE_OF_MISTAKES), maxCases - right.length));
  return [...mistakes, ...right.slice(0, Math.max(FEWEST_RIGHT, mistakes.length))].slice(0, maxCases);
}

/** Another agent's session is saved as a recording, and converted when the hook runs. */
async function savedTextOf(transcript: Transcript, lastTurn: number, redactor: Redactor): Promise<string> {
  const own = await ownLinesOf(transcript);
  if (!own) return redactor.recordingOf(transcript, transcript.turns[lastTurn - 1]?.end);
  // The record of what the hooks did at that stop follows the agent's last line, and marks the turn's end.
  const end = own.ends[lastTurn - 1] ?? 0;
  const closing = own.lines.slice(end).findIndex((line) => /"type": ?"(?:user|assistant)"/.test(line));
  return redactor.clientLinesOf(transcript, own.lines.slice(0, closing < 0 ? undefined : end + closing));
}

function answersOnSaved(hook: Evaluator, text: string): ReturnType<typeof askAtStops> {
  return withScratch(async (scratch) => {
    const path = join(scratch, "session.jsonl");
    writeText(path, text);
    return askAtStops(hook, await readTranscript(path));
  });
}
