// A transcript as a recording that can be shared: what an evaluator would be shown and the ledger needs, masked.

import { LIMITS, withoutColour } from "../evaluator/requests/render.ts";
import { asObject, asString, isObject, parseJson, stringsIn } from "../files/json.ts";
import { withSignsOnly } from "../ledger/edit-signs.ts";
import { maskKeys, Secrets } from "../secrets/secrets.ts";
import { isSecretFile } from "../secrets/sources.ts";
import { ANY_MARK } from "../secrets/span.ts";
import { entryLine, headerLine } from "../transcripts/clients/recording.ts";
import { editsByTool, editsInPatch } from "../transcripts/edits.ts";
import { secretsOf } from "../transcripts/session-secrets.ts";
import type { Entry, Result, Transcript } from "../transcripts/transcript.ts";
import { shorten } from "../wording/shorten.ts";
import { option, UserError } from "../wording/user-error.ts";

export interface RedactionOptions {
  /** More to mask: text, in any letter case, or a regular expression between slashes. */
  masks?: string[];
  /** Also drop what was read from files and written to them. An evaluator then sees less than it did. */
  dropCode?: boolean;
}

export const CAUTION =
  "It cannot know names, private code, host names, or a secret that reads like a word. Read it before you share it.";

export interface Removed {
  keys: number;
  homePaths: number;
  emails: number;
  /** Matches of the user's own masks. */
  own: number;
  /** Characters of long text, and of code that was dropped. */
  characters: number;
}

type Cut<Field extends string> = Record<Field, string> & Pick<Entry, "isShort">;

const FILE_READER = /^(?:read|read_file|view|grep|glob|notebookread|webfetch)$/i;
export const OWN_MASK = "[masked]";

/** Each is a pattern and what stands in for it. Lengths are bounded so that no text makes them slow. */
const PERSONAL: ["emails" | "homePaths", RegExp, string][] = [
  ["emails", /[\p{L}\d._%+-]{1,64}@[\p{L}\d-]{1,63}(?:\.[\p{L}\d-]{1,63}){0,5}\.\p{L}{2,24}/gu, "[e-mail]"],
  [
    "homePaths",
    /(?:\b[A-Z]:)?\\{1,2}Users\\{1,2}[^\\\s"']+|(?:\b[A-Z]:)?\/(?:home|Users)\/[^/\s"'\\:]+|(?<![\w.-])\/root\b/g,
    "~",
  ],
  // Claude Code names a project's folder after its path.
  ["homePaths", /(?<=\/)-(?:home|Users)-[^-/\s]+/g, "-~"],
];
/** These hold the format's own words. */
const UNMASKED_FIELDS = new Set([
  "type",
  "kind",
  "status",
  "host",
  "act",
  "verdict",
  "error",
  "id",
  "calls",
  "task",
  "action",
]);

/** In Claude Code's records: what ties them together, and what is no text of the conversation. */
const CLIENTS_ID = /^(?:id|uuid|type|subtype|role|model|version|timestamp)$|(?:Id|ID|_id|Uuid|UUID)$/;
const DROPPED_FIELDS = new Set(["thinking", "signature", "data", "base64"]);
const LONGEST_LIST = 200;

export class Redactor {
  readonly removed: Removed = { keys: 0, homePaths: 0, emails: 0, own: 0, characters: 0 };
  readonly #own: RegExp[];
  readonly #dropsCode: boolean;
  #secrets = new Secrets();

  constructor({ masks = [], dropCode = false }: RedactionOptions) {
    this.#own = masks.map(patternOfMask);
    this.#dropsCode = dropCode;
  }

  /** Up to the entry `end`. What comes after it may still show that something before is a secret. */
  recordingOf(transcript: Transcript, end?: number): string {
    this.#secrets = secretsOf(transcript);
    const readers = new Set(
      transcript.entries.flatMap((entry) => (entry.type === "call" && FILE_READER.test(entry.name) ? [entry.id] : [])),
    );
    const results = new Map(
      transcript.entries.flatMap((entry) => (entry.type === "result" ? [[entry.id, entry]] : [])),
    );
    // Secrets go before the cut, or half of one could outlive its pattern. Paths go after it, so as not to move it.
    const entries = transcript.entries
      .slice(0, end)
      .map((entry) => this.#withoutSecrets(entry))
      .flatMap((entry) => this.#trimmed(entry, readers, results))
      .map((entry) => mapText(entry, (text) => this.#impersonal(text)));
    const { policy, lacks, cwd, hostManagedAuth } = transcript;
    const named = typeof policy === "object" ? { ...policy, name: this.mask(policy.name) } : policy;
    return (
      headerLine({ policy: named, lacks, cwd: cwd && this.mask(cwd), hostManagedAuth }) +
      entries.map(entryLine).join("")
    );
  }

  /** Claude Code's own lines, each still a line with all its fields, since a Stop hook may read any of them. */
  clientLinesOf(transcript: Transcript, lines: string[]): string {
    this.#secrets = secretsOf(transcript);
    const records = lines.filter(Boolean).map((line) => parseJson(line) ?? {});
    // A record holds more than the entries do, such as a whole file beside an edit of it.
    for (const record of records) this.#learnFrom(record);
    return records.map((record) => `${JSON.stringify(this.#maskedValue(record, ""))}\n`).join("");
  }

  #learnFrom(value: unknown): void {
    if (typeof value === "string") this.#secrets.learn(value);
    if (typeof value !== "object" || value === null) return;
    const { filePath, filename, ...rest } = asObject(value);
    if (isSecretFile(asString(filePath ?? filename))) this.#secrets.learnAll(stringsIn(rest).join("\n"), true);
    for (const each of Object.values(value)) this.#learnFrom(each);
  }

  #maskedValue(value: unknown, field: string): unknown {
    if (Array.isArray(value)) return value.slice(0, LONGEST_LIST).map((each) => this.#maskedValue(each, field));
    if (isObject(value)) {
      // A tool's arguments are masked by their names too.
      const own = field === "input" ? asObject(parseJson(this.#secrets.masked(JSON.stringify(value), field))) : value;
      return Object.fromEntries(
        Object.entries(own).map(([name, each]) => [
          /^\w+$/.test(name) ? name : this.mask(name),
          this.#maskedValue(each, name),
        ]),
      );
    }
    if (typeof value !== "string" || (CLIENTS_ID.test(field) && /^[\w:.-]*$/.test(value))) return value;
    const masked = DROPPED_FIELDS.has(field) ? "" : this.#withoutOwn(this.#secrets.mask(value));
    const kept = shorten(masked, field === "text" ? LIMITS.user : LIMITS.result);
    this.removed.keys += masked.match(ANY_MARK)?.length ?? 0;
    this.removed.characters += Math.max(0, value.length - kept.length);
    return this.#impersonal(kept);
  }

  /** Masks text as in the latest recording. */
  mask(text: string): string {
    return this.#impersonal(this.#withoutOwn(this.#secrets.mask(text)));
  }

  /** A file's name keeps its id, which only looks like a secret. */
  maskName(name: string): string {
    return this.#impersonal(this.#withoutOwn(maskKeys(name)));
  }

  #withoutSecrets(entry: Entry): Entry {
    const masked = this.#secrets.masked(entry);
    const masksIn = (each: Entry): number => JSON.stringify(each).match(ANY_MARK)?.length ?? 0;
    this.removed.keys += masksIn(masked) - masksIn(entry);
    return mapText(masked, (text) => this.#withoutOwn(withoutColour(text)));
  }

  #withoutOwn(text: string): string {
    return this.#own.reduce((masked, pattern) => this.#replace(masked, "own", pattern, OWN_MASK), text);
  }

  #impersonal(text: string): string {
    const patterns = PERSONAL.filter(([kind]) => kind !== "emails" || text.includes("@"));
    return patterns.reduce((masked, [kind, pattern, standIn]) => this.#replace(masked, kind, pattern, standIn), text);
  }

  #replace(text: string, kind: keyof Removed, pattern: RegExp, standIn: string): string {
    return text.replace(pattern, () => {
      this.removed[kind] += 1;
      return standIn;
    });
  }

  #trimmed(entry: Entry, readers: Set<string>, results: Map<string, Result>): Entry[] {
    const cut = <Field extends string>(field: Field, text: string, limit: number, standIn?: string): Cut<Field> => {
      const kept = standIn ?? (entry.isShort ? text : shorten(text, limit));
      this.removed.characters += Math.max(0, text.length - kept.length);
      return { [field]: kept, isShort: kept.length > limit || undefined } as Cut<Field>;
    };
    switch (entry.type) {
      case "call": {
        const input = cut("input", entry.input, LIMITS.tool, this.#dropsCode ? essentialsOf(entry.input) : undefined);
        // The ledger must still learn what an edit did.
        const edits = entry.command === undefined ? editsByTool(entry, results.get(entry.id)).map(withSignsOnly) : [];
        return [{ ...entry, ...input, edits: edits.length > 0 ? edits : undefined }];
      }
      case "result": {
        const standIn = this.#dropsCode && readers.has(entry.id) ? "[removed]" : undefined;
        return [{ ...entry, ...cut("output", entry.output, LIMITS.result, standIn), patch: undefined }];
      }
      case "check":
      case "ran":
        return [{ ...entry, ...cut("output", entry.output, LIMITS.result) }];
      case "patched":
        return [{ ...entry, patch: "", edits: (entry.edits ?? editsInPatch(entry.patch)).map(withSignsOnly) }];
      case "note":
        return [
          {
            ...entry,
            ...cut("text", entry.text, LIMITS.note, this.#dropsCode && entry.kind === "context" ? "" : undefined),
          },
        ];
      case "tree":
        return [{ ...entry, ...cut("text", entry.text, LIMITS.note) }];
      case "say":
        return [{ ...entry, ...cut("text", entry.text, LIMITS.agent) }];
      case "prompt":
        return [{ ...entry, ...cut("text", entry.text, LIMITS.user) }];
      default:
        return [entry];
    }
  }
}

function mapText(entry: Entry, change: (text: string) => string): Entry {
  const replacer = (field: string, value: unknown): unknown =>
    typeof value === "string" && !UNMASKED_FIELDS.has(field) ? change(value) : value;
  return JSON.parse(JSON.stringify(entry, replacer));
}

/** Of a tool's arguments, only what tells an edit from a look. */
function essentialsOf(input: string): string {
  const essential = /"command": ?"view"|"subagent_type":"[\w-]+"/.exec(input)?.[0];
  return essential ? `{${essential}}` : "";
}

function patternOfMask(mask: string): RegExp {
  const [, source, flags = ""] = /^\/(.+)\/(i?)$/.exec(mask) ?? [];
  try {
    const pattern = source ? new RegExp(source, `g${flags}`) : new RegExp(mask.replace(/[^\w\s]/g, "\\$&"), "gi");
    if (!pattern.test("")) return pattern;
  } catch {
    // Reported below.
  }
  throw new UserError(
    `Each of ${option("masks")} must be text, or a pattern between slashes that matches some (got "${mask}").`,
  );
}
