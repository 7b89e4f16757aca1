// The suite that a draft writes, or adds to.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isSeq, parseDocument, stringify } from "yaml";
import { markIn } from "../../../cases/labels.ts";
import { type CaseFile, suiteSchema } from "../../../cases/suite-schema.ts";
import { digestOf } from "../../../files/digest.ts";
import { readText, textIfAny } from "../../../files/read-text.ts";
import { requireWritable, writeText } from "../../../files/write-text.ts";
import { OWN_MASK } from "../../../redaction/redaction.ts";
import { loadDocument } from "../../../settings/document.ts";
import { count } from "../../../wording/phrases.ts";
import { option, UserError } from "../../../wording/user-error.ts";

type Known = Pick<CaseFile, "origin" | "condition" | "turn" | "note">;

/** One turn's work under one condition is one case. A case with no origin is known by what was noted of it. */
export function identityOf({ origin, condition, turn, note }: Known): string {
  return `${markIn(origin) ?? `${turn} ${note}`} ${condition}`;
}

export class DraftedSuite {
  readonly path: string;
  /** Those that it had before. */
  readonly cases: CaseFile[];
  /** The path of the hook that it names. */
  readonly hook: string | undefined;
  readonly #keys: Set<string>;
  #masks: string[];

  constructor(path: string) {
    this.path = path;
    const suite = existsSync(path) ? loadDocument(path, "suite", suiteSchema).value : undefined;
    this.cases = suite?.cases ?? [];
    this.hook = suite?.hook && join(dirname(path), suite.hook);
    this.#masks = suite?.masks ?? [];
    if (this.cases.length > 0) requireWritable(path);
    this.#keys = new Set(this.cases.map(identityOf));
  }

  /** Refuses a draft that would add what an earlier one masked. Otherwise the suite will remember these masks. */
  requireMasks(given: string[]): void {
    // Two digits tell one mask from another, and fit too many words to give one away.
    const marks = given.map((mask) => digestOf(mask.toLowerCase()).slice(0, 2));
    const missing = this.#masks.filter((mark) => !marks.includes(mark)).length;
    if (missing > 0 || (given.length === 0 && this.#showsMasks())) {
      throw new UserError(
        `${this.path} was drafted with ${count(missing || 1, "mask")} that this draft lacks, so its new cases would show that text. ` +
          `Give the same ${option("masks")} again, or draft into a new folder.`,
      );
    }
    this.#masks = [...new Set(marks)];
  }

  /** An earlier release did not note its masks. */
  #showsMasks(): boolean {
    const files = this.cases.flatMap(({ transcript }) => (typeof transcript === "string" ? [transcript] : []));
    const own = [...new Set(files)].filter((file) => /^sessions\/\d+\.jsonl$/.test(file));
    return own.some((file) => textIfAny(join(dirname(this.path), file))?.includes(OWN_MASK));
  }

  has(each: Known): boolean {
    return this.#keys.has(identityOf(each)) || this.#keys.has(identityOf({ ...each, origin: undefined }));
  }

  /** What the file holds stays, its comments and its corrected expectations too. */
  add(cases: CaseFile[], evaluator: { prompt?: string; hook?: string } = {}): void {
    const { path } = this;
    const isJson = /\.json$/i.test(path);
    const masks = this.#masks.length > 0 ? this.#masks : undefined;
    if (this.cases.length > 0 && !isJson) {
      const document = parseDocument(readText(path));
      const list = document.get("cases");
      if (isSeq(list)) for (const each of cases) list.add(document.createNode(each));
      if (masks) document.set("masks", masks);
      writeText(path, document.toString({ lineWidth: 0 }));
      return;
    }
    const stem = basename(path).replace(/(?:\.suite)?\.\w+$/, "");
    const fresh = {
      version: 1,
      ...evaluator,
      cassette: `${stem}.cassette.jsonl`,
      baseline: `${stem}.baseline.json`,
      masks,
      cases: [],
    };
    const before = this.cases.length > 0 ? (parseDocument(readText(path)).toJS() as typeof fresh) : fresh;
    const suite = { ...before, cases: [...before.cases, ...cases] };
    writeText(path, isJson ? `${JSON.stringify(suite, null, 2)}\n` : stringify(suite, { lineWidth: 0 }));
  }
}
