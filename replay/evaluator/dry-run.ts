import type { Meter, Spending } from "./meter.ts";
import { newEstimator } from "./prefix-cache.ts";
import type { Request, Responder } from "./requests/request.ts";

/** What `--dry-run --json` prints. It supposes that no turn is judged met. */
export interface Estimate {
  version: 1;
  dryRun: true;
  estimate: Spending;
  inCassette: number;
  /** Each request's body, if they were asked for. */
  requests?: object[];
}

/** Handed to a command in place of a model. The command then writes nothing. */
export interface DryRun {
  /** The meters of the evaluators that the command opened. */
  meters: Meter[];
  onRequest?(body: object): void;
}

export function pretending(dryRun: DryRun, meter: Meter, bodyOf: (request: Request) => Promise<object>): Responder {
  const estimate = newEstimator();
  dryRun.meters.push(meter);
  return async (request) => {
    const usage = estimate(request);
    meter.count(usage, true);
    if (dryRun.onRequest) dryRun.onRequest(await bodyOf(request));
    return { type: "verdict", verdict: "not-met", reason: "not asked (dry run)", evidence: [], usage };
  };
}
