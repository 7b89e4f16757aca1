import { costOf, priceOf, readUsage } from "../../evaluator/cost.ts";
import { asNumber, asObject, asString, type JsonObject } from "../../files/json.ts";

/**
 * What the client has spent in this run. It reports a total only when a turn ends, and a turn can last for hours,
 * so in between the messages are priced here.
 */
export class ClaudeCost {
  #reported = 0;
  /** The part of the client's total that an earlier process spent. Not known until a resumed session reports one. */
  #inherited: number | undefined;
  readonly #sinceReport = new Map<string, number>();
  #estimate = 0;

  constructor(isResumed: boolean) {
    this.#inherited = isResumed ? undefined : 0;
  }

  get dollars(): number {
    return this.#reported + this.#estimate;
  }

  read(record: JsonObject): void {
    const message = asObject(record.message);
    const price = record.type === "assistant" && priceOf(asString(message.model));
    if (price) {
      const [id, cost] = [asString(message.id), costOf(readUsage(message.usage), price)];
      this.#estimate += cost - (this.#sinceReport.get(id) ?? 0);
      this.#sinceReport.set(id, cost);
    }
    const total = record.type === "result" ? asNumber(record.total_cost_usd) : undefined;
    if (total === undefined) return;
    this.#inherited ??= total - this.#estimate;
    this.#reported = Math.max(this.#reported, total - this.#inherited);
    this.#estimate = 0;
    this.#sinceReport.clear();
  }
}
