// Finds a secret by what stands before it: the name of its field, a flag, or its place in a URL.

import { nearbySpans } from "./nearby.ts";
import { type Span, spansOf } from "./span.ts";

/** The words that make a name a secret's. */
const NAMES = [
  // "pass" alone is what test runners print, so it counts only as part of a longer name, or before "=".
  /pass(?:word|wd|phrase|code)|(?<=[_.-]|db|user)(?:pass|pwd?)(?![a-z])|\b(?:pass|pwd)(?==[^/])|\bpwd(?=: \w)|secret|token(?!s|i[sz])|credential|(?:api|access|private|signing|encryption|account|auth|master|licen[cs]e|app)[_-]?key|\b_auth|\bdsn/dgi,
  // In lower case, these are mostly a table's key or a cache's.
  /[A-Z\d]_(?:KEY|SALT|PAT|PIN|AUTH)(?![A-Z])/dg,
];

const QUOTE = String.raw`\\?["'\x60]`;
const QUOTED = String.raw`(?<quote>${QUOTE})(?<secret>(?:(?!\k<quote>).\\?){3,2000})\k<quote>`;
/** Whatever symbols it has. It ends with its word, less the punctuation of the code around it. */
const BARE = String.raw`(?!${QUOTE})(?<secret>\S{3,2000}?)(?=[,;)"'\x60]{0,3}(?:\s|$)|\\n|&&|"[,}]["\]])`;
const TO_LINE_END = String.raw`(?=\S*[\d!@#%^*_-]|\S{12})${BARE}(?= *(?:$|\\n|["'#]))`;
/** Where a name only hints at a secret, the value must have a letter and a digit, and be no path or call. */
const LIKELY = String.raw`(?=(?:${QUOTE})?(?=[^\s"'\x60<]{0,80}\d)(?=\S{0,80}[a-z])[^\s"'\x60<>(\\/:]{8}(?![\w.-]{0,80}(?:: |:$|/)))`;
const valuesAfter = (lead: string): string[] => [lead + QUOTED, lead + BARE];

/** Each is tried where such a word ends. Lengths are bounded, so that no text makes them slow. */
const AFTER_A_NAME = [
  String.raw`(?:${QUOTE})?\]?(?:: ?&?\w{1,12}\??| string|\[\d*\])? {0,8}(?::=|=>|[=:]) {0,8}[bru]?${QUOTED}`,
  `=(?![=>])${BARE}`,
  ` {0,8}[=:] {1,8}${TO_LINE_END}`,
  String.raw`:?[-=](?<=\$\{\w{1,80}:?[-=])(?<secret>[^\n}]{3,300})\}`,
  String.raw`>(?<=<[\w-]{1,60}>)(?<secret>[^<\n]{3,300})(?=<\/)`,
  ...valuesAfter(String.raw`(?<=\b(?:name|key)\W{1,5}[\w.-]{1,80})\W{1,60}value(?:${QUOTE})? ?[:=] ?`),
  ...valuesAfter(String.raw`(?= )(?<=\b(?:setx?|ENV|setenv) [\w.:/-]{1,80}|(?<!\w)-[\w-]{1,70}) +(?![-<|])`),
  // An argument or a default, and a value on the next line.
  ...valuesAfter(
    String.raw`(?:${QUOTE})?(?:[,(]|[)\]]? ?(?:\|\||\?\?|or)| ?\{\s{1,9}default ?=) ?(?=${QUOTE})${LIKELY}`,
  ),
  ...valuesAfter(String.raw`"?: ?(?:[|>]-?)?\r?\n {1,20}${LIKELY}`),
].map((source) => new RegExp(String.raw`[\w-]{0,34}${source}`, "dimy"));
const ELSEWHERE = [
  ...valuesAfter(String.raw`\bauth=\([^,\n]{1,60}, ?(?=${QUOTE})${LIKELY}`),
  // A value in a sentence or a table.
  ...valuesAfter(
    String.raw`(?:pass(?:word|phrase)(?: is| for \S{1,40}:|:?\*\*:?|"?>| \|)?|(?:require|store|key)pass)[ \t]{0,3}(?<!\w)${LIKELY}`,
  ),
  ...valuesAfter(
    String.raw`\b(?:echo (?:-n )?|printf (?:\W?%s\W? )?)(?=[^\n|]{3,200}\|[^\n|]{0,100}(?:-stdin|sudo -S|secret (?:set|put)|env add|chpasswd))`,
  ),
  ...valuesAfter(
    String.raw`(?:\bhtpasswd -\w*b\w* \S{1,200} \S{1,80} |-pass(?:in|out)? pass:|\bsqlcmd\b[^\n|]{0,200}? -P |zip -P |\bssh-keygen\b[^\n|]{0,200}? -[NP] |\b(?:7z\w?|(?:un)?rar) [^\n|]{0,200}? -p|-SecureString (?!-)|(?:\bsecrets set |--from-literal[ =])[\w.-]{1,60}=)`,
  ),
  ...valuesAfter(String.raw`\bsecrets? (?:set|put|create)\b[^\n|]{0,200}? (?:--body|-b|--value|--from-literal)[ =]`),
  String.raw`\bsqlplus (?:-\w+ )*(?:${QUOTE})?\w{1,60}\/(?<secret>[^\s@"']{3,200})`,
  String.raw`\b(?:curl\b[^\n|]{0,300}? (?:-u ?|--user[ =])|(?:https?|xh)(?: [^\n|]{1,300}?)? (?:-a |--auth[ =]))(?:${QUOTE})?[^\s:]{0,100}:${BARE}`,
  ...valuesAfter(
    String.raw`\b(?:(?:mysql\w*|mariadb)\b[^\n|]{0,200}? -p|(?:sshpass|docker login|mongosh)\b[^\n|]{0,200}? -p ?|redis-cli\b[^\n|]{0,200}? -a )`,
  ),
  String.raw`(?:identified by|\bpassword) +(?=')${QUOTED}`,
  String.raw`\blogin \S{1,100}\s+password (?<secret>\S{4,200})`,
  String.raw`:\/\/[^\s:/@]{0,100}:(?!\d+\/)(?<secret>\S{1,200})@(?=[\w[$])`,
  ...valuesAfter(String.raw` -[uUD] \S{1,80} -[pw] ${LIKELY}`),
  String.raw` -U [\w.-]{1,60}%${BARE}`,
  String.raw`\blftp -u [\w.@-]{1,60},${BARE}`,
  String.raw`:(?<secret>[^\s:]{3,200})@tcp\(`,
  // A line of .pgpass.
  String.raw`:(?:\d{4,5}|\*):[\w*-]{1,60}:[\w.@*-]{1,60}:${BARE}`,
  String.raw`\b(?:Bearer|authorization(?:${QUOTE})?: ?(?:${QUOTE})?\w{3,12}) (?![a-z]+\b(?![-.]\w))(?<secret>[\w.~+/=-]{8,2000})`,
  String.raw`\b(?:cookie(?:${QUOTE})?:|--cookie) ?(?:${QUOTE})?(?<secret>[\w.-]{1,100}=[^\n"'\\]{4,2000})`,
  String.raw`(?:hooks\.slack\.com\/\w+\/|discord(?:app)?\.com\/api\/webhooks\/|webhook\.office\.com\/|hooks\.zapier\.com\/|api\.telegram\.org\/bot|[?&](?:sig|signature|key|x-amz-signature)=)(?<secret>[^\s"'\\&]{8,500})`,
].map((source) => new RegExp(source, "dgim"));
/** Every pattern needs one of these. Few lines have one, so only those, with the line after each, are looked at. */
const CLUE =
  /pass[wpc=]|[_.bery-]pass|auth\b|login|creds|add_user|psk|api key| pw |@tcp|-[uUD] |sudo -S|env add|sqlcmd|sqlplus|zip -P|7z\w? |rar | -a \S+:|SecureString|[_.br-]pw|pwd[=:]|keygen|secret|token(?!s)|credential|[eghinprst_?&-]key|_auth|_salt|_pat\b|_pin\b|dsn|curl|mysql|mariadb|docker login|mongosh|redis-cli|identified by|:\/\/[^\s/:]{0,100}:\S{1,200}@|:(?:\d{4,5}|\*):[\w*-]{1,60}:|bearer|authorization|cookie|hooks\.(?:slack|zapier)|webhook|telegram|sig=|signature=/gi;

/** A reference to a secret, a count or a mask is none. */
const PLACEHOLDER =
  /^(?:\$(?:[{(]|[A-Z_][A-Z\d_]*$|[a-z_]+$)|<[\w -]+>?$|\{\{|\{\w+\}$|%(?:\w+%|[svq])$|\[key(?:$| in | removed\]$)|[*.…]+$|\d{1,5}$|(?:true|false|null|none|nil|undefined|string)$)/;
const CODE = /^(?:process\.env|os\.environ|(?:self|this)\.\w+$|[a-z_]{3,}(?:[.A-Z][a-z_]{2,})*[([](?:\W|[a-z_.]*\W?$))/;

export function isSecretName(name: string): boolean {
  return NAMES.some((pattern) => name.search(pattern) >= 0);
}

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value) || /^(?:True|False|None)$/.test(value) || CODE.test(value);
}

export function namedSpans(text: string): Span[] {
  const spans: Span[] = [];
  const endOfLine = (from: number): number => text.indexOf("\n", from) + 1 || text.length;
  for (CLUE.lastIndex = 0; CLUE.test(text); ) {
    const start = text.lastIndexOf("\n", CLUE.lastIndex - 1) + 1;
    CLUE.lastIndex = endOfLine(CLUE.lastIndex);
    const lines = text.slice(start, endOfLine(CLUE.lastIndex));
    const elsewhere = ELSEWHERE.flatMap((pattern) => spansOf(lines, pattern));
    for (const [from, to] of [...spansAfterNames(lines), ...elsewhere, ...nearbySpans(lines)]) {
      if (!isPlaceholder(lines.slice(from, to))) spans.push([start + from, start + to]);
    }
  }
  return spans;
}

function spansAfterNames(text: string): Span[] {
  const ends = NAMES.flatMap((name) => spansOf(text, name)).map(([, end]) => end);
  return ends.flatMap((end) =>
    AFTER_A_NAME.flatMap((pattern) => {
      pattern.lastIndex = end;
      const span = pattern.exec(text)?.indices?.groups?.secret;
      return span ? [span] : [];
    }),
  );
}
