// A turn's view in the terminal.

import { filesLine, type LineShown, partLine, shortViewOf, type TurnView } from "../playback/turn-view.ts";
import { count } from "../wording/phrases.ts";
import { plain, plainLine } from "./plain.ts";
import type { Screen, Tone } from "./screen.ts";

const MARGIN = "    ";
const LABEL_WIDTH = 9;
const OUTPUT_LINES = 6;
export const RUN_TONES: Record<LineShown["parts"][number]["result"], Tone> = {
  passed: "good",
  failed: "bad",
  unknown: "dim",
};

/** Its output then stands beside the flag, and is not shown twice. */
export function isShownByFlag({ flags }: TurnView, line: LineShown): boolean {
  return flags.some(({ lines = [] }) => lines.some((each) => isSameLine(each, line)));
}

/** The evidence of a flag, less what an earlier flag has shown. */
export function freshLinesOf({ flags }: TurnView, index: number): LineShown[] {
  const earlier = flags.slice(0, index).flatMap(({ lines = [] }) => lines);
  return (flags[index]?.lines ?? []).filter(
    (line, at, own) => ![...earlier, ...own.slice(0, at)].some((each) => isSameLine(each, line)),
  );
}

function isSameLine(a: LineShown, b: LineShown): boolean {
  return a.turn === b.turn && a.line === b.line && a.output === b.output;
}

export function shortTurnLines(view: TurnView, screen: Screen): string[] {
  return shortViewOf(view).map(([label, text]) => labelled(label, plainLine(text, screen.width - 14), screen));
}

export function turnLines(view: TurnView, screen: Screen): string[] {
  const { paint, width } = screen;
  const words = (label: string, text: string | null): string[] =>
    text ? [labelled(label, plainLine(text), screen)] : [];
  const block = (text: string, most = OUTPUT_LINES): string[] =>
    plain(text)
      .split("\n")
      .filter(Boolean)
      .slice(-most)
      .map((line) => labelled("", paint("dim", `│ ${plainLine(line, width - 16)}`), screen));
  const results = ({ parts }: LineShown): string =>
    parts.map((part) => paint(RUN_TONES[part.result], plainLine(partLine(part)))).join("; ");
  const ran = view.lines.flatMap((line) => [
    labelled("ran", results(line), screen),
    ...(isShownByFlag(view, line) ? [] : block(line.output)),
  ]);
  const flags = view.flags.flatMap(({ words: kind, detail, tone, diff = "" }, index) => [
    labelled("flag", `${paint(tone, kind)}: ${plainLine(detail)}`, screen),
    ...freshLinesOf(view, index).flatMap((line) => [
      ...(line.parts.length > 1 ? [labelled("", results(line), screen)] : []),
      ...block(line.output),
    ]),
    ...block(diff, Infinity),
  ]);
  return [
    ...words("asked", view.asked),
    ...words("changed", filesLine(view)),
    ...words("ran", view.omitted.lines > 0 ? `${count(view.omitted.lines, "earlier check")}, and then:` : null),
    ...(ran.length > 0 ? ran : words("ran", "no check")),
    ...words("said", view.closing),
    ...flags,
    ...words("next", view.next),
  ];
}

function labelled(label: string, text: string, { paint }: Screen): string {
  return `${MARGIN}${paint("dim", label.padEnd(LABEL_WIDTH))}${text}`;
}
