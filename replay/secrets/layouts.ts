// Finds a secret that a layout sets apart from its name: in an indented block below it, or in a table's column.

import { isSecretName } from "./names.ts";
import { isSecretSetting } from "./settings.ts";
import type { Span } from "./span.ts";

/** The openings that have no secret's name in them. */
export const LAYOUT_CLUES = 'variable "|stringData:|tokens:';
const MAX_LINES = 200;
/** What a listing puts before a line of a file. */
const MARGIN = /^ *\d+[\t→]|^[+-](?= {2}|\w)/;
/** As `password: |`, `secrets:` and Terraform's `variable "db_password" {` are. */
const OPENING =
  /^[\s-]*(?<kind>variable )?["']?(?<name>[\w.-]+)["']?(?:: *(?:(?<text>[|>][-+]?)|(?<brace>\{))?| \{)\s*$/;
const ITEM = /^(?<lead>\s*(?:- )?(?:["']?(?<key>[\w.-]+)["']? *(?::(?= |$)|=) *)?)(?<value>.*?),?\s*$/;
const HOLDS_SECRETS = /^(?:secrets|passwords|tokens|api_?keys|stringData)$/i;
const SEPARATORS = [/ *[|│] */g, /\t/g, /,/g, / {2,}/g];
const HEADING = /^"?[A-Za-z_][\w .-]{0,30}"?$/;
const RULE = /^[\s|│+:=─┼├┤-]*$/;

interface Line {
  text: string;
  /** Where `text` begins in the whole. */
  at: number;
}

/** `start` is the start of a line that holds a clue. */
export function spansInLayout(text: string, start: number): Span[] {
  const lines = linesFrom(text, start);
  const first: Line | undefined = lines.next().value;
  if (!first || first.text.length > 300) return [];
  const opening = OPENING.exec(first.text)?.groups;
  return opening ? spansInBlock(first, opening, lines) : spansInTable(first, lines);
}

function* linesFrom(text: string, start: number): Generator<Line> {
  for (let [at, left] = [start, MAX_LINES]; at < text.length && left > 0; left -= 1) {
    const end = text.indexOf("\n", at) + 1 || text.length;
    const margin = MARGIN.exec(text.slice(at, at + 12))?.[0].length ?? 0;
    yield { text: text.slice(at + margin, end).trimEnd(), at: at + margin };
    at = end;
  }
}

function spansInBlock(
  first: Line,
  { kind, name = "", text: isText, brace }: Record<string, string>,
  rest: Iterable<Line>,
): Span[] {
  const depthOf = ({ text }: Line): number => text.search(/[^\s-]/);
  const inside: Line[] = [];
  for (const line of rest) {
    if (line.text.length > 2000 || (line.text && depthOf(line) <= depthOf(first))) break;
    if (line.text) inside.push(line);
  }
  const isSensitive = kind !== undefined && inside.some(({ text }) => /^\s*sensitive *= *true/.test(text));
  if (!isSensitive && !HOLDS_SECRETS.test(name) && !isSecretSetting(name, "a-value")) return [];
  if (isText) return inside.map((line) => [line.at + line.text.search(/\S/), line.at + line.text.length]);
  return inside.flatMap((line): Span[] => {
    const { lead = "", key, value = "" } = ITEM.exec(line.text)?.groups ?? {};
    const isNamedSecret = HOLDS_SECRETS.test(name) && depthOf(line) === depthOf(inside[0] as Line);
    // A list under `secrets:` names them, and a bare line below a name may be the body of `if password:`.
    const isBare = !kind && !brace && !/^secrets$/i.test(name) && !/\s/.test(value);
    const isValue = key === undefined ? isBare : key === "default" || key === "value" || isNamedSecret;
    return isValue && !/^(?:var|local)\./.test(value) ? spanIfSecret(value, line.at + lead.length) : [];
  });
}

/** The first line is the heading of a column of secrets, or a row that has a secret's name beside its value. */
function spansInTable(first: Line, rest: Iterable<Line>): Span[] {
  const separator = SEPARATORS.find((each) => first.text.trim().search(each) >= 0);
  if (!separator) return [];
  const cells = cellsOf(first, separator);
  const isName = ({ text }: Line): boolean => HEADING.test(text) && isSecretSetting(text.replace(/"/g, ""), "a-value");
  const [name, value] = cells;
  if (name && value && cells.length === 2 && /^[A-Z\d]+(?:_[A-Z\d]+)+$/.test(name.text) && isName(name)) {
    return /\s/.test(value.text) ? [] : spanIfSecret(value.text, value.at);
  }
  if (cells.length < 2 || !cells.every(({ text }) => HEADING.test(text))) return [];
  const columns = cells.flatMap((cell, index) =>
    isName(cell) && isSecretName(cell.text.replace(/.* (?!key)/i, "")) ? [index] : [],
  );
  const spans: Span[] = [];
  for (const line of columns.length > 0 ? rest : []) {
    if (line.text && RULE.test(line.text)) continue;
    const row = cellsOf(line, separator);
    if (row.length !== cells.length) break;
    const values = columns.map((index) => row[index] as Line).filter(({ text }) => !/\s/.test(text));
    spans.push(...values.flatMap(({ text, at }) => spanIfSecret(text, at)));
  }
  return spans;
}

function cellsOf({ text, at }: Line, separator: RegExp): Line[] {
  const inner = text.replace(/\s*[|│]$/, "");
  let from = inner.search(/[^\s|│]/);
  const cells: Line[] = [];
  for (const { 0: gap, index } of inner.matchAll(separator)) {
    if (index < from) continue;
    cells.push({ text: inner.slice(from, index), at: at + from });
    from = index + gap.length;
  }
  return [...cells, { text: inner.slice(from), at: at + from }];
}

function spanIfSecret(quoted: string, at: number): Span[] {
  const [, quote = "", value = quoted] = /^(["'])(.*)\1(?: +#.*)?$/.exec(quoted) ?? [];
  const isSecret =
    value.length >= 4 && isSecretSetting("password", value) && !/^(?:pass|return|break|continue|raise)$/.test(value);
  return isSecret ? [[at + quote.length, at + quote.length + value.length]] : [];
}
