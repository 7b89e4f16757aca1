import type { ParsedArgs } from "citty";
import { Meter, type Spending } from "../evaluator/meter.ts";
import { ModelEvaluator } from "../evaluator/model-evaluator.ts";
import type { Route } from "../evaluator/providers/anthropic.ts";
import type { Request } from "../evaluator/requests/v1.ts";
import { readPrompt } from "../files/read-text.ts";
import { toJson } from "../report/plain.ts";
import { spendingLine } from "../report/spending.ts";
import type { Provenance } from "../suites/run-suite.ts";
import { costsOf, type EVALUATOR_FLAGS, type JSON_FLAG, wholeNumber } from "./flags.ts";
import { log, print, printJson } from "./terminal.ts";

type Args = ParsedArgs<typeof EVALUATOR_FLAGS & typeof JSON_FLAG>;

/** The evaluators of one command, which share its flags and its budget. */
export class Judging {
  readonly concurrency: number;
  readonly #args: Args;
  readonly #evaluators: ModelEvaluator[] = [];
  readonly #requests: Request[] = [];

  constructor(args: Args) {
    this.#args = args;
    this.concurrency = wholeNumber("concurrency", args.concurrency, 64) ?? 4;
  }

  /** Runs `work` with an evaluator. A flag stands above a suite's setting. */
  async with<T>(
    work: (evaluator: ModelEvaluator) => Promise<T>,
    suite: { prompt?: string; model?: string; cassette?: string } = {},
  ): Promise<T & Provenance> {
    const args = this.#args;
    const { maxCost, price } = costsOf(args);
    const promptPath = args.prompt ?? suite.prompt;
    const evaluator = new ModelEvaluator({
      prompt: promptPath === undefined ? undefined : readPrompt(promptPath),
      model: args.model ?? suite.model,
      cassette: args.cassette ?? suite.cassette,
      mode: args.mode as "replay" | "auto" | "record" | undefined,
      route: args.via as Route | undefined,
      keepErrors: args["keep-errors"],
      maxCost: maxCost === undefined ? undefined : maxCost - (this.#paid().costUsd ?? 0),
      price,
      concurrency: this.concurrency,
      dryRun: args["dry-run"] ? (request) => this.#show(request) : undefined,
    });
    this.#evaluators.push(evaluator);
    const { cassette, meter, judging } = evaluator;
    for (const warning of cassette?.warnings ?? []) log.warn(warning);
    try {
      const result = await work(evaluator);
      return {
        ...result,
        model: judging.model,
        scripted: cassette?.isScripted ?? false,
        spending: meter.total,
        stoppedEarly: meter.isExhausted,
      };
    } finally {
      cassette?.tidy();
      const kept = cassette ? `Kept in ${cassette.path}.` : "Add --cassette FILE to pay only once.";
      if (meter.paid.calls > 0 && !args["dry-run"])
        log.info(`Asked ${judging.model}: ${spendingLine(meter.paid)}. ${kept}`);
    }
  }

  /** What `--dry-run` prints in place of the report. */
  printEstimate(): number {
    const estimate = this.#paid();
    const inCassette = this.#evaluators.reduce((sum, { meter }) => sum + meter.total.calls, 0) - estimate.calls;
    if (this.#args.json)
      printJson({
        version: 1,
        dryRun: true,
        estimate,
        inCassette,
        ...(this.#args.verbose && { requests: this.#requests }),
      });
    else
      print(
        `Dry run. If no turn is judged met: ${spendingLine(estimate)}${inCassette > 0 ? `; ${inCassette} more in the cassette` : ""}.\n`,
      );
    return 0;
  }

  #show(request: Request): void {
    if (this.#args.verbose && this.#args.json) this.#requests.push(request);
    else if (this.#args.verbose) print(toJson(request));
  }

  #paid(): Spending {
    return Meter.sum(this.#evaluators.map(({ meter }) => meter.paid));
  }
}
