import { appendFileSync, existsSync } from "node:fs";
import type { RequestHandler } from "msw";
import * as z from "zod/mini";
import { ERROR_CLASSES, VERDICTS } from "../../goal.ts";
import { asObject, parseJson } from "../files/json.ts";
import { readText } from "../files/read-text.ts";
import { embeddedText } from "../files/shipped.ts";
import { writeText } from "../files/write-text.ts";
import { clip } from "../wording/phrases.ts";
import { maskKeys } from "../wording/secrets.ts";
import { UserError, withPath } from "../wording/user-error.ts";
import type { Reply } from "./answer.ts";
import { KEY_HEADER } from "./mocked-sdk.ts";
import type { Question } from "./question.ts";
import { KEY_PARTS, REQUEST_VERSION } from "./requests/v1.ts";
import { faultResponse, onMessages, responseFor } from "./wire.ts";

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

const CHANGES: Record<(typeof KEY_PARTS)[number], string> = {
  model: "the model changed",
  prompt: "the prompt changed",
  conversation: "the transcript changed",
  condition: "the condition changed",
  progress: "the turn or the elapsed time changed",
  sample: "this sample was not recorded",
};

/** An evaluator's answers: a header, then one JSON line each, appended as they arrive. */
export class Cassette {
  readonly path: string;
  /** Its verdicts were written by a script, not given by a model. Such a cassette is never recorded into. */
  isScripted = false;
  readonly warnings: string[] = [];
  #header = JSON.stringify({ format: "goal.ts cassette", version: 1, request: REQUEST_VERSION });
  readonly #entries = new Map<string, { reply: Reply; line: string }>();
  #isAppendable = false;

  constructor(path: string) {
    this.path = path;
    this.#load();
  }

  get(key: string): Reply | undefined {
    return this.#entries.get(key)?.reply;
  }

  /** Fails now, rather than after the first answer has been paid for, if the file cannot be written. */
  prepare(): void {
    if (!this.#isAppendable) this.#rewrite();
    this.#isAppendable = true;
  }

  add(key: string, { condition, goalTurn }: Question, reply: Reply): void {
    this.prepare();
    // The condition and the turn are there for the reader of a diff; only the key is matched.
    const line = JSON.stringify({ condition: clip(maskKeys(condition), 100), turn: goalTurn, reply, key });
    this.#entries.set(key, { reply, line });
    withPath(this.path, () => appendFileSync(this.path, `${line}\n`));
  }

  /** Sorts the file, so that the order in which answers arrived makes no diff. */
  tidy(): void {
    if (this.#isAppendable) this.#rewrite();
  }

  /** Why there is no entry for a key, going by the entry that is most like it. */
  explainMiss(key: string): string {
    const wanted = key.split("/");
    const differences = [...this.#entries.keys()].map((other) => {
      const parts = other.split("/");
      return KEY_PARTS.filter((_, index) => parts[index] !== wanted[index]);
    });
    // An entry for the same conversation tells more than one that only happens to share the rest.
    const distance = (parts: string[]): number => parts.length + (parts.includes("conversation") ? 1.5 : 0);
    const [nearest] = differences.sort((a, b) => distance(a) - distance(b));
    if (!nearest) return existsSync(this.path) ? "it is empty" : "the file does not exist";
    const isNewTurn = nearest.includes("conversation") && nearest.length > 1;
    return isNewTurn ? "this turn was not recorded" : nearest.map((part) => CHANGES[part]).join(" and ");
  }

  /** msw handlers that answer an evaluator's requests from this cassette. A miss is a 400 that says what changed. */
  handlers(): RequestHandler[] {
    const respond = (request: Request): Response | undefined => {
      const key = request.headers.get(KEY_HEADER);
      if (key === null) return undefined;
      const reply = this.get(key);
      if (reply) return responseFor(reply);
      return faultResponse("bad-request", { message: `${this.path} has no answer: ${this.explainMiss(key)}` });
    };
    return [onMessages(respond)];
  }

  #rewrite(): void {
    // Another process may have added to it.
    this.#load();
    const lines = [...this.#entries].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, { line }]) => line);
    writeText(this.path, `${[this.#header, ...lines].join("\n")}\n`);
  }

  #load(): void {
    if (embeddedText(this.path) === undefined && !existsSync(this.path)) return;
    const lines = readText(this.path).split("\n");
    let hasHeader = false;
    for (const [index, rawLine] of lines.entries()) {
      const line = rawLine.trim();
      if (!line) continue;
      const place = `${this.path}:${index + 1}`;
      if (hasHeader) this.#readEntry(line, place, index === lines.length - 1);
      else this.#readHeader(line, place);
      hasHeader = true;
    }
  }

  #readHeader(line: string, place: string): void {
    const header = asObject(parseJson(line));
    if (header.format !== "goal.ts cassette")
      throw new UserError(`${place}: not a cassette. Check the path, or name a new file.`);
    if (header.version !== 1 || header.request !== REQUEST_VERSION) {
      const isNewer = Number(header.version) > 1 || Number(header.request) > REQUEST_VERSION;
      throw new UserError(
        isNewer
          ? `${place}: this cassette was written by a later release. Upgrade goal.ts.`
          : `${place}: the cassette's header is damaged. See docs/formats.md.`,
      );
    }
    this.#header = line;
    this.isScripted = header.scripted === true;
  }

  #readEntry(line: string, place: string, lacksNewline: boolean): void {
    const entry = entrySchema.safeParse(parseJson(line)).data;
    if (entry) this.#entries.set(entry.key, { reply: entry.reply, line });
    else if (lacksNewline) this.warnings.push(`${place}: the last line is cut short, so that one answer is missing.`);
    else throw new UserError(`${place}: not a cassette entry. Mend or delete that line; the others are kept.`);
  }
}
