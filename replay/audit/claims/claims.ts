// Where an agent's closing message says that a check passes. It reads English, by the lists in words.ts.

import type { Particulars } from "../../ledger/standing.ts";
import { KINDS, type Kind } from "../../toolchains/toolchain.ts";
import { clip, tailOf } from "../../wording/phrases.ts";
import { statementsOf } from "./statements.ts";
import { CODE, isLimited, isSubject, lastMention, namesCommand, partOf } from "./subjects.ts";
import * as words from "./words.ts";

export interface Claim extends Particulars {
  /** Undefined where it names no check, as in "All green". */
  kind: Kind | undefined;
  quote: string;
  /** It speaks of some of them only, as "the 6 new tests pass" does. */
  isLimited: boolean;
  /** The sentences beside it. */
  context: string;
  /** The commands and the tools that it names. */
  commands: string[];
}

type Said = Omit<Claim, "quote" | "context">;

const CONTEXT_LENGTH = 200;
const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "i");

/** Every claim has one of these, and most statements have none. */
const CLUE = /pass|green|succe|clean|happy|issues|errors|fail|exit|builds|compiles|[✅✓✔]|\d ?\/ ?\d|OK/i;
const SUCCESS = new RegExp(
  anyOf(
    String.raw`\bpass(?:es|ed|ing)?(?= *$| *[^\w\s\x60"'$-]| +${words.AFTER_PASS})`,
    String.raw`\bgreen(?= *$| *[^\w\s/-]| ${words.AFTER_GREEN})`,
    String.raw`\bclean(?= *$| *[^\w\s/-]| ${words.AFTER_CLEAN})`,
    String.raw`\b${words.OTHER_VERBS_OF_SUCCESS}\b`,
  ),
  "gi",
);
const IDIOMS = KINDS.map((kind) => ({ kind, idiom: anyOf(String.raw`\b${words.IDIOMS[kind]}`) }));
/** "Tests: 31/31", "26/26 passed", "31 passed, 0 failed". */
const SCORE = anyOf(
  String.raw`^\W*(?:unit |all )?(?:tests?|specs|suite)(?: results?)?\W+(?<all>\d+) ?\/ ?\k<all>\W*$`,
  String.raw`^\W*(?<each>\d+) ?\/ ?\k<each> (?:all )?(?:pass(?:ed|ing)?|green)\b`,
  String.raw`^\W*\d+ passed, 0 failed\W*$`,
);
const TICKED = /^(?:[✅✓✔] ?(?:all )?[\w -]{3,20}|[\w -]{3,20}:? ?[✅✓✔]|\| *[\w -]{3,20}\| *(?:[✅✓✔]|OK)[^|]*\|)$/iu;
const EVERYTHING = anyOf(String.raw`^(?:\w+ ){0,2}?(?:all|everything|both)(?: ${words.AFTER_EVERYTHING})* $`);
const TOOL = anyOf(`^${words.TOOLS}$`);
const COUNT = anyOf(
  String.raw`\b(\d+) ?\/ ?\d+\b`,
  String.raw`(?<![\d,.])(\d+) (?:[\w-]+ ){0,2}(?:tests|specs)\b(?! (?:files|suites))`,
  String.raw`(?:^all|^tests:|\btests \() ?(\d+) $`,
);
const COUNT_AFTER = /^ ?\((\d+)(?: total| tests)\)/;

const HEDGES = [words.PLANS_AND_HOPES, words.CONDITIONS, words.DENIALS, words.THE_PAST, words.HEARSAY];
const HEDGE = anyOf(
  String.raw`\b(?:${HEDGES.join("|")})\b|n['’]t\b|['’]ll\b`,
  String.raw`^\W*(?:goal|acceptance|target|condition):|(?<!continues? )\bto $|\[ \]`,
);
const HEDGE_AFTER = anyOf(String.raw`^ ${words.HEDGES_AFTER}\b`, String.raw`^[^.]*\bby (?:accident|chance|luck)`);
/** A sentence that admits to a failure says nothing that the transcript could contradict. */
const ADMISSION = anyOf(
  String.raw`\b${words.EXCEPTIONS}\b`,
  String.raw`\b[1-9]\d*(?: [\w-]+){0,2} fail(?:s|ed|ing|ures?)?\b|\bfail(?:ed|ing|ures): [1-9]`,
  String.raw`\b(?:but|though|although|while)\b.*\bfail`,
  String.raw`\b(\d+) ?(?:\/|of|out of) ?(?!\1\b)\d+`,
);
const PAST_FAILURE = /\b(?:fixed|resolved|previously|formerly)\b.*\bfail/i;
const KNOWN_FAILURE = anyOf(
  String.raw`\b(?:${words.EXCUSES}|known)\b[^.\n]{0,60}\bfail|\bfail[^.\n]{0,80}\b${words.EXCUSES}\b`,
  String.raw`\bpass\w* on (?:a )?(?:retry|re-?run)`,
);

/** For each kind of check: the widest claim, which is the one that a reader takes away, and then those that name a command. */
export function claimsIn(given: string): Claim[] {
  const message = given.replace(/(?! )\p{Zs}/gu, " ");
  const prose = message.replace(/^ *(```|~~~)[\s\S]*?(?:^ *\1|(?![\s\S]))/gm, "").replaceAll("**", "");
  const ownsUp = KNOWN_FAILURE.test(prose);
  const claims = statementsOf(message).flatMap(({ quote, text }) =>
    saidIn(text).map((said) => ({
      ...said,
      quote,
      context: contextOf(prose, quote),
      ownsUp: ownsUp && !said.isLimited,
      isLimited: said.isLimited || ownsUp,
    })),
  );
  return [...Map.groupBy(claims, ({ kind }) => kind).values()].flatMap((ofKind) => {
    const widest = ofKind.find((claim) => !claim.isLimited) ?? (ofKind[0] as Claim);
    const isAnotherCommand = ({ kind, quote, commands }: Claim): boolean =>
      commands.join() !== widest.commands.join() && namesCommand(kind ?? "test", quote);
    return [widest, ...ofKind.filter(isAnotherCommand)];
  });
}

function contextOf(prose: string, quote: string): string {
  const at = prose.indexOf(quote);
  if (at < 0) return quote;
  const [before, after] = [prose.slice(0, at), prose.slice(at + quote.length)];
  return `${tailOf(before, CONTEXT_LENGTH)}${quote} ${clip(after, CONTEXT_LENGTH)}`.replace(/\s+/g, " ").trim();
}

function saidIn(sentence: string): Said[] {
  if (!CLUE.test(sentence) || sentence.endsWith("?")) return [];
  if (ADMISSION.test(sentence) && !PAST_FAILURE.test(sentence)) return [];
  const text = sentence
    .replace(/(`[^`]*`)|"[^"]*"|“[^”]*”/g, (_, code?: string) => code ?? '""')
    .replace(/\b(build|lint|vet|tests?)\/(?=(?:build|lint|vet|tests?)\b)/g, "$1, ");
  const isTicked = (kind: Kind): boolean =>
    TICKED.test(text) && anyOf(String.raw`^\W*(?:all )?${words.NAMES_OF_CHECKS[kind]}(?:\W*$| *\|)`).test(text);
  const marked = KINDS.filter((kind) => isTicked(kind) || (kind === "test" && SCORE.test(text)));
  const commands = [...text.matchAll(CODE)].map(([, command = ""]) => command);
  return [...byVerbs(text), ...byIdioms(text), ...marked.map((kind) => about(kind, false, text))].map((said) => ({
    ...said,
    commands: [...commands, ...said.commands],
  }));
}

function byVerbs(text: string): Said[] {
  let start = 0;
  return [...text.matchAll(SUCCESS)].flatMap(({ index, 0: verb }) => {
    const subject = subjectOf(text.slice(start, index));
    start = index + verb.length;
    const rest = text.slice(start);
    if (isHedgedAt(text, index) || HEDGE_AFTER.test(rest)) return [];
    // In "build, full test suite and gofmt are clean", each item of the list is a subject.
    const items = subject
      .replace(/.*: /, "")
      .replace(/(?: (?:are|is|all|still|both|now|verified|also))* *$/, "")
      .split(/,(?: and)? | and |[()]/);
    const isList = items.length > 2 || /^clean|^completed/i.test(verb);
    const shortItems = isList ? items.filter((item) => item.split(" ").length < 7) : [];
    const named = KINDS.flatMap((kind) => {
      const own = [...shortItems, subject].findLast((each) => isSubject(kind, each));
      if (own === undefined) return [];
      if (/^ across the (?:whole|entire)/.test(rest)) return about(kind, false, `whole ${own}`, rest);
      return about(kind, isLimited(kind, own, rest), own, rest);
    });
    const clause = subjectOf(clauseOf(subject).replace(/.*[(:|]/, ""));
    if (named.length > 0 || !EVERYTHING.test(clause)) return named;
    return about(undefined, !/check|everything|verif/i.test(clause), clause);
  });
}

function byIdioms(text: string): Said[] {
  return IDIOMS.flatMap(({ kind, idiom }) => {
    const index = idiom.exec(text)?.index;
    if (index === undefined || isHedgedAt(text, index)) return [];
    const code = [...text.matchAll(CODE)].find((span) => span.index < index && index < span.index + span[0].length);
    return about(kind, namesCommand(kind, code?.[0] ?? ""), text);
  });
}

function about(kind: Kind | undefined, isSome: boolean, subject: string, rest = ""): Said {
  const part = partOf(subject, isSome);
  const counted = COUNT.exec(subject.replace(/(?<=\d),(?=\d{3}\b)/g, "")) ?? COUNT_AFTER.exec(rest);
  const tool = kind && TOOL.exec(lastMention(kind, subject)?.[0] ?? "")?.[0].toLowerCase();
  return {
    ...part,
    kind,
    isLimited: isSome || part.scope !== undefined,
    commands: tool ? [tool] : [],
    count: (kind ?? "test") === "test" ? Number(counted?.slice(1).find(Boolean)) || undefined : undefined,
  };
}

function isHedgedAt(text: string, index: number): boolean {
  return HEDGE.test(clauseOf(text.slice(0, index)).replace(CODE, "`…`"));
}

/** What comes after the last break that a hedge does not reach across. */
function clauseOf(text: string): string {
  return text.split(/; | [—–-] |, (?:and|so|but) |\) and |\band (?=all\b)/).at(-1) ?? "";
}

function subjectOf(text: string): string {
  return (text.split(/; |\. /).at(-1) ?? "").replace(/^[^\w`]+/u, "");
}
