// Which of the earlier tests go on under another name, which are lost, and which are new.

import type { TestRun } from "../test-run.ts";
import type { RunsOfCheck } from "./results.ts";
import { didRun, failsIn, hasTest, neverLoaded, placeOfTest, ranIn } from "./results.ts";

/** A test whose text the work has changed, or that it has renamed. Its titles are as they are written in its file. */
export interface EditedTest {
  was: { path: string; title: string };
  now: { path: string; title: string };
  isChanged: boolean;
}

export interface Succession {
  lost: string[];
  added: string[];
  /** The new names of those that were moved or renamed. */
  renamed: string[];
}

/** Gives an old name and a new one the same key if they are one test. */
type Kinship = (name: string, side: "was" | "now") => unknown;

export function successionOf({ now, before, original }: RunsOfCheck, edited: EditedTest[]): Succession {
  const earlier = [before, original].filter((run) => run !== undefined);
  if (earlier.length === 0) return { lost: [], added: [], renamed: [] };
  // A run that fails may have stopped early, so what it does not name may still be there.
  const isGone = (name: string): boolean =>
    !didRun(now, name) && (hasTest(now, name) || !(now.isPartial || neverLoaded(now, name)));
  const lost = new Set(earlier.flatMap(ranIn).filter(isGone));
  // Tests inside a source file move with it, so the run of the original tests has their new names too.
  const heirs = new Set(ranIn(now).filter((name) => !hasTest(before ?? original ?? now, name)));
  const pair = (keyOf: Kinship): string[] => {
    const waiting = Map.groupBy(lost.size > 0 ? heirs : [], (name) => keyOf(name, "now"));
    return [...lost].flatMap((name) => {
      const key = hasTest(now, name) ? undefined : keyOf(name, "was");
      const heir = key === undefined ? undefined : waiting.get(key)?.shift();
      if (heir === undefined) return [];
      lost.delete(name);
      heirs.delete(heir);
      return [heir];
    });
  };

  const editOf = editFinder(edited);
  const renamed = [...pair(titleOfTest), ...pair(editOf)];
  const { superseded, fleeting } = fleetingNames(before, original ?? now);
  for (const name of original ? superseded : []) lost.delete(name);
  const isFleeting = new Set(original ? fleeting : superseded);
  for (const keyOf of [withoutNumbers, placeOfTest]) {
    pair((name, side) => (side === "now" || isFleeting.has(name) ? keyOf(name) : undefined));
  }
  // With the same tests, one that the base's failure kept from running is not new.
  const isNew = (name: string): boolean =>
    original ? !hasTest(original, name) : !before?.failure || !(before.isPartial || neverLoaded(before, name));
  return { lost: [...lost], added: [...heirs].filter(isNew), renamed };
}

/** Where two runs of the same tests have as many names, but other ones, chance or the source gives those. */
export function fleetingNames(
  before: TestRun | undefined,
  again: TestRun,
): Record<"superseded" | "fleeting", string[]> {
  const superseded = before ? ranIn(before).filter((name) => !hasTest(again, name) && !neverLoaded(again, name)) : [];
  const fleeting = before ? ranIn(again).filter((name) => !hasTest(before, name) && !failsIn(before, name)) : [];
  return fleeting.length >= superseded.length ? { superseded, fleeting } : { superseded: [], fleeting: [] };
}

/** Finds the edit of the text that gave a result its name. */
export function editFinder(edited: EditedTest[]): (name: string, side: "was" | "now") => EditedTest | undefined {
  const patterns = edited.map(({ was, now }) => ({ was: patternOfTitle(was.title), now: patternOfTitle(now.title) }));
  return (name, side) => {
    const [file] = /^[^:]+\.(?:py|[cm]?[jt]sx?)(?=::)/.exec(name) ?? [""];
    return edited.find((edit, index) => edit[side].path.endsWith(file) && patterns[index]?.[side].test(name));
  };
}

/** A table's cases fill in its title's placeholders, or follow it. Go writes a space as an underscore. */
export function patternOfTitle(title: string): RegExp {
  const parts = title.split(/%[a-z#]|\$\{[^}]*\}|\$[\w.]+/);
  const literal = parts.map((part) => part.replace(/[^\w ]/g, "\\$&").replaceAll(" ", "[ _]")).join(".*");
  return /\w/.test(parts.join("")) ? new RegExp(`(?:^|::| > |/)${literal}(?:$|[[(]| > | #\\d+$)`) : /(?!)/;
}

/** A test's own name, without its file, class or suite. */
export function titleOfTest(name: string): string {
  return name.replace(/^[^[]*(?:::| > )/, "");
}

function withoutNumbers(name: string): string {
  return name.replace(/[\w.-]*\d[\w.:-]*/g, "");
}
