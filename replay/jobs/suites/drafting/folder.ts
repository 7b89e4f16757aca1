// A suite that needs nothing outside its folder.

import { basename, join } from "node:path";
import { maskedViewsOf } from "../../../audit/flags.ts";
import type { CaseFile } from "../../../cases/suite-schema.ts";
import { LATEST_REQUEST, REQUEST_VERSIONS } from "../../../evaluator/requests/versions.ts";
import { readText } from "../../../files/read-text.ts";
import { shippedPath } from "../../../files/shipped.ts";
import { writeText } from "../../../files/write-text.ts";
import { projectsBy } from "../../../history/lane.ts";
import type { Survey } from "../../../history/survey.ts";
import { Questions } from "../../../playback/questions.ts";
import { summaryOfTurn } from "../../../playback/turn-view.ts";
import { decide, factsAt } from "../../../project/facts.ts";
import type { ProofOptions } from "../../../project/project.ts";
import type { Redactor } from "../../../redaction/redaction.ts";
import { filesIn } from "../../../transcripts/find.ts";
import { readTranscript } from "../../../transcripts/read.ts";
import type { Transcript } from "../../../transcripts/transcript.ts";
import { alternating } from "../../../wording/lists.ts";
import { type Derived, derivedFrom } from "./derive.ts";
import type { DraftedTurn } from "./sample.ts";

export const PROMPT_FILE = "prompt.md";

export class SuiteFolder {
  readonly cases: CaseFile[] = [];
  readonly #path: string;
  readonly #redactor: Redactor;
  readonly #projectAt: ReturnType<typeof projectsBy>;
  #files: number;

  constructor(path: string, redactor: Redactor, options: ProofOptions) {
    this.#path = path;
    this.#redactor = redactor;
    this.#projectAt = projectsBy(options);
    this.#files = Math.max(
      0,
      ...filesIn(join(path, "sessions")).map((file) => Number.parseInt(basename(file), 10) || 0),
    );
  }

  addPrompt(): void {
    writeText(join(this.#path, PROMPT_FILE), readText(shippedPath(REQUEST_VERSIONS[LATEST_REQUEST].builtInPrompt)));
  }

  async addRecorded(chosen: DraftedTurn[]): Promise<void> {
    for (const [path, cases] of Map.groupBy(chosen, (each) => each.path)) {
      await this.add(await readTranscript(path), cases);
    }
  }

  async addDerived(candidates: DraftedTurn[], { project }: Survey, most: number): Promise<void> {
    const held = candidates.filter(({ label, kind }) => label === "proved" && kind === "passing run");
    // Cases from one turn stand or fall together, so they are spread. Each is a whole transcript, so small turns come first.
    const bySession = Map.groupBy(
      held.toSorted((a, b) => a.size - b.size),
      ({ path }) => path,
    );
    const bases = alternating([...bySession.values()]);
    const timesUsed = (kind: string): number => this.cases.filter((each) => each.kind === kind).length;
    for (const [index, base] of bases.entries()) {
      const share = Math.ceil((most - this.cases.length) / (bases.length - index));
      if (share <= 0) return;
      const transcript = await readTranscript(base.path);
      const moment = await new Questions(transcript).at(base);
      // A second opinion: a change that missed its mark, as when another run still stands, gives no case.
      const isSound = ({ transcript: changed, expect }: Derived): boolean => {
        const facts = factsAt(project, changed, moment);
        const holds = facts.breaches.length > 0 ? false : decide(facts);
        return changed.turns.length === base.turn && holds === (expect === "met");
      };
      const derived = derivedFrom(transcript, project.ledgerOf(transcript), base.turn)
        .filter(isSound)
        .sort((a, b) => timesUsed(a.kind) - timesUsed(b.kind))
        .slice(0, share);
      for (const { transcript: changed, ...label } of derived)
        await this.add(changed, [{ ...base, ...label, label: "derived" }]);
    }
  }

  /** `text` is the session as it is to be saved. By default, that is a recording. */
  async add(transcript: Transcript, given: DraftedTurn[], text?: string): Promise<void> {
    const cases = given.toSorted((a, b) => a.turn - b.turn);
    const viewOf = maskedViewsOf(transcript, (await this.#projectAt(transcript.cwd)).ledgerOf(transcript));
    this.#files += 1;
    const stem = `${this.#files}`.padStart(2, "0");
    const file = `sessions/${stem}.jsonl`;
    const end = transcript.turns[(cases.at(-1)?.turn ?? 0) - 1]?.end;
    writeText(join(this.#path, file), text ?? this.#redactor.recordingOf(transcript, end));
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
        summary: this.#redactor.mask(summaryOfTurn(viewOf(turn))),
      });
    }
  }
}
