// Finds a secret by the name that stands before it, such as DB_PASSWORD or --token.

import { type Span, spansOf } from "./span.ts";
import { BARE, LIKELY, QUOTE, QUOTED, type SecretPlace, valueAfter } from "./value-patterns.ts";

const KINDS_OF_KEY = "api|access|private|signing|encryption|account|auth|master|licen[cs]e|app";

/** The words that make a name a secret's. A test runs each example. */
export const SECRET_WORDS = [
  { name: "a password", example: "dbPassword", pattern: "pass(?:word|wd|phrase|code)" },
  // "pass" alone is what test runners print.
  { name: "a password, in short", example: "DB_PWD", pattern: "(?<=[_.-]|db|user)(?:pass|pwd?)(?![a-z])" },
  {
    name: "a password, in short and alone",
    example: "pwd=…",
    pattern: String.raw`\b(?:pass|pwd)(?==[^/])|\bpwd(?=: \w)`,
  },
  { name: "a secret", example: "client_secret", pattern: "secret|credential" },
  { name: "a token", example: "GH_TOKEN", pattern: "token(?!s|i[sz])" },
  { name: "a kind of key", example: "apiKey", pattern: `(?:${KINDS_OF_KEY})[_-]?key` },
  { name: "a connection's login", example: "_auth", pattern: String.raw`\b_auth|\bdsn` },
];
const NAMES = [
  new RegExp(SECRET_WORDS.map(({ pattern }) => pattern).join("|"), "dgi"),
  // These count only in upper case. In lower case they are mostly a table's key or a cache's.
  /[A-Z\d]_(?:KEY|SALT|PAT|PIN|AUTH)(?![A-Z])/dg,
];
/** Text without one of these has no such name. */
export const NAME_CLUES = String.raw`pass[wpc=]|[_.br-]pass|[_.br-]pw|pwd[=:]|secret|token(?!s)|credential|[eghinprst_-]key|_auth|_salt|_pat\b|_pin\b|dsn`;

const TYPE = String.raw`(?:: ?&?\w{1,12}\??| string|\[\d*\])?`;
const BECOMES = " {0,8}(?::=|=>|[=:]) {0,8}";
/** The end of a line, as it is or escaped, or the start of a comment. */
const LINE_END = String.raw`(?= *(?:$|\\n|["'#]))`;
const DEFAULTS_TO = String.raw`[)\]]? ?(?:\|\||\?\?|or)| ?\{\s{1,9}default ?=`;
const SETS_A_VALUE = String.raw`(?:get|set|put|add|env|define|fetch|fill|type)\w{0,20}`;
const SETTERS = String.raw`\b(?:setx?|ENV|setenv|config(?: --\w+)?) [\w.:/-]{1,80}`;
const FLAG = String.raw`(?<!\w)-[\w-]{1,70}`;

/** Each pattern is tried where a secret's name ends. */
export const PLACES_AFTER_A_NAME: SecretPlace[] = [
  {
    name: "a quoted value",
    example: 'const PASSWORD: &str = "§";',
    patterns: [String.raw`(?:${QUOTE})?\]?${TYPE}${BECOMES}[bru]?${QUOTED}`],
  },
  { name: "a variable", example: "DB_PASSWORD=§ npm start", patterns: [`=(?![=>])${BARE}`] },
  {
    name: "a long value, or one with a digit or a symbol, that ends a line",
    example: "Your new token: §",
    patterns: [String.raw` {0,8}[=:] {1,8}(?=\S*[\d!@#%^*_-]|\S{12})${BARE}${LINE_END}`],
  },
  {
    name: "a shell's default",
    example: `X=\${DB_PASSWORD:-§}`,
    patterns: [String.raw`:?[-=](?<=\$\{\w{1,80}:?[-=])(?<secret>[^\n}]{3,300})\}`],
  },
  {
    name: "an XML element",
    example: "<password>§</password>",
    patterns: [String.raw`>(?<=<[\w-]{1,60}>)(?<secret>[^<\n]{3,300})(?=<\/)`],
  },
  {
    name: "a name and a value in two fields",
    example: "- name: API_TOKEN\n  value: §",
    patterns: valueAfter(String.raw`(?<=\b(?:name|key)\W{1,5}[\w.-]{1,80})\W{1,60}value(?:${QUOTE})? ?[:=] ?`),
  },
  {
    name: "a flag, or a command that sets a variable",
    example: "deploy --token §",
    patterns: valueAfter(`(?= )(?<=${SETTERS}|${FLAG}) +(?![-<|])`),
  },
  {
    name: "an argument or a default in code",
    example: 'process.env.API_TOKEN ?? "§"',
    patterns: valueAfter(`(?:${QUOTE})?(?:[,(]|${DEFAULTS_TO}) ?(?=${QUOTE})${LIKELY}`),
  },
  {
    name: "the second argument of a call that sets or looks up a value",
    example: 'os.getenv("DB_PASSWORD", "§")',
    patterns: [
      String.raw`${QUOTE}(?<=${SETS_A_VALUE}\(\s{0,20}${QUOTE}[#\w.-]{1,80}${QUOTE}),\s{0,20}(?!${QUOTE}(?:https?:|\.?\/))${QUOTED}`,
    ],
  },
  {
    name: "a value on the next line",
    example: '"password":\n  "§"',
    patterns: valueAfter(String.raw`"?: ?\r?\n {1,20}${LIKELY}`),
  },
];
const REST_OF_NAME = String.raw`[\w-]{0,34}`;
const AFTER_A_NAME = PLACES_AFTER_A_NAME.flatMap(({ patterns }) => patterns).map(
  (pattern) => new RegExp(REST_OF_NAME + pattern, "dimy"),
);

/** A parser's token is a piece of source code, as in "Unexpected token: 'EOF'". */
const PARSERS_TOKEN = /(?:expected|illegal|unrecogni[sz]ed|unknown|invalid|got|found|near|next) token$/i;
/** As in `token_type` and `passwordLabel`. */
const NAMES_A_FACT = /^[_-]?(?:type|label|name|kind)s?(?![\w-])/i;
const LIKELY_VALUE = new RegExp(`^${LIKELY}|^.{20}`, "i");

export function isSecretName(name: string): boolean {
  return NAMES.some((pattern) => name.search(pattern) >= 0);
}

export function spansAfterNames(text: string): Span[] {
  const ends = NAMES.flatMap((name) => spansOf(text, name)).map(([, end]) => end);
  const isAboutOne = (end: number): boolean => NAMES_A_FACT.test(text.slice(end, end + 12));
  return ends
    .filter((end) => !isAboutOne(end))
    .flatMap((end) => {
      const isParsers = PARSERS_TOKEN.test(text.slice(Math.max(0, end - 20), end));
      return AFTER_A_NAME.flatMap((pattern) => {
        pattern.lastIndex = end;
        const span = pattern.exec(text)?.indices?.groups?.secret;
        return span && (!isParsers || LIKELY_VALUE.test(text.slice(...span))) ? [span] : [];
      });
    });
}
