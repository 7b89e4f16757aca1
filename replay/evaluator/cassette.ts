import { existsSync, statSync } from "node:fs";
import * as z from "zod/mini";
import { ERROR_CLASSES, VERDICTS } from "../../goal.ts";
import { withFileLock } from "../files/file-lock.ts";
import { asObject, type JsonObject, parseJson } from "../files/json.ts";
import { forEachLineOfFile } from "../files/lines.ts";
import { readBytes } from "../files/outputs.ts";
import { embeddedText, isOfStarter } from "../files/shipped.ts";
import { appendText, writeText } from "../files/write-text.ts";
import { clip } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import type { MeteredAnswer } from "./answer.ts";
import { KEY_PARTS, type KeyPart, type Request } from "./requests/request.ts";
import { isRequestNumber, LATEST_REQUEST, type RequestNumber } from "./requests/versions.ts";

const FORMAT = "goal.ts cassette";
const CONFLICT_MARKER = /^(?:<{7}|\|{7}|={7}|>{7})(?: |$)/;

const usage = z.optional(
  z.object({ input: z.number(), cacheWrite: z.number(), cacheRead: z.number(), output: z.number() }),
);
const entrySchema = z.object({
  key: z.string(),
  reply: z.union([
    z.object({ verdict: z.enum(VERDICTS), reason: z.string(), evidence: z.array(z.string()), usage }),
    z.object({ error: z.enum(ERROR_CLASSES), message: z.string(), usage }),
  ]),
});

const CHANGES: Record<KeyPart, string> = {
  model: "the model changed",
  prompt: "the prompt changed",
  conversation: "the transcript changed",
  condition: "the condition changed",
  progress: "the turn or the elapsed time changed",
  sample: "this sample was not recorded",
  facts: "the facts changed, or whether they are shown",
};

/** Who gave the answers, where that is not the default. So a cassette replays with no flag. */
const sourceSchema = z.object({
  via: z.literal("openai"),
  model: z.string(),
  context: z.optional(z.int()),
  price: z.optional(z.object({ input: z.number(), output: z.number() })),
});
export type CassetteSource = z.output<typeof sourceSchema>;

/**
 * A file of an evaluator's answers: a header, then one JSON line each, appended as they arrive.
 * Several processes may record into it, so each change is made under a lock, and a rewrite first reads it again.
 */
export class Cassette {
  readonly path: string;
  /** Its verdicts were written by a script, not given by a model. */
  isScripted = false;
  request: RequestNumber;
  /** Set it before the first answer is added, and a new file keeps it. */
  source: CassetteSource | undefined;
  readonly warnings: string[] = [];
  #header: string | undefined;
  readonly #lines = new Map<string, string>();
  #isPrepared = false;

  /** `request` is the version that a new file gets. */
  constructor(path: string, request = LATEST_REQUEST) {
    this.path = path;
    this.request = request;
    this.#load();
  }

  /** It is never recorded into. */
  get isSealed(): boolean {
    return this.isScripted || isOfStarter(this.path);
  }

  get(key: string): MeteredAnswer | undefined {
    const reply = entrySchema.safeParse(parseJson(this.#lines.get(key) ?? "null")).data?.reply;
    if (!reply) return undefined;
    return "error" in reply ? { type: "evaluator-error", ...reply } : { type: "verdict", ...reply };
  }

  /** Fails now, rather than after the first answer has been paid for, if the file cannot be written. */
  prepare(): void {
    if (!this.#isPrepared) withFileLock(this.path, () => this.#rewrite());
    this.#isPrepared = true;
  }

  add({ key, question }: Request, { type: _, isLasting: __, ...reply }: MeteredAnswer): void {
    // The condition and the turn are there for the reader of a diff; only the key is matched.
    const condition = clip(question.condition, 100);
    const line = JSON.stringify({ condition, turn: question.goalTurn, reply, key });
    withFileLock(this.path, () => {
      if (!this.#endsWithWholeLine()) this.#rewrite();
      appendText(this.path, `${line}\n`);
    });
    this.#lines.set(key, line);
  }

  /** Sorts the file, so that the order in which answers arrived makes no diff. */
  tidy(): void {
    if (this.#isPrepared) withFileLock(this.path, () => this.#rewrite());
  }

  /**
   * Drops the answers to other questions than these keys', and says how many that was. Further samples, answers with
   * facts and another model's answers stay, since a run with other options may want them.
   */
  prune(used: Set<string>): number {
    const questionOf = (key: string): string => key.split("/").slice(1, KEY_PARTS.indexOf("sample")).join();
    const asked = new Set([...used].map(questionOf));
    const modelOf = (key: string): string => key.slice(0, key.indexOf("/"));
    const models = new Set([...used].map(modelOf));
    const unused = new Set(
      [...this.#lines.keys()].filter((key) => models.has(modelOf(key)) && !asked.has(questionOf(key))),
    );
    if (unused.size > 0) withFileLock(this.path, () => this.#rewrite(unused));
    return unused.size;
  }

  /** Why there is no entry for a key, going by the entry that is most like it. */
  explainMiss(key: string): string {
    const wanted = key.split("/");
    const differences = [...this.#lines.keys()].map((other) => {
      const parts = other.split("/");
      return KEY_PARTS.filter((_, index) => parts[index] !== wanted[index]);
    });
    // An entry for the same conversation tells more than one that only happens to share the rest.
    const distance = (parts: string[]): number => parts.length + (parts.includes("conversation") ? 1.5 : 0);
    const [nearest] = differences.sort((a, b) => distance(a) - distance(b));
    if (!nearest) return existsSync(this.path) ? "it is empty" : "the file does not exist";
    // Another model may have another window, and so another conversation.
    if (differences.every((parts) => parts.includes("model"))) return CHANGES.model;
    const isNewTurn = nearest.includes("conversation") && nearest.length > 1;
    return isNewTurn ? "this turn was not recorded" : nearest.map((part) => CHANGES[part]).join(" and ");
  }

  #endsWithWholeLine(): boolean {
    const size = statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
    return size > 0 && readBytes(this.path, size - 1, 1) === "\n";
  }

  #rewrite(dropped: Iterable<string> = []): void {
    this.#load();
    for (const key of dropped) this.#lines.delete(key);
    const header =
      this.#header ?? JSON.stringify({ format: FORMAT, version: 1, request: this.request, source: this.source });
    const lines = [...this.#lines.keys()].sort().map((key) => `${this.#lines.get(key)}\n`);
    writeText(this.path, `${header}\n${lines.join("")}`);
  }

  #load(): void {
    if (embeddedText(this.path) === undefined && !existsSync(this.path)) return;
    let number = 0;
    let hasHeader = false;
    let isInConflict = false;
    forEachLineOfFile(this.path, (bytes, isWhole) => {
      number += 1;
      const line = bytes.toString().trim();
      if (CONFLICT_MARKER.test(line)) {
        isInConflict = !line.startsWith(">");
        return;
      }
      if (!line) return;
      const record = asObject(parseJson(line));
      const place = `${this.path}:${number}`;
      if (!hasHeader) this.#readHeader(record, line, place);
      else if (record.format !== FORMAT) this.#readEntry(record, line, place, { isWhole, isInConflict });
      hasHeader = true;
    });
  }

  #readHeader({ format, version, request, scripted, source }: JsonObject, line: string, place: string): void {
    if (format !== FORMAT) throw new UserError(`${place}: not a cassette. Check the path, or name a new file.`);
    if (Number(version) > 1 || Number(request) > LATEST_REQUEST) {
      throw new UserError(`${place}: this cassette was written by a later release. Upgrade goal.ts.`);
    }
    if (version !== 1 || !isRequestNumber(request)) {
      throw new UserError(`${place}: the cassette's header is damaged. See docs/formats.md.`);
    }
    this.#header = line;
    this.request = request;
    this.source = sourceSchema.safeParse(source).data;
    this.isScripted = scripted === true;
  }

  #readEntry(record: JsonObject, line: string, place: string, at: { isWhole: boolean; isInConflict: boolean }): void {
    const key = entrySchema.safeParse(record).data?.key;
    if (key === undefined) {
      if (at.isWhole)
        throw new UserError(`${place}: not a cassette entry. Fix or delete that line; the others are kept.`);
      this.warnings.push(`${place}: the last line is cut short, so that one answer is missing.`);
      return;
    }
    // Where both sides of a merge answer one question, the first verdict stands.
    if (!at.isInConflict || this.get(key)?.type !== "verdict") this.#lines.set(key, line);
  }
}
