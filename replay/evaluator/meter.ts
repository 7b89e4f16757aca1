import { count, dollars, percent, tokens } from "../wording/phrases.ts";
import { addUsage, costOf, NO_USAGE, type Price, tokensOf, type Usage } from "./cost.ts";

/** What a set of answers took when they were paid for. It is the same whether they came live or from a cassette. */
export interface Spending {
  calls: number;
  tokens: number;
  usage: Usage;
  /** null where the model's price is not known. */
  costUsd: number | null;
}

/** "12 calls · 48k tokens (65% from cache) · about $0.0123" */
export function spendingLine({ calls, tokens: total, usage, costUsd }: Spending): string {
  const cached = usage.cacheRead > 0 ? ` (${percent(usage.cacheRead / total)} from cache)` : "";
  const cost = costUsd === null ? "price unknown" : `about ${dollars(costUsd)}`;
  return `${count(calls, "call")} · ${tokens(total)}${cached} · ${cost}`;
}

/** Counts calls and their cost. */
export class Meter {
  readonly price: Price | undefined;
  #all: Spending;
  #paid: Spending;

  constructor(price: Price | undefined) {
    this.price = price;
    this.#all = { calls: 0, tokens: 0, usage: NO_USAGE, costUsd: price ? 0 : null };
    this.#paid = this.#all;
  }

  static sum(spendings: Spending[]): Spending {
    const usage = spendings.reduce((sum, each) => addUsage(sum, each.usage), NO_USAGE);
    const costUsd = spendings.reduce<number | null>(
      (sum, each) => (sum === null || each.costUsd === null ? null : sum + each.costUsd),
      0,
    );
    return { calls: spendings.reduce((sum, { calls }) => sum + calls, 0), tokens: tokensOf(usage), usage, costUsd };
  }

  get total(): Spending {
    return this.#all;
  }

  /** The part of `total` that no cassette had. */
  get paid(): Spending {
    return this.#paid;
  }

  count(counted: Usage | undefined, isPaid: boolean): void {
    const usage = counted ?? NO_USAGE;
    const call = { calls: 1, tokens: tokensOf(usage), usage, costUsd: this.price ? costOf(usage, this.price) : null };
    this.#all = Meter.sum([this.#all, call]);
    if (isPaid) this.#paid = Meter.sum([this.#paid, call]);
  }
}
