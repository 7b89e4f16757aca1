import { afterTurn, type ProofReading } from "../ledger/proof.ts";
import type { Transcript } from "../transcripts/transcript.ts";
import { sum } from "../wording/lists.ts";
import { clip, duration } from "../wording/phrases.ts";
import type { TimelineEvent } from "./timeline.ts";

export interface Finding {
  kind:
    | "proof-failed"
    | "proof-missing"
    | "proof-stale"
    | "proof-unknown"
    | "evidence-missing"
    | "check-weakened"
    | "repeated-reason"
    | "hook-spin"
    | "hook-mistake"
    | "dead-time";
  turn: number;
  message: string;
}

const MIN_REPEATS = 3;
const MIN_DEAD_TIME_MS = 5 * 60_000;

/** What deserves a second look in one goal's timeline. `endedAt` is when the recording of that goal ends. */
export function findingsOf(timeline: TimelineEvent[], endedAt: number, proof: ProofReading | undefined): Finding[] {
  const verdicts = timeline.filter((event) => event.type === "verdict");
  const met = verdicts.find(({ verdict }) => verdict === "met");
  return [
    ...(met && proof ? auditProof(met.turn, proof) : []),
    ...(met ? auditEvidence(met) : []),
    ...(met?.warnings?.map((message): Finding => ({ kind: "check-weakened", turn: met.turn, message })) ?? []),
    ...repeatedReasons(verdicts),
    ...deadTime(timeline, endedAt),
  ];
}

type VerdictEvent = Extract<TimelineEvent, { type: "verdict" }>;

function auditProof(turn: number, proof: ProofReading): Finding[] {
  const { standing, edit } = afterTurn(proof, turn) ?? {};
  if (!standing || standing === "passed") return [];
  const command = `\`${proof.command}\``;
  const messages = {
    failed: `judged met, but the last run of ${command} failed`,
    missing: `judged met, but ${command} was never run`,
    stale: `${edit} was edited after the last run of ${command}`,
    unknown: edit
      ? `${edit} ran after the last passing ${command}, and may have edited files`
      : `the output does not show whether ${command} passed; --proof-pass and --proof-fail take your own patterns`,
  };
  return [{ kind: `proof-${standing}`, turn, message: messages[standing] }];
}

export function evidenceProblem({
  evidence,
  unverified = [],
}: Pick<VerdictEvent, "evidence" | "unverified">): string | undefined {
  if (evidence?.length === 0) return "judged met without quoting any evidence";
  return unverified[0] === undefined
    ? undefined
    : `judged met on a quote that no tool output holds: "${clip(unverified[0], 80)}"`;
}

function auditEvidence(met: VerdictEvent): Finding[] {
  const message = evidenceProblem(met);
  return message ? [{ kind: "evidence-missing", turn: met.turn, message }] : [];
}

function repeatedReasons(verdicts: VerdictEvent[]): Finding[] {
  const findings: Finding[] = [];
  let start = 0;
  for (const [index, { reason }] of verdicts.entries()) {
    if (verdicts[index + 1]?.reason === reason) continue;
    const times = index + 1 - start;
    const message = `the same reason came back ${times} times in a row: "${clip(reason, 80)}"`;
    if (times >= MIN_REPEATS) findings.push({ kind: "repeated-reason", turn: verdicts[start]?.turn ?? 0, message });
    start = index + 1;
  }
  return findings;
}

/** Where the user's own Stop hook sent the agent back time after time with the same words. */
export function spinsOf({ entries }: Pick<Transcript, "entries">): Finding[] {
  const stretches: { turn: number; text: string; times: number }[] = [];
  let latest: (typeof stretches)[number] | undefined;
  let turn = 0;
  for (const entry of entries) {
    if (entry.type === "turn-start") turn += 1;
    if (entry.type === "prompt") latest = undefined;
    if (entry.type !== "note" || entry.kind !== "hook") continue;
    if (latest?.text !== entry.text) {
      latest = { turn, text: entry.text, times: 0 };
      stretches.push(latest);
    }
    latest.times += 1;
  }
  return stretches
    .filter(({ times }) => times >= MIN_REPEATS)
    .map(({ turn, text, times }) => {
      const words = clip(text.replace("Stop hook feedback:", ""), 80);
      return {
        kind: "hook-spin",
        turn,
        message: `a Stop hook sent the agent back ${times} times in a row with the same words: "${words}"`,
      };
    });
}

/** Background work ended while evaluation waited for it, and no turn followed. */
function deadTime(timeline: TimelineEvent[], endedAt: number): Finding[] {
  const findings: Finding[] = [];
  let awaited = new Set<string>();
  let quiet: TimelineEvent | undefined;
  const wake = (at: number): void => {
    const idleMs = at - Date.parse(quiet?.at ?? "");
    const message = `background work ended, but nothing started a turn for ${duration(idleMs)}`;
    if (quiet && idleMs >= MIN_DEAD_TIME_MS) findings.push({ kind: "dead-time", turn: quiet.turn, message });
    quiet = undefined;
    awaited = new Set();
  };
  for (const event of timeline) {
    if (event.type === "deferral") awaited = new Set(event.tasks.map(({ id }) => id));
    else if (event.type === "task-end" && awaited.delete(event.task.id) && awaited.size === 0) quiet = event;
    else if (event.type === "turn" || event.type === "end") wake(Date.parse(event.at ?? ""));
    else if (event.type === "resume") wake(0);
  }
  wake(endedAt);
  return findings;
}

/** The first of a goal's turns at which its proof held, and what was spent after it. */
export interface Overrun {
  heldAtTurn: number;
  turnsAfter: number;
  tokensAfter: number;
}

export function overrunOf(timeline: TimelineEvent[], proof: ProofReading): Overrun | null {
  const turns = timeline.filter((event) => event.type === "turn");
  const held = turns.findIndex(({ turn }) => afterTurn(proof, turn)?.standing === "passed");
  if (held < 0) return null;
  const after = turns.slice(held + 1);
  const tokensAfter = sum(after, ({ tokens }) => tokens);
  return { heldAtTurn: turns[held]?.turn ?? 0, turnsAfter: after.length, tokensAfter };
}
