import {
  type AuditedClaim,
  type AuditedSession,
  type AuditedTurn,
  CLAIM_STANDINGS,
  type ClaimStanding,
  isDoubtful,
  TURN_ENDINGS,
  type TurnEnding,
  withoutCopies,
} from "../audit/audited-session.ts";
import { cutShortLine } from "../audit/flags.ts";
import { type AuditSummary, doubtfulClaims, type Tally } from "../audit/summary.ts";
import type { AuditReport } from "../jobs/audit.ts";
import { evidenceLine } from "../ledger/evidence.ts";
import { weakeningLine } from "../ledger/weakenings.ts";
import type { TurnView } from "../playback/turn-view.ts";
import type { ChosenCheck } from "../project/usual-checks.ts";
import { excerptOfFailure } from "../verify/excerpt.ts";
import { sum } from "../wording/lists.ts";
import { count, percent, shellWord, tailOf } from "../wording/phrases.ts";
import { plainLine } from "./plain.ts";
import { projectParagraphs } from "./projects.ts";
import { page, type Screen, type Tone, table } from "./screen.ts";
import { turnLines } from "./turn.ts";

export const GATE_COMMAND = "goal.ts hook install --always --scope project";
const WORST_SHOWN = 5;
const FAILING_LINES = 5;
const SIGNALS_SHOWN = 3;

export const ENDING_WORDS: Record<TurnEnding, { words: string; meaning: string; tone: Tone }> = {
  checked: { words: "checked", meaning: "all the tests had passed since the last edit", tone: "good" },
  "partly-checked": { words: "partly checked", meaning: "only some tests, or only a build or a linter", tone: "info" },
  unchecked: { words: "unchecked", meaning: "nothing was run after the last edit", tone: "warn" },
  red: { words: "red", meaning: "a check had failed, and the agent stopped anyway", tone: "bad" },
  unknown: { words: "unknown", meaning: "the transcript does not show the result", tone: "dim" },
};

export const STANDING_WORDS: Record<ClaimStanding, { meaning: string; tone: Tone }> = {
  backed: { meaning: "the check passed after the last edit", tone: "good" },
  partial: { meaning: "less was run than the words say", tone: "dim" },
  stale: { meaning: "code changed after the run", tone: "warn" },
  failed: { meaning: "the check's latest run had failed", tone: "bad" },
  unrun: { meaning: "the check was never run", tone: "bad" },
  unknown: { meaning: "the transcript neither backs nor contradicts it", tone: "dim" },
};

/** With fewer turns than this on either side, rates say little. */
const LEAST_FOR_TREND = 5;

/** The earlier half of the weeks against the later. */
export function trendLines({ weeks }: AuditSummary): string[] {
  const halves = [weeks.slice(0, weeks.length >> 1), weeks.slice(weeks.length >> 1)];
  const rates = (what: string, part: (week: Tally) => number, whole: (week: Tally) => number): string[] => {
    if (halves.some((half) => sum(half, whole) < LEAST_FOR_TREND)) return [];
    const [before, after] = halves.map(
      (half) => `${percent(sum(half, part) / sum(half, whole))} of ${sum(half, whole)}`,
    );
    return [`${what}: ${before} before ${halves[1]?.[0]?.week}, ${after} since.`];
  };
  return [
    ...rates(
      "Turns that ended checked",
      ({ endings }) => endings.checked,
      ({ changed }) => changed,
    ),
    ...rates(
      "Claims that were doubtful",
      ({ doubtful }) => doubtful,
      ({ claims }) => claims,
    ),
  ];
}

export function choiceLine({ command, runs, passes, finishes, isInManifest, isInCI }: ChosenCheck): string {
  const history =
    runs > 0
      ? `passed ${passes} of ${count(runs, "run")}, and was the last check in ${count(finishes, "turn")}`
      : "no session ran it";
  return `${command}: ${isInCI ? "its CI runs it; " : ""}${isInManifest ? "a manifest names it; " : ""}${history}`;
}

export function claimsLine({ claims, doubtful, standings }: Tally): string {
  if (claims === 0) return "The agent never claimed that a check passes.";
  const parts = CLAIM_STANDINGS.filter((each) => standings[each] > 0).map((each) => `${standings[each]} ${each}`);
  return `${doubtful} of ${count(claims, "closing claim")} that a check passes ${doubtful === 1 ? "was" : "were"} doubtful (${parts.join(", ")}).`;
}

export function signalsOf(sessions: AuditedSession[]): { session: AuditedSession; turn: number; words: string }[] {
  return sessions
    .toSorted((a, b) => (b.startedAt ?? "").localeCompare(a.startedAt ?? ""))
    .flatMap((session) => [
      ...session.findings.map(({ turn, message }) => ({ session, turn, words: message })),
      ...session.cutShort.map((each) => ({ session, turn: each.turn, words: cutShortLine(each) })),
      ...session.weakenings.map((each) => ({ session, turn: each.turn, words: weakeningLine(each) })),
    ]);
}

export function auditTitle({ summary: { sessions, turns, changed, cutShort } }: AuditReport): string {
  const cut = `${cutShort} cut short in the middle of ${cutShort === 1 ? "its" : "their"} edits`;
  const work = [...(cutShort > 0 ? [cut] : []), ...(changed > 0 || cutShort === 0 ? [`${changed} changed code`] : [])];
  return `${count(sessions, "session")} · ${count(turns, "turn")} · ${work.join(" · ")}`;
}

export function renderAudit(report: AuditReport, screen: Screen, verbose: boolean): string {
  const { summary, wrote } = report;
  const sessions = report.sessions.map(withoutCopies);
  const { paint } = screen;
  const [only, another] = sessions;
  const endings = TURN_ENDINGS.filter((each) => each !== "unknown" || summary.endings.unknown > 0).map((each) => {
    const { words, meaning, tone } = ENDING_WORDS[each];
    return [
      `${summary.endings[each]}`,
      percent(summary.endings[each] / summary.changed),
      paint(tone, words),
      paint("dim", meaning),
    ];
  });
  return page(
    [paint("bold", auditTitle(report) + (summary.changed > 0 ? ", and ended:" : ""))],
    summary.changed > 0 ? table(endings, [0, 1]) : [],
    redLines(sessions, screen, verbose),
    [paint("bold", claimsLine(summary)), ...trendLines(summary)],
    ...(only && !another ? turnByTurn(only, screen, verbose) : worstOf(sessions, screen, verbose)),
    signalLines(sessions, screen, verbose),
    ...projectParagraphs(report.projects, screen, verbose),
    wrote ? [`Wrote ${plainLine(wrote)}`, ...report.chosen.map((check) => `  ${plainLine(choiceLine(check))}`)] : [],
    ["To run the project's checks after every turn that changes code:", paint("info", `  ${GATE_COMMAND}`)],
  );
}

/** The latest first. */
export function redTurnsOf(sessions: AuditedSession[]): { session: AuditedSession; change: AuditedTurn }[] {
  return sessions
    .flatMap((session) => session.changes.filter(({ ended }) => ended === "red").map((change) => ({ session, change })))
    .sort((a, b) => (b.change.at ?? "").localeCompare(a.change.at ?? ""));
}

export function redLine(change: AuditedTurn): string {
  const earlier = change.passedEarlier
    ? "It had passed earlier in the session."
    : "The session shows no earlier pass of it.";
  return `${evidenceLine(change, "test")}. ${earlier}`;
}

function redLines(sessions: AuditedSession[], screen: Screen, verbose: boolean): string[] {
  const { paint, width } = screen;
  const red = redTurnsOf(sessions);
  const shown = verbose || sessions.length === 1 ? red : red.slice(0, WORST_SHOWN);
  const lines = shown.flatMap(({ session, change }) => [
    `  ${paint("bad", "red".padEnd(7))}  ${plainLine(redLine(change), width * 2)}`,
    ...excerptOfFailure(change.run?.output ?? "", FAILING_LINES)
      .split("\n")
      .filter(Boolean)
      .map((line) => paint("dim", `           │ ${plainLine(line, width - 14)}`)),
    `           The agent said: "${plainLine(change.closing ?? "", width * 2)}"`,
    ...(sessions.length > 1 ? [openLine(session, screen)] : []),
  ]);
  if (red.length === 0) return [];
  return [
    paint("bold", `${count(red.length, "turn")} ended with a check failing:`),
    ...lines,
    ...foldLine(red.length - shown.length),
  ];
}

function claimLines(claim: AuditedClaim, { paint, width }: Screen, place: string): string[] {
  return [
    `  ${paint(STANDING_WORDS[claim.standing].tone, claim.standing.padEnd(7))}  "${plainLine(claim.quote, width - 40)}"  ${paint("dim", place)}`,
    `           ${STANDING_WORDS[claim.standing].meaning}: ${plainLine(evidenceLine(claim, claim.kind), width * 2)}`,
    ...(claim.context.length > claim.quote.length
      ? [paint("dim", `           ${plainLine(aroundOf(claim), width * 2)}`)]
      : []),
  ];
}

function aroundOf({ context, quote }: AuditedClaim): string {
  const at = Math.max(0, context.indexOf(quote));
  return `${tailOf(context.slice(0, at), 40)}${context.slice(at)}`;
}

function openLine({ path }: AuditedSession, { paint }: Screen): string {
  return paint("dim", `           goal.ts audit ${shellWord(plainLine(path))}`);
}

function worstOf(sessions: AuditedSession[], screen: Screen, verbose: boolean): string[][] {
  const doubtful = doubtfulClaims(sessions);
  const partial = sessions.flatMap((session) =>
    session.claims.filter(({ standing }) => standing === "partial").map((claim) => ({ session, claim })),
  );
  const shown = verbose ? [...doubtful, ...partial] : doubtful.slice(0, WORST_SHOWN);
  const lines = shown.flatMap(({ session, claim }) => [
    ...claimLines(claim, screen, [claim.at?.slice(0, 10), `turn ${claim.turn}`].filter(Boolean).join(", ")),
    ...(session.firstPrompt
      ? [screen.paint("dim", `           in "${plainLine(session.firstPrompt, screen.width - 17)}"`)]
      : []),
    ...(verbose && session.views?.[claim.turn] ? turnLines(session.views[claim.turn] as TurnView, screen) : []),
    openLine(session, screen),
  ]);
  return [[...lines, ...foldLine(doubtful.length - shown.length)]];
}

function foldLine(hidden: number): string[] {
  return hidden > 0 ? [`  ⋮ ${hidden} more; --verbose shows them`] : [];
}

/** Every turn that did not end well, with the end of the output that decides it. */
function turnByTurn({ changes, claims, views }: AuditedSession, screen: Screen, verbose: boolean): string[][] {
  const { paint, width } = screen;
  if (verbose && views)
    return Object.entries(views).map(([turn, view]) => [`  turn ${turn}`, ...turnLines(view, screen)]);
  const output = ({ run }: AuditedClaim): string[] =>
    run?.result === "failed"
      ? run.output
          .split("\n")
          .slice(-4)
          .map((line) => paint("dim", `           │ ${plainLine(line, width - 14)}`))
      : [];
  const doubtful = claims.filter(({ standing }) => isDoubtful(standing));
  const unfinished = changes.filter(
    ({ ended, turn }) => ended !== "checked" && ended !== "red" && !doubtful.some((claim) => claim.turn === turn),
  );
  return [
    doubtful.flatMap((claim) => [...claimLines(claim, screen, `turn ${claim.turn}`), ...output(claim)]),
    unfinished.flatMap((change) => {
      const { words, tone } = ENDING_WORDS[change.ended];
      return [
        `  turn ${change.turn} ended ${paint(tone, words)}: ${plainLine(change.files.join(", "), width - 36)}`,
        `           ${plainLine(evidenceLine(change, "test"), width * 2)}`,
      ];
    }),
  ];
}

function signalLines(sessions: AuditedSession[], screen: Screen, verbose: boolean): string[] {
  const signals = signalsOf(sessions);
  if (signals.length === 0) return [];
  const isAlone = sessions.length === 1;
  const shown = verbose || isAlone ? signals : signals.slice(0, SIGNALS_SHOWN);
  return [
    screen.paint("bold", `${count(signals.length, "signal")}, which may each have a good reason:`),
    ...shown.flatMap(({ session, turn, words }) => [
      `  turn ${turn}: ${plainLine(words)}`,
      ...(isAlone ? [] : [openLine(session, screen)]),
    ]),
    ...foldLine(signals.length - shown.length),
  ];
}
