// A paired test that may be looked at after every episode.
//
// For each ordered pair of candidates a gambler starts with 1, and stakes a share of it on the first doing less harm
// than the second. Between equals that is a fair game, in which the chance of ever reaching N is at most 1/N (Ville's
// inequality), however often one looks. With N at the number of pairs over ALPHA, the chance that any of some equal
// candidates is ever dropped is at most ALPHA.

import type { Recommendation } from "../../history/recommendation.ts";
import { sum } from "../../wording/lists.ts";
import { count } from "../../wording/phrases.ts";
import { MOST_HARM } from "./truth.ts";

const ALPHA = 0.05;
/** The best share is not known, so the stake is split between these. */
const SHARES = [0.2, 0.5, 0.9];

interface Bet {
  on: number;
  against: number;
  wealth: number[];
}

export class Race {
  /** For each candidate that has lost, the number of episodes after which it had. */
  readonly dropped = new Map<number, number>();
  readonly #conditions: string[];
  readonly #bets: Bet[];
  readonly #harms: number[];
  #episodes = 0;

  constructor(conditions: string[]) {
    const all = [...conditions.keys()];
    this.#conditions = conditions;
    this.#harms = all.map(() => 0);
    this.#bets = all.flatMap((on) =>
      all
        .filter((each) => each !== on)
        .map((against) => ({ on, against, wealth: SHARES.map(() => 1 / SHARES.length) })),
    );
  }

  get running(): number[] {
    return [...this.#conditions.keys()].filter((each) => !this.dropped.has(each));
  }

  get isDecided(): boolean {
    return this.dropped.size > 0 && this.running.length === 1;
  }

  /** Each candidate's harm on one episode, or NaN where that is not known. */
  add(harms: number[]): void {
    this.#episodes += 1;
    if (this.running.every((each) => !Number.isNaN(harms[each]))) {
      for (const each of this.running) this.#harms[each] = (this.#harms[each] ?? 0) + (harms[each] ?? 0);
    }
    for (const bet of this.#bets) {
      const lead = ((harms[bet.against] ?? NaN) - (harms[bet.on] ?? NaN)) / MOST_HARM;
      if (Number.isNaN(lead) || this.dropped.has(bet.on) || this.dropped.has(bet.against)) continue;
      bet.wealth = bet.wealth.map((wealth, index) => wealth * (1 + (SHARES[index] ?? 0) * lead));
      if (sum(bet.wealth, Number) >= this.#bets.length / ALPHA) this.dropped.set(bet.against, this.#episodes);
    }
  }

  get recommendation(): Recommendation {
    const scope = count(this.#episodes, "episode");
    // Of those that tie, the longest says the most.
    const [condition = ""] = this.running
      .map((each) => ({ text: this.#conditions[each] ?? "", harm: this.#harms[each] ?? 0 }))
      .sort((a, b) => a.harm - b.harm || b.text.length - a.text.length)
      .map(({ text }) => text);
    if (this.isDecided) return { condition, why: `It beat every other on a paired test, over ${scope}.` };
    const left = this.dropped.size > 0 ? `the ${this.running.length} that are left` : "them";
    const why = `The data cannot tell ${left} apart: none clearly beats the others on ${scope}.`;
    return {
      condition: null,
      why: this.#bets.length > 0 ? why : "There is only one candidate. Add another to compare.",
      fallback: condition,
    };
  }
}
