// The suite that a draft writes, or adds to.

import { existsSync } from "node:fs";
import { basename } from "node:path";
import { isSeq, parseDocument, stringify } from "yaml";
import { readText } from "../../../files/read-text.ts";
import { requireWritable, writeText } from "../../../files/write-text.ts";
import { loadDocument } from "../../../settings/document.ts";
import { type CaseFile, suiteSchema } from "../suite-schema.ts";

type Known = Pick<CaseFile, "origin" | "condition" | "turn" | "note">;

/** One turn's work under one condition is one case. A case with no origin is known by what was noted of it. */
export function keyOf({ origin, condition, turn, note }: Known): string {
  return `${/\(\w+\)$/.exec(origin ?? "")?.[0] ?? `${turn} ${note}`} ${condition}`;
}

export class DraftedSuite {
  readonly path: string;
  /** Those that it had before. */
  readonly cases: CaseFile[];
  readonly #keys: Set<string>;

  constructor(path: string) {
    this.path = path;
    this.cases = existsSync(path) ? loadDocument(path, "suite", suiteSchema).value.cases : [];
    if (this.cases.length > 0) requireWritable(path);
    this.#keys = new Set(this.cases.map(keyOf));
  }

  has(each: Known): boolean {
    return this.#keys.has(keyOf(each)) || this.#keys.has(keyOf({ ...each, origin: undefined }));
  }

  /** What the file holds stays, its comments and its corrected expectations too. */
  add(cases: CaseFile[], prompt?: string): void {
    const { path } = this;
    const isJson = /\.json$/i.test(path);
    if (this.cases.length > 0 && !isJson) {
      const document = parseDocument(readText(path));
      const list = document.get("cases");
      if (isSeq(list)) for (const each of cases) list.add(document.createNode(each));
      writeText(path, document.toString({ lineWidth: 0 }));
      return;
    }
    const stem = basename(path).replace(/(?:\.suite)?\.\w+$/, "");
    const fresh = {
      version: 1,
      prompt,
      cassette: `${stem}.cassette.jsonl`,
      baseline: `${stem}.baseline.json`,
      cases: [],
    };
    const before = this.cases.length > 0 ? (parseDocument(readText(path)).toJS() as typeof fresh) : fresh;
    const suite = { ...before, cases: [...before.cases, ...cases] };
    writeText(path, isJson ? `${JSON.stringify(suite, null, 2)}\n` : stringify(suite, { lineWidth: 0 }));
  }
}
