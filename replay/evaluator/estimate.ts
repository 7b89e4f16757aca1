import type { BatchOptions, SeveralHooks } from "./batch.ts";
import type { DryRun, Estimate } from "./dry-run.ts";
import { Meter } from "./meter.ts";

/** What a command would cost, found without a call: `estimate(tune, paths, options)`. */
export async function estimate<Input, Options extends SeveralHooks<BatchOptions>>(
  command: (input: Input, options: Options) => Promise<unknown>,
  input: Input,
  options: Options & { keepRequests?: boolean },
): Promise<Estimate> {
  const requests: object[] | undefined = options.keepRequests ? [] : undefined;
  const dryRun: DryRun = { meters: [], onRequest: requests && ((body) => requests.push(body)) };
  await command(input, { ...options, dryRun });
  const paid = Meter.sum(dryRun.meters.map((meter) => meter.paid));
  const all = Meter.sum(dryRun.meters.map((meter) => meter.total));
  return { version: 1, dryRun: true, estimate: paid, inCassette: all.calls - paid.calls, requests };
}
