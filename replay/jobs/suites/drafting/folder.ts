// A suite that needs nothing outside its folder.

import { basename, join } from "node:path";
import type { CaseFile } from "../../../cases/suite-schema.ts";
import { LATEST_REQUEST, REQUEST_VERSIONS } from "../../../evaluator/requests/versions.ts";
import { readText } from "../../../files/read-text.ts";
import { shippedPath } from "../../../files/shipped.ts";
import { writeText } from "../../../files/write-text.ts";
import type { Survey } from "../../../history/survey.ts";
import { Questions } from "../../../playback/questions.ts";
import { decide, FactFinder } from "../../../project/facts.ts";
import type { Redactor } from "../../../redaction/redaction.ts";
import { filesIn } from "../../../transcripts/find.ts";
import { readTranscript } from "../../../transcripts/read.ts";
import type { Transcript } from "../../../transcripts/transcript.ts";
import { type Derived, derivedFrom } from "./derive.ts";
import type { DraftedTurn } from "./sample.ts";

export const PROMPT_FILE = "prompt.md";
/** Each gives up to eight cases, and each of those is a whole transcript. So the smallest are taken. */
const TURNS_DERIVED_FROM = 4;

export class SuiteFolder {
  readonly cases: CaseFile[] = [];
  readonly #path: string;
  readonly #redactor: Redactor;
  #files: number;

  constructor(path: string, redactor: Redactor, isNew: boolean) {
    this.#path = path;
    this.#redactor = redactor;
    this.#files = Math.max(
      0,
      ...filesIn(join(path, "sessions")).map((file) => Number.parseInt(basename(file), 10) || 0),
    );
    if (isNew)
      writeText(join(path, PROMPT_FILE), readText(shippedPath(REQUEST_VERSIONS[LATEST_REQUEST].builtInPrompt)));
  }

  async addRecorded(chosen: DraftedTurn[]): Promise<void> {
    for (const [path, cases] of Map.groupBy(chosen, (each) => each.path)) {
      this.#add(
        await readTranscript(path),
        cases.toSorted((a, b) => a.turn - b.turn),
      );
    }
  }

  async addDerived(candidates: DraftedTurn[], { project }: Survey, most: number): Promise<void> {
    const finder = new FactFinder(project);
    const held = candidates.filter(({ label, kind }) => label === "proved" && kind === "passing run");
    let used = 0;
    for (const base of held.toSorted((a, b) => a.size - b.size)) {
      const transcript = await readTranscript(base.path);
      const moment = await new Questions(transcript).at(base);
      // A second opinion: a change that missed its mark, as when another run still stands, gives no case.
      const isSound = ({ transcript: changed, expect }: Derived): boolean => {
        const facts = finder.at(changed, moment);
        const holds = facts.breaches.length > 0 ? false : decide(facts);
        return changed.turns.length === base.turn && holds === (expect === "met");
      };
      const derived = derivedFrom(transcript, project.ledgerOf(transcript), base.turn)
        .filter(isSound)
        .slice(0, most - this.cases.length);
      for (const { transcript: changed, ...label } of derived)
        this.#add(changed, [{ ...base, ...label, label: "derived" }]);
      if (derived.length > 0) used += 1;
      if (used === TURNS_DERIVED_FROM || this.cases.length >= most) return;
    }
  }

  #add(transcript: Transcript, cases: DraftedTurn[]): void {
    this.#files += 1;
    const stem = `${this.#files}`.padStart(2, "0");
    const file = `sessions/${stem}.jsonl`;
    const end = transcript.turns[(cases.at(-1)?.turn ?? 0) - 1]?.end;
    writeText(join(this.#path, file), this.#redactor.recordingOf(transcript, end));
    for (const { turn, fromTurn, condition, expect, label, kind, hideChecks, origin = "", note } of cases) {
      this.cases.push({
        name: `session ${stem}, turn ${turn}: ${kind ?? label}`,
        transcript: file,
        turn,
        fromTurn,
        condition: this.#redactor.mask(condition),
        expect,
        label,
        kind,
        hideChecks,
        origin: this.#redactor.maskName(origin),
        note: this.#redactor.mask(note),
      });
    }
  }
}
