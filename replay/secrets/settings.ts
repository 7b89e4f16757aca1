// Finds a secret in a file of settings, such as YAML or INI. There the name alone decides, whatever the value looks like.

import { isSecretName } from "./names.ts";
import { isPlaceholder } from "./placeholders.ts";
import type { Span } from "./span.ts";

const NAME = String.raw`["']?(?<name>[A-Za-z_][\w.-]{0,80})["']?[ \t]{0,30}(?::[ \t]|=(?![=>~]))[ \t]{0,30}`;
/** What a listing, a search, a diff or a log puts before a line of a file. */
const MARGIN = String.raw`(?:\S{1,200}[:-](?=\s|[a-z]))?[ \t\d→│|>#;+-]{0,60}(?:export |E  +)?`;
const LINE_START = String.raw`(?:^|\\n|(?<=\b(?:echo|printf) (?:-\w )?)["'])`;
const LINE_END = String.raw`[ \t]*(?:$|\\[rn]|[ \t][#;]|["'](?:[ \t]*$| ?[>|]))`;
/** On a line of its own a value may have spaces, except in a shell's `NAME=value command`. */
const OWN_LINE = new RegExp(
  String.raw`${LINE_START}${MARGIN}${NAME}(?!(?<=\S=)\S+ [^#;])(?<secret>[^\s"'].{0,300}?)(?=${LINE_END})`,
  "dgim",
);
const AMONG_OTHER_WORDS = [
  String.raw`(?<secret>[^\s"',;{}\x60]{1,300})(?= ?[,}\x60]|${LINE_END})`,
  String.raw`["'](?<secret>[^\n"']{1,5})["']`,
].map((value) => new RegExp(String.raw`(?<![\w.-])${NAME}${value}`, "dgim"));

/** Such a name holds a fact about a secret, as `password_file` does. */
const ABOUT_A_SECRET =
  /(?:file|path|dir|name|ref|type|kind|ur[il]|endpoint|header|field|label|length|count|size|limit|ttl|policy|secrets|credentials)$/i;
const PASSWORD = /pass|pwd?$|pin$|secret$/i;
/** A schema, a declaration and a message have the same form as a setting. */
const WORD_OF_CODE = /^(?:str|string|text|bytes|int|number|bool(?:ean)?|any|required|optional|missing|invalid)\W*$/i;
const CODE = /^(?:await|new|return|typeof) |^[[{(|>!&]\S{0,2}$|^[A-Za-z_][\w.?]*[([<].*[)\]>([{][,;]?$|[,;{]$/;
const MEMBER = /^[a-z_]\w*(?:\??\.[a-z_]\w*)+$/i;

export function spansOfSettings(text: string): Span[] {
  return [OWN_LINE, ...AMONG_OTHER_WORDS].flatMap((pattern) =>
    [...text.matchAll(pattern)].flatMap(({ groups = {}, indices }) => {
      const { name = "", secret = "" } = groups;
      // In a sentence, a token is as often a parser's.
      const isClear = pattern === OWN_LINE || name.toLowerCase() !== "token";
      return isClear && isSecretSetting(name, secret) ? [indices?.groups?.secret as Span] : [];
    }),
  );
}

/** The passwords that lines of their own set. Unlike other words after a name, these are masked wherever they recur. */
export function passwordsIn(text: string): string[] {
  const lines = text.split("\n").filter((line) => /pass(?:word|wd|phrase)["']? *[:=]/i.test(line));
  return lines.flatMap((line) => {
    const { name = "", secret = "" } =
      line
        .replace(/(["'])([^"']+)\1 *$/, "$2")
        .matchAll(OWN_LINE)
        .next().value?.groups ?? {};
    const isPassedOn = isSecretName(secret) || /^[a-z]+[A-Z_.]/.test(secret);
    return isSecretSetting(name, secret) && !isPassedOn ? [secret] : [];
  });
}

export function isSecretSetting(name: string, value: string): boolean {
  if (!isSecretName(name) || ABOUT_A_SECRET.test(name)) return false;
  if (/^\d+$/.test(value)) return PASSWORD.test(name) || value.length > 5;
  // Code passes a secret on under a name that says so too.
  const isCode = CODE.test(value) || WORD_OF_CODE.test(value) || (MEMBER.test(value) && isSecretName(value));
  return !isCode && !isPlaceholder(value) && value !== name;
}
