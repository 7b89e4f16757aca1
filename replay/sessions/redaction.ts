import { entryLine, headerLine } from "../transcripts/formats/recording.ts";
import type { Entry, Transcript } from "../transcripts/transcript.ts";
import { KEY_MASK, maskKeys } from "../wording/secrets.ts";
import { shorten } from "../wording/shorten.ts";

export interface Removed {
  keys: number;
  homePaths: number;
  emails: number;
  /** Characters of file contents and long output. */
  characters: number;
}

const TEXT_LIMIT = 1500;
const FILE_READER = /^(?:read|read_file|view|grep|glob|notebookread|webfetch)$/i;
const REMOVED = "[removed]";

/** Each is a pattern and what stands in for it. Lengths are bounded so that no text makes them slow. */
const PERSONAL: [Exclude<keyof Removed, "characters">, RegExp, string][] = [
  ["keys", /(:\/\/[^\s:/@]{1,100}:)(?!\[key)[^\s/@]{1,200}@/g, `$1${KEY_MASK}@`],
  ["keys", /(\b(?:Bearer|Basic) )[\w.~+/=-]{16,}/g, `$1${KEY_MASK}`],
  [
    "keys",
    /((?:secret|token|password|passwd|api[_-]?key|access[_-]?key|private[_-]?key)\w{0,30}\\?["']?\s{0,3}[=:]\s{0,3}\\?["']?)(?!\[key)[^\s"'\\,;&|)]{6,}/gi,
    `$1${KEY_MASK}`,
  ],
  ["emails", /[\p{L}\d._%+-]{1,64}@[\p{L}\d-]{1,63}(?:\.[\p{L}\d-]{1,63}){0,5}\.\p{L}{2,24}/gu, "[e-mail]"],
  [
    "homePaths",
    /(?:\b[A-Z]:)?\\{1,2}Users\\{1,2}[^\\\s"']+|(?:\b[A-Z]:)?\/(?:home|Users)\/[^/\s"'\\:]+|(?<![\w.-])\/root\b/g,
    "~",
  ],
  // Claude Code names a project's folder after its path.
  ["homePaths", /(?<=\/)-(?:home|Users)-[^-/\s]+/g, "-~"],
];

/** A transcript as a recording: only what the loop, a proof or an evaluator needs, with personal details masked. */
export function redactTranscript(transcript: Transcript): { text: string; removed: Removed } {
  const removed: Removed = { keys: 0, homePaths: 0, emails: 0, characters: 0 };
  const mask = (text: string): string => {
    let masked = maskKeys(text);
    removed.keys += masked.split(KEY_MASK).length - text.split(KEY_MASK).length;
    for (const [kind, pattern, standIn] of PERSONAL) {
      if (kind === "emails" && !masked.includes("@")) continue;
      removed[kind] += masked.match(pattern)?.length ?? 0;
      masked = masked.replace(pattern, standIn);
    }
    return masked;
  };
  // Strings are masked before they are cut, or half a key could outlive its pattern.
  const maskAll = <T>(value: T): T =>
    JSON.parse(JSON.stringify(value, (_, each: unknown) => (typeof each === "string" ? mask(each) : each)));
  const cut = (text: string, kept = shorten(text, TEXT_LIMIT)): string => {
    removed.characters += Math.max(0, text.length - kept.length);
    return kept;
  };

  const readers = new Set<string>();
  const trim = (entry: Entry): Entry => {
    switch (entry.type) {
      case "call":
        if (FILE_READER.test(entry.name)) readers.add(entry.id);
        return { ...entry, input: cut(entry.input, essentialsOf(entry.input)) };
      case "result":
        return { ...entry, output: readers.has(entry.id) ? cut(entry.output, REMOVED) : cut(entry.output) };
      case "check":
        return { ...entry, output: cut(entry.output) };
      case "note":
        return { ...entry, text: entry.kind === "context" ? cut(entry.text, "") : cut(entry.text) };
      case "say":
      case "prompt":
        return { ...entry, text: cut(entry.text) };
      default:
        return entry;
    }
  };

  const lines = transcript.entries.map((entry) => entryLine(trim(maskAll(entry))));
  const { policy, lacks, cwd, hostManagedAuth } = transcript;
  return { text: headerLine(maskAll({ policy, lacks, cwd, hostManagedAuth })) + lines.join(""), removed };
}

/** Of a tool's arguments, only what tells an edit from a look. */
function essentialsOf(input: string): string {
  const essential = /"command": ?"view"|"subagent_type":"[\w-]+"/.exec(input)?.[0];
  return essential ? `{${essential}}` : "";
}
