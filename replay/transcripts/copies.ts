import { entriesOfTurn, type Transcript } from "./transcript.ts";

/** An id that an API made, and that two sessions can share only by one copying the other. */
const RANDOM_ID = /^\w+_[A-Za-z0-9]{20,}$/;

/** Finds the turns with which a forked or resumed session repeats one that was read before it. */
export class Copies {
  readonly #seen = new Set<string>();

  /** The last turn that is a copy, or 0. Each session is to be asked about once. */
  copiedUntil(transcript: Transcript): number {
    let copied = 0;
    for (const { number } of transcript.turns) {
      const last = entriesOfTurn(transcript, number).findLast((entry) => entry.type === "call");
      if (!last || !RANDOM_ID.test(last.id)) continue;
      if (this.#seen.has(last.id)) copied = number;
      this.#seen.add(last.id);
    }
    return copied;
  }
}
