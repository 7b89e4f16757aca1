import { type MeteredAnswer, OUTAGES } from "./answer.ts";
import { costOf } from "./cost.ts";
import type { Meter } from "./meter.ts";
import { newEstimator } from "./prefix-cache.ts";
import type { Responder } from "./requests/request.ts";

const MAX_FAILURES_IN_A_ROW = 8;

/** Decides when to stop paying: at the limit in dollars and, if `givesUp`, in an outage. From then on calls are declined. */
export class Budget {
  stoppedBy: "cost" | { outage: string } | undefined;
  readonly #dollars: number;
  readonly #givesUp: boolean;
  #spent = 0;
  #inFlight = 0;
  #failuresInARow = 0;

  constructor(dollars = Infinity, givesUp = false) {
    this.#dollars = dollars;
    this.#givesUp = givesUp;
  }

  guard(meter: Meter, next: Responder): Responder {
    const estimate = newEstimator();
    return async (request, signal) => {
      const reserved = meter.price ? costOf(estimate(request), meter.price) : 0;
      // Calls in flight count at their estimates, or together they could pass the limit.
      if (this.#spent + this.#inFlight + reserved > this.#dollars) this.stoppedBy ??= "cost";
      if (this.stoppedBy) return undefined;
      this.#inFlight += reserved;
      try {
        const answer = await next(request, signal);
        meter.count(answer?.usage, true);
        if (meter.price && answer?.usage) this.#spent += costOf(answer.usage, meter.price);
        if (answer && this.#givesUp) this.#watchForOutage(answer);
        return answer;
      } finally {
        this.#inFlight -= reserved;
      }
    };
  }

  #watchForOutage(answer: MeteredAnswer): void {
    // A server that cannot be reached at all is a mistake in the settings, which the batch reports as one.
    if (answer.type === "verdict" || !OUTAGES.has(answer.error) || answer.error === "network") {
      this.#failuresInARow = 0;
      return;
    }
    this.#failuresInARow += 1;
    if (answer.isLasting || this.#failuresInARow >= MAX_FAILURES_IN_A_ROW) {
      this.stoppedBy ??= { outage: `${answer.error}: ${answer.message}` };
    }
  }
}
