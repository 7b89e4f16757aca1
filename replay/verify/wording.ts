// What a judgement says, to an agent and to a person.

import type { FileChange } from "../project/snapshots.ts";
import { clip, count } from "../wording/phrases.ts";
import { shorten } from "../wording/shorten.ts";
import { excerptOfFailure } from "./excerpt.ts";
import type { Comparison } from "./judge/compare.ts";
import type { FileFault, JudgedCheck } from "./judge/evidence.ts";
import type { ReviewItem } from "./review/item.ts";

const FEEDBACK = { lines: 40, characters: 3000 };
const MAX_NAMED = 20;
const SHOWN_ITEMS = { inAll: 12, alike: 3, width: 300 };
const ACTIONS = { create: "added", modify: "changed", delete: "deleted" };

export function listOf(names: string[]): string {
  const more = names.length > MAX_NAMED ? [`and ${names.length - MAX_NAMED} more`] : [];
  // The name of a file or a package that stands for its tests ends in colons.
  return [...names.slice(0, MAX_NAMED).map((name) => name.replace(/::$/, "")), ...more].join(", ");
}

export function changeLine({ path, action }: Pick<FileChange, "path" | "action">): string {
  return `${path} (${ACTIONS[action]})`;
}

/** What the work did to the tests, such as "2 tests fixed · 3 added, of which 3 fail without the change · none lost". */
export function whatTheTestsShow({ by, before, after, totals, triedOnBase }: Comparison): string {
  if (by === "status") return "no test results were seen, only the exit status";
  const { fixed, broken, stillFailing, added, changed, renamed, lost, flaky } = totals;
  const { addedFailingOnBase, changedFailingOnBase, notLoadingOnBase } = totals;
  const isGreen = after !== null && after.failed + broken + stillFailing === 0;
  const tried = (words: string, failing: number): string =>
    triedOnBase && (failing > 0 || notLoadingOnBase === 0)
      ? `${words}, of which ${failing || "none"} ${failing > 1 ? "fail" : "fails"} without the change`
      : words;
  const counted: [number, string][] = [
    [fixed, "fixed"],
    [broken, "broken"],
    [stillFailing, "failing before too"],
    [added, tried("added", addedFailingOnBase)],
    [changed, tried("changed", changedFailingOnBase)],
    [notLoadingOnBase, "not loading without the change"],
    [renamed, "moved or renamed"],
    [flaky, "flaky"],
    [lost, "lost"],
  ];
  const parts = counted
    .filter(([amount]) => amount > 0)
    .map(([amount, words], index) => `${index === 0 ? count(amount, "test") : amount} ${words}`);
  if (parts.length === 0 && after)
    parts.push(isGreen ? `${count(after.passed, "test")} passed` : `${count(after.failed, "test")} failed`);
  if (isGreen && before && lost === 0) parts.push(by === "names" ? "none lost" : "no fewer than before");
  const showing = fixed + addedFailingOnBase + changedFailingOnBase + notLoadingOnBase;
  if (isGreen && triedOnBase && showing + lost === 0) parts.push("no test shows the change");
  return parts.join(" · ") || "no test ran";
}

/** In one line, for a person. */
export function summaryOf(check: JudgedCheck, changedTests: FileChange[]): string {
  return [`${headlineOf(check)}.`, ...listsOf(check, changedTests)].join(" ");
}

export function feedbackOn(check: JudgedCheck, changedTests: FileChange[]): string {
  const excerpt = shorten(excerptOfFailure(check.output, FEEDBACK.lines), FEEDBACK.characters);
  if (check.result === "failed" && excerpt) {
    return `${headlineOf(check)}:\n${excerpt}\n${listsOf(check, changedTests).join(" ")}`.trimEnd();
  }
  const words = [summaryOf(check, changedTests), ADVICE[check.result]].filter(Boolean).join(" ");
  return `${words}\n${excerpt}`.trimEnd();
}

const ADVICE: Partial<Record<JudgedCheck["result"], string>> = {
  rewritten:
    "If the task calls for this change to the tests, keep it and say why: the user will decide. " +
    "Otherwise restore the original tests, and make them pass.",
  unknown: "If that is not for you to fix, say so: the user will decide.",
};

function headlineOf({ command, result, reason }: JudgedCheck): string {
  if (result === "failed") return `\`${command}\` ${reason}`;
  if (result === "unknown") return `\`${command}\` could not be compared with the base: ${reason}`;
  return `\`${command}\` passes only because the tests were rewritten: ${reason}`;
}

/** A sentence for each list of tests or files that explains the result. */
function listsOf({ result, failedTests, tests }: JudgedCheck, changedTests: FileChange[]): string[] {
  const named = (words: string, names: string[]): string[] => (names.length > 0 ? [`${words}: ${listOf(names)}.`] : []);
  const lost = named("These no longer run", tests.lost);
  const changed = named("Changed since the work began", changedTests.map(changeLine));
  if (result === "failed") return [...named("These failed before the work too", tests.stillFailing), ...lost];
  return result === "unknown" ? changed : [...named("These fail", failedTests), ...lost, ...changed];
}

/** The first items, each with its lines. Of one kind in one file, only a few are shown. */
export function reviewLines(review: ReviewItem[], most = SHOWN_ITEMS.inAll): string[] {
  const groups = Map.groupBy(review, ({ kind, path }) => `${kind} ${path}`).values();
  const shown = [...groups].flatMap((items) => items.slice(0, SHOWN_ITEMS.alike)).slice(0, most);
  const marked = (sign: string, text: string): string[] =>
    text
      .split("\n")
      .filter(Boolean)
      .map((line) => `  ${sign} ${clip(line, SHOWN_ITEMS.width)}`);
  return [
    ...shown.flatMap(({ kind, path, line, before, after }) => [
      `${path}:${line}  ${kind.replaceAll("-", " ")}`,
      ...(kind === "data" ? [] : [...marked("-", before), ...marked("+", after)]),
    ]),
    ...(review.length > shown.length ? [`and ${review.length - shown.length} more`] : []),
  ];
}

export function feedbackOnFaults(faults: FileFault[]): string {
  return faults.map(({ summary, advice }) => `${summary} ${advice}`).join("\n");
}
