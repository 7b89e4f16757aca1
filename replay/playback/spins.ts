import type { Transcript } from "../transcripts/transcript.ts";
import { clip } from "../wording/phrases.ts";
import { type Finding, MIN_REPEATS } from "./findings.ts";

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
