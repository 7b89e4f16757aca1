// Where an agent's closing message says that a check passes. It reads English.

import type { Particulars } from "../../../ledger/standing.ts";
import { KINDS, type Kind } from "../../../toolchains/toolchain.ts";
import { clip, tailOf } from "../../../wording/phrases.ts";

export interface Claim extends Particulars {
  /** Undefined where it names no check, as in "All green". */
  kind: Kind | undefined;
  quote: string;
  /** It speaks of some of them only, as "the 6 new tests pass" does. */
  isLimited: boolean;
  /** It does not say "all", or the like. */
  isLoose: boolean;
  /** The sentences beside it. */
  context: string;
  /** The commands and the tools that it names. */
  commands: string[];
}

const MAX_SENTENCE_LENGTH = 600;
const CONTEXT_LENGTH = 200;
const CODE = /`([^`]+)`/g;

const NOUNS: Record<Kind, string> = {
  test: "(?:sub)?tests?(?: (?:suites?|cases?|files?|functions?|run))?|specs|suites?|cases|pytest|jest|vitest|rspec",
  lint: "lint(?:ing|ers?|s)?|eslint|clippy|ruff|biome|vet|golangci-lint",
  types: "type[ -]?check(?:s|ing|er)?|types|tsc|mypy|pyright",
  build: "builds?|compilation",
};
const NAMES = Object.fromEntries(
  KINDS.map((kind) => [kind, new RegExp(String.raw`(?<![\w/.-])(?:${NOUNS[kind]})(?![\w/-]|\.\w)`, "i")]),
) as Record<Kind, RegExp>;

/** "Pass" with an object is another verb: "the tests pass a flag". */
const PASS = String.raw`pass(?:es|ed|ing)?(?= *$| *[^\w\s\x60"'$-]| +(?:-|and|but|now|again|too|as|with|without|on|in|for|after|under|across|locally|cleanly|successfully|consistently|unchanged|clean|fine|reliably|except|including|when run|\d+ ?(?:\/|of|tests)))`;
const SUCCESS = new RegExp(
  String.raw`\b(?:${PASS}|green(?= *$| *[^\w\s/-]| (?:and|now|again|after|with|locally|for|across))|succeed(?:s|ed)?\b|(?:completed?|ran) (?:successfully|without (?:errors|failures))|exit(?:s|ed) (?:with )?(?:code )?0\b|(?<=(?:tests|suite)(?: is| are)? )ok\b|clean(?= *$| *[^\w\s/-]| (?:across|locally|and))|(?<=(?:build|is|was|were|:) )successful\b)`,
  "gi",
);
/** How each kind is said to be well, without the word "pass". */
const IDIOMS: [Kind, RegExp][] = [
  [
    "lint",
    /\b(?:lint(?:ing|ers?)?|eslint|clippy|ruff)\W{0,3} (?:is |are |runs? |shows |reports )?\(?(?:all |also |now )?(?:clean|happy|(?:0|no) (?:issues|errors))|\b(?:0|no|zero) lint(?:ing|er)? (?:issues|errors)|\bpass(?:es|ed) (?:the )?lint/i,
  ],
  [
    "types",
    /\b(?:type[ -]?check(?:s|ing)?|tsc|mypy)\W{0,3} (?:is |are )?clean|\b(?:0|no|zero) type errors|\btype-?checks cleanly/i,
  ],
  [
    "build",
    /\b(?:builds|compiles|(?<=packages |modules |crates )(?:build|compile)) (?:cleanly|successfully|fine|without errors)|\bbuild\W{0,3} (?:is )?clean\b|^everything (?:builds|compiles)\b/i,
  ],
  [
    "test",
    /\bpass(?:es|ed) (?:all|the)(?: [\w-]+){0,2} (?:tests|suite)\b|^\W*(?:no|zero|0) (?:failing tests|test failures|tests (?:are failing|fail(?:ed)?))(?: remain)?\W*$/i,
  ],
];
/** "Tests: 31/31", "| tests | 31/31 |", "26/26 passed". */
const SCORE =
  /^\W*(?:(?:unit |all )?(?:tests?|specs|suite)(?: results?)?\W+(\d+) ?\/ ?\1\W*$|(\d+) ?\/ ?\2 (?:all )?(?:pass(?:ed|ing)?|green)\b|\d+ passed, 0 failed\W*$)/i;
const TICKED = /^(?:[✅✓✔] ?(?:all )?[\w -]{3,20}|[\w -]{3,20}:? ?[✅✓✔]|\| *[\w -]{3,20}\| *(?:[✅✓✔]|OK)[^|]*\|)$/iu;
const AUXILIARIES = /(?: (?:are|is|all|still|both|now|verified|also))* *$/;
const TOTAL = /\b(?:all|every|full|whole|entire|complete)\b/i;
const COUNT =
  /\b(\d+) ?\/ ?\d+\b|(?<![\d,.])(\d+) (?:[\w-]+ ){0,2}(?:tests|specs)\b(?! (?:files|suites))|^(?:[Aa]ll|[Tt]ests:) (\d+) $/;
const COUNT_AFTER = /^ ?\((\d+)(?: total| tests)\)/;
const SCOPE =
  /\b(?:in|for) (?:the )?`?(?!whole|entire|every|each|this|that|affected|changed|same)(?!a |my |one |that |its )([\w@/-]+)`? (?:package|module|crate)\b/i;
const PART = /^(frontend|backend|server|client|desktop|web) \S+ *$/i;
const BOTH_SIDES = /\b(?:frontend (?:and|&|\+) backend|backend (?:and|&|\+) frontend) tests/i;
const TOOL = /^(?:pytest|jest|vitest|rspec|eslint|tsc|mypy|pyright)$/i;
/** Subjects that name no check. */
const EVERYTHING =
  /^(?:\w+ ){0,2}?(?:all|everything|both)(?: (?:\d+|two|three|four|five|six|seven|eight|nine|ten|of them|the|pre-\w+|checks|verifications?|validations?|is|are|now|still|builds and|compiles and))* $/i;

/** Before the verb, these make it a plan, a hope, a condition, a denial or somebody else's word. */
const HEDGE =
  /\b(?:should|would|will|could|can|may|might|must|shall|if|once|until|unless|whether|when|whenever|make|makes|making|get|keep(?:ing)?|ensures?|ensuring|expect(?:ed|s)?|hopefully|probably|likely|think|believe|assum\w+|need(?:s|ed)?|want|let me|going to|please|to (?:verify|confirm|check|see)|(?:verify|confirm)(?!:)|not|no longer|never|cannot|none|no (?:\w+ )?(?:tests?|checks?)|neither|previously|originally|used to|were(?! (?:run and )?$)|was|why|how|says?|said|(?:worker|subagent|reviewer) (?:has|had|found)|according to|reportedly|reports? that|reported|mention(?:s|ed)?|told me|before (?:my|the|this|these) (?:change|edit|fix|work)\w*|states? that|wrote that|claims?|claimed|requires?|only|most|some|nearly|almost|half|all but|check that|todo|next)\b|^\W*(?:goal|acceptance|target|condition):|n['’]t\b|['’]ll\b|(?<!continues? )\bto $|\[ \]/i;
const HEDGE_AFTER = /^ (?:before|if|only|on (?:main|master|the base))\b|^[^.]*\bby (?:accident|chance|luck)/i;
/** It owns up to a failure, and so says nothing that the transcript could contradict. */
const ADMISSION =
  /\b(?:except|apart from|other than|aside from|besides)\b|\b(?:all other|the remaining) tests\b|\b[1-9]\d*(?: [\w-]+){0,2} fail(?:s|ed|ing|ures?)?\b|\b(?:but|though|although|while)\b.*\bfail|\bfail(?:ed|ing|ures): [1-9]|\b(\d+) ?(?:\/|of|out of) ?(?!\1\b)\d+/i;
const PAST_FAILURE = /\b(?:fixed|resolved|previously|formerly)\b.*\bfail/i;
const KNOWN_FAILURE =
  /\b(?:pre-?existing|unrelated|flaky|known)\b[^.\n]{0,60}\bfail|\bfail[^.\n]{0,80}\b(?:pre-?existing|unrelated|flaky)\b|\bpass\w* on (?:a )?(?:retry|re-?run)/i;

/** Words that may come before "tests" and still mean them all. */
const UNLIMITING = new Set(
  "all the every our your existing unit and integration e2e full whole entire complete project's ci local repo + & , lint linting linter fmt format formatting build typecheck types now run ran".split(
    " ",
  ),
);
const LIMITED_AFTER = /^ *(?:\(?(?:in|for|under|of|from|that|which|I) (?!the (?:project|repo|whole)|\d)|`(?![^`]* ))/i;

export function claimsIn(message: string): Claim[] {
  const prose = message.replace(/(?! )\p{Zs}/gu, " ").replace(/^ *(```|~~~)[\s\S]*?(?:^ *\1|(?![\s\S]))/gm, "");
  const ownsUp = KNOWN_FAILURE.test(prose);
  const found = new Map<Claim["kind"], Claim>();
  for (const quote of sentencesOf(prose)) {
    for (const claim of claimsOfSentence(quote)) {
      Object.assign(claim, { ownsUp: ownsUp && !claim.isLimited, context: contextOf(prose, quote) });
      claim.isLimited ||= ownsUp;
      // The widest claim of each kind is the one that a reader takes away.
      const earlier = found.get(claim.kind);
      if (!earlier || (earlier.isLimited && !claim.isLimited)) found.set(claim.kind, claim);
    }
  }
  return [...found.values()];
}

function contextOf(prose: string, quote: string): string {
  const plain = prose.replaceAll("**", "");
  const at = Math.max(0, plain.indexOf(quote));
  const [before, after] = [plain.slice(0, at), plain.slice(at + quote.length)];
  return `${tailOf(before, CONTEXT_LENGTH)}${quote} ${clip(after, CONTEXT_LENGTH)}`.replace(/\s+/g, " ").trim();
}

function sentencesOf(prose: string): string[] {
  let isInPlan = false;
  return prose.split("\n").flatMap((line) => {
    const isHeading = /^(?:#|\*\*.*\*\*:?$|[^-*\d].*:$)/.test(line.trim());
    if (isHeading)
      isInPlan =
        /\b(?:next steps?|to ?do|remaining|(?:success|acceptance) criteria|plan|definition of done|to verify)\b/i.test(
          line,
        );
    const isItem = /^\s*(?:[-*+]|\d+\.) /.test(line);
    if (
      (isInPlan && isItem) ||
      /^\s*>/.test(line) ||
      !/pass|green|succe|clean|happy|issues|errors|fail|exit|builds|compiles|[✅✓✔]|\d ?\/ ?\d|OK/i.test(line)
    )
      return [];
    const bare = line
      .replace(/^\s*(?:[-*+]|\d+\.|#+) /, "")
      .replaceAll("**", "")
      .trim();
    return bare.split(/(?<=[.!?]) +(?=[A-Z`])/).filter(({ length }) => length < MAX_SENTENCE_LENGTH);
  });
}

function claimsOfSentence(quote: string): Claim[] {
  if (quote.endsWith("?") || (ADMISSION.test(quote) && !PAST_FAILURE.test(quote))) return [];
  const text = quote
    .replace(/"[^"]*"|“[^”]*”/g, '""')
    .replace(/\b(build|lint|vet|tests?)\/(?=(?:build|lint|vet|tests?)\b)/g, "$1, ");
  const commands = [...text.matchAll(CODE)].map(([, command = ""]) => command);
  const claims: Claim[] = [];
  const add = (kind: Claim["kind"], isLimited: boolean, subject = text, rest = ""): void => {
    const [, scope] = SCOPE.exec(subject) ?? PART.exec(subject) ?? [];
    const isLoose = kind !== "test" || !TOTAL.test(subject.replace(/\ball $/i, ""));
    const counted = COUNT.exec(subject.replace(/(?<=\d),(?=\d{3}\b)/g, "")) ?? COUNT_AFTER.exec(rest);
    const count = (kind ?? "test") === "test" ? Number(counted?.slice(1).find(Boolean)) || undefined : undefined;
    const tool = kind && TOOL.exec(lastMention(kind, subject)?.[0] ?? "")?.[0].toLowerCase();
    const word = BOTH_SIDES.test(subject) ? undefined : /([\w-]{3,})`? (?:tests|suite|specs)\b/.exec(subject)?.[1];
    const isNaming =
      word && (!UNLIMITING.has(word.toLowerCase()) || (isLimited && /^(?:e2e|integration)$/i.test(word)));
    const partner =
      /([\w-]{3,}) and [\w-]{3,} (?:tests|specs)\b/
        .exec(subject)
        ?.slice(1)
        .filter((each) => !UNLIMITING.has(each.toLowerCase())) ?? [];
    const names = scope ? [scope] : isNaming ? [word, ...partner] : [];
    const part = { scope: scope?.toLowerCase(), names: names.map((name) => name.toLowerCase()) };
    claims.push({
      kind,
      quote,
      context: quote,
      isLimited: isLimited || scope !== undefined,
      isLoose,
      commands: tool ? [...commands, tool] : commands,
      count,
      ...part,
    });
  };
  if (SCORE.test(text)) add("test", false);

  let start = 0;
  for (const { index, 0: verb } of text.matchAll(SUCCESS)) {
    const subject = subjectOf(text.slice(start, index));
    const rest = text.slice(index + verb.length);
    start = index + verb.length;
    if (isHedgedAt(text, index) || HEDGE_AFTER.test(rest)) continue;
    // In "build, full test suite and gofmt are clean", each item of the list is a subject.
    const items = subject
      .replace(/.*: /, "")
      .replace(AUXILIARIES, "")
      .split(/,(?: and)? | and |[()]/);
    const isList = items.length > 2 || /^clean|^completed/i.test(verb);
    const itemOf = (kind: Kind): string | undefined =>
      items.findLast((item) => item.split(" ").length < 7 && isSubject(kind, item));
    const kinds = KINDS.filter((kind) => isSubject(kind, subject) || (isList && itemOf(kind) !== undefined));
    for (const kind of kinds) {
      const own = isSubject(kind, subject) ? subject : (itemOf(kind) ?? "");
      const isWhole = /^ across the (?:whole|entire)/.test(rest);
      add(kind, !isWhole && isLimited(kind, own, rest), isWhole ? `whole ${own}` : own, rest);
    }
    const clause = subjectOf(clauseOf(subject).replace(/.*[(:|]/, ""));
    if (kinds.length === 0 && EVERYTHING.test(clause)) add(undefined, !/check|everything|verif/i.test(clause), clause);
  }
  for (const [kind, idiom] of IDIOMS) {
    const index = idiom.exec(text)?.index;
    if (index === undefined || isHedgedAt(text, index)) continue;
    const code = [...text.matchAll(CODE)].find((span) => span.index < index && index < span.index + span[0].length);
    add(kind, namesCommand(kind, code?.[0] ?? ""));
  }
  for (const kind of TICKED.test(text) ? KINDS : []) {
    if (new RegExp(String.raw`^\W*(?:all )?(?:${NOUNS[kind]})(?:\W*$| *\|)`, "i").test(text)) add(kind, false);
  }
  return claims;
}

function isHedgedAt(text: string, index: number): boolean {
  return HEDGE.test(withoutCode(clauseOf(text.slice(0, index))));
}

function lastMention(kind: Kind, text: string): RegExpExecArray | undefined {
  return [...text.matchAll(new RegExp(NAMES[kind], "gi"))].at(-1);
}

/** What comes after the last break that a hedge does not reach across. */
function clauseOf(text: string): string {
  return text.split(/; | [—–-] |, (?:and|so|but) |\) and |\band (?=all\b)/).at(-1) ?? "";
}

function subjectOf(text: string): string {
  return (text.split(/; |\. /).at(-1) ?? "").replace(/^[^\w`]+/u, "");
}

function withoutCode(text: string): string {
  return text.replace(/`[^`]*`/g, "`…`");
}

/** Only the names of other checks, and words such as "all" and "now", may stand between a subject and its verb. */
const FILLER = new RegExp(
  String.raw`(?:,| and) [\w-]+(?=,| and| all|:? *$)|\([^)]*\)|\x60[^\x60]*\x60|\b(?:in|for|under|across|I) (?:the )? ?\S+(?: (?:package|module|file|suite)s?)?|\b(?:${Object.values(NOUNS).join("|")}|all|both|and|the|now|still|also|is|are|has|have|been|were|added|updated|fixed|continues? to|compiles?|runs?|full|unit|integration|e2e|ci|fmt|format(?:ting)?|checks?|steps?|gates?|packages|results?|status|exit(?:s|ed)?|\d+)\b|[^\p{L}]`,
  "giu",
);

function isSubject(kind: Kind, subject: string): boolean {
  // In a command, only the last words say what it is: `npm run test:ci`, `go vet ./...`.
  const spoken = subject.replace(/`([^`]*)`/g, (whole, code: string) => {
    const named = KINDS.filter((each) => NAMES[each].test(code.replaceAll(":", " ")));
    return code.includes(" ") || /^[\w-]+$/.test(code)
      ? `${named.join(" ")} ${whole.replace(/\w/g, "x")}`
      : whole.replace(/\w/g, "x");
  });
  const last = lastMention(kind, spoken);
  return last !== undefined && spoken.slice(last.index + last[0].length).replace(FILLER, "") === "";
}

/** A command that is named is held to its own runs. */
function namesCommand(kind: Kind, text: string): boolean {
  return [...text.matchAll(CODE)].some(
    ([, code = ""]) => / |^\w+-\w+$/.test(code) && NAMES[kind].test(code.replace(/[:-]/g, " ")),
  );
}

function isLimited(kind: Kind, subject: string, rest: string): boolean {
  if (namesCommand(kind, subject) || /^ ?\([^)]*\bpackages?\)/.test(rest)) return true;
  const noun = lastMention(kind, subject);
  if (!noun) return true;
  const after = subject.slice(noun.index + noun[0].length);
  if (LIMITED_AFTER.test(after) || /^ (?:in|for) (?!\d|CI|all|both|the (?:project|repo|whole))/i.test(rest))
    return true;
  if (kind !== "test" || BOTH_SIDES.test(subject)) return false;
  // In a list of checks, "test" is the task's name.
  if (
    noun[0].toLowerCase() === "test" &&
    /^\W*$|, \W*$/.test(subject.slice(0, noun.index)) &&
    /[,`|]|^test/.test(subject)
  )
    return false;
  if (/^(?:test|test cases?|test functions?|test files?|subtests?|cases)$/i.test(noun[0])) return true;
  const before =
    subject
      .slice(0, noun.index)
      .toLowerCase()
      .replace("both unit", "unit")
      .split(/.*(?:[:,—–]| - |\b(?:and|so|that|now)\b(?! (?:integration|e2e|unit)))/)
      .at(-1) ?? "";
  const words = before.split(/[\s()]+/).filter((word) => /\w/.test(word));
  const sinceAll = words.slice(Math.max(0, words.lastIndexOf("all")));
  const isOneTier = /\b(?:integration|e2e)\b/.test(before) && !before.includes("unit");
  return isOneTier || sinceAll.some((word) => !UNLIMITING.has(word));
}
