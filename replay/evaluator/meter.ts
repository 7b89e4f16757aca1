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
  #all = { calls: 0, usage: NO_USAGE };
  #paid = { calls: 0, usage: NO_USAGE };

  constructor(price: Price | undefined) {
    this.price = price;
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
    return this.#spending(this.#all);
  }

  /** The part of `total` that no cassette had. */
  get paid(): Spending {
    return this.#spending(this.#paid);
  }

  count(usage: Usage | undefined, isPaid: boolean): void {
    this.#all = { calls: this.#all.calls + 1, usage: addUsage(this.#all.usage, usage) };
    if (isPaid) this.#paid = { calls: this.#paid.calls + 1, usage: addUsage(this.#paid.usage, usage) };
  }

  #spending({ calls, usage }: { calls: number; usage: Usage }): Spending {
    return { calls, tokens: tokensOf(usage), usage, costUsd: this.price ? costOf(usage, this.price) : null };
  }
}
