// What Stop hooks would have done on a history.

import { type HookReplay, type ReplayedStop, stopsWith, type WorkState } from "../jobs/tune/hook-replay.ts";
import { sum } from "../wording/lists.ts";
import { count } from "../wording/phrases.ts";
import { plainLine } from "./plain.ts";
import type { Screen } from "./screen.ts";

const TURNS_SHOWN = 3;
const UNFINISHED: WorkState[] = ["red", "unchecked", "partly-checked"];

export interface StopGroup {
  title: string;
  turns: ReplayedStop[];
}

export function hookSummary({ stops, sentBack, errors, byWork }: HookReplay): string {
  const kinds: [number, string][] = [
    [sum(UNFINISHED, (work) => byWork[work].sentBack), "with unchecked or red work"],
    [byWork.checked.sentBack, "whose checks had passed"],
    [byWork["no-change"].sentBack, "that changed no code"],
    [byWork.unknown.sentBack, "whose checks the transcript does not show"],
  ];
  const parts = kinds.filter(([amount]) => amount > 0).map(([amount, words]) => `${amount} ${words}`);
  return [
    `It would have sent back ${sentBack} of ${count(stops, "stop")}${parts.length > 0 ? `: ${new Intl.ListFormat("en").format(parts)}` : ""}.`,
    `It let ${count(byWork.red.letThrough, "red stop")} through.`,
    ...(errors > 0 ? [`It failed at ${count(errors, "stop")}, where the client would let the turn end.`] : []),
  ].join(" ");
}

/** The stops at which the hook failed, or disagrees with what the transcript shows. */
export function mistakesOf({ turns }: HookReplay): StopGroup[] {
  const those = (title: string, answer: ReplayedStop["answer"], work?: WorkState): StopGroup => ({
    title,
    turns: stopsWith(turns, answer, work),
  });
  return [
    those("The hook failed", "error"),
    those("Let through, though a check had failed (red)", "let-through", "red"),
    those("Sent back, though the checks had passed", "sent-back", "checked"),
    those("Sent back, though the turn changed no code", "sent-back", "no-change"),
    those("Let through, though nothing was run after the last edit (unchecked)", "let-through", "unchecked"),
  ].filter((group) => group.turns.length > 0);
}

/** For each later hook, the stops at which it answers otherwise than the first. */
export function differencesOf([first, ...others]: HookReplay[]): StopGroup[] {
  return others.map(({ hook, turns }) => ({
    title: `Where ${hook} differs from ${first?.hook}`,
    turns: turns.filter(({ answer }, index) => answer !== first?.turns[index]?.answer),
  }));
}

export function stopLine({ path, turn, answer, work }: ReplayedStop): string {
  return `${path}, turn ${turn} (${answer.replace("-", " ")}; ${work.replace("-", " ")})`;
}

export function hookParagraphs(hooks: HookReplay[], { paint, width }: Screen, verbose: boolean): string[][] {
  const listed = ({ title, turns }: StopGroup): string[] => {
    const shown = verbose ? turns : turns.slice(0, TURNS_SHOWN);
    return [
      `${plainLine(title)}: ${turns.length}`,
      ...shown.flatMap((stop) => [
        `  ${plainLine(stopLine(stop))}`,
        paint("dim", `    ${plainLine(stop.reason, verbose ? Infinity : width - 4)}`),
      ]),
      ...(turns.length > shown.length ? [`  ⋮ ${turns.length - shown.length} more; --verbose shows them`] : []),
    ];
  };
  const named = (each: HookReplay): string[] => (hooks.length > 1 ? [plainLine(each.hook)] : []);
  return [
    ...hooks.map((each) => [...named(each), paint("bold", hookSummary(each))]),
    ...differencesOf(hooks).map(listed),
    ...hooks.flatMap((each) => [named(each), ...mistakesOf(each).map(listed)]),
  ];
}
