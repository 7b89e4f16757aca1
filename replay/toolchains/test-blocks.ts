// Finds each test in a file's text, by its language's pattern and by indentation.

import { TOOLCHAINS } from "./table.ts";

export interface TestBlock {
  title: string;
  /** Its first and last line, from 1. */
  line: number;
  lastLine: number;
  /** Without its title. */
  tokens: string[];
}

/** A function's name, or a call's first argument. That call may follow one with a table of cases. */
const TITLE =
  /\b(?:def|func|fn|fun|void|Task) +`?(\w+)|(?:^[\w.]+\(\s*|[)`]\(\s*|^\s*(?:it|test) )(["'`])((?:\\.|(?!\2)[^\\])*)\2\s*(?:[,)]|do\b)/;
/** These begin as a test does. */
const NO_TEST = /^(?:func TestMain|\w+\.(?:describe|step|use|extend|before|after|setTimeout|slow|info))/;
const ATTRIBUTE = /^\s*(?:@|#?\[)/;

export function testBlocksOf(path: string, text: string): TestBlock[] {
  const { test } = TOOLCHAINS.find(({ source }) => source.test(path)) ?? {};
  const lines = test ? text.split(/\r?\n/) : [];
  const starts = new RegExp(test ?? "", "g");
  return lines.flatMap((line, index) => {
    const offsets = /^\s*(?:\/\/|\*|# )/.test(line) ? [] : [...line.matchAll(starts)].map((match) => match.index);
    return offsets.flatMap((from, at) => {
      const last = at + 1 < offsets.length ? index : lastLineOf(lines, index);
      const body = [line.slice(from, offsets[at + 1]), ...lines.slice(index + 1, last + 1)].join("\n");
      const found = NO_TEST.test(body) ? null : TITLE.exec(body);
      const title = found?.[1] ?? found?.[3];
      if (!title) return [];
      const tokens = codeTokensOf(body.replace(title, ""));
      return [{ title: title.replace(/\\(?=\W)/g, ""), line: index + 1, lastLine: last + 1, tokens }];
    });
  });
}

/** Words and signs, without those that a formatter or a linter would change. */
export function codeTokensOf(code: string): string[] {
  return code.replace(/\b(?:var|let|const) /g, "").match(/\w+|[^\s\w"'`,;(){}]/g) ?? [];
}

function lastLineOf(lines: string[], first: number): number {
  const depthOf = (index: number): number => lines[index]?.search(/\S/) ?? -1;
  let last = first;
  for (let index = first + 1; index < lines.length; index += 1) {
    if (depthOf(index) < 0) continue;
    const previous = lines[last] ?? "";
    const followsAttribute = depthOf(last) === depthOf(first) && ATTRIBUTE.test(previous) && !/\}\s*$/.test(previous);
    const goesOn = followsAttribute || /^\s*(?:[)\]{}`]|end\b)/.test(lines[index] ?? "");
    if (depthOf(index) < depthOf(first) || (depthOf(index) === depthOf(first) && !goesOn)) break;
    last = index;
  }
  return last;
}
