// A user's Stop hooks as an evaluator: a block is "not met", and letting the turn end is "met".

import pLimit from "p-limit";
import type { ExplainedAnswer, Session } from "../../transcripts/transcript.ts";
import { option, UserError } from "../../wording/user-error.ts";
import type { Budget } from "../budget.ts";
import { Meter } from "../meter.ts";
import { type ModelEvaluator, type Opening, openEvaluator } from "../model-evaluator.ts";
import { DEFAULT_CONCURRENCY, FREE } from "../options.ts";
import type { Evaluator } from "../question.ts";
import type { Question } from "../requests/request.ts";
import { askCommandHook } from "./command-hook.ts";
import { buildHookRequest, conditionOf, HOOK_INSTRUCTIONS, modelOf } from "./prompt-hook.ts";
import { stopHooksIn } from "./stop-hooks.ts";

type Ask = (
  question: Question,
  session: Session,
  turn: number,
  signal?: AbortSignal,
) => Promise<ExplainedAnswer | undefined>;

/** The options that describe the built-in evaluator's own question, which a hook replaces. */
const REPLACED = ["prompt", "promptFile", "facts"] as const;

export function openHook(path: string, options: Opening, budget: Budget): ModelEvaluator {
  const replaced = options.via === "checks" ? "via" : REPLACED.find((name) => options[name] !== undefined);
  if (replaced) throw new UserError(`A hook asks its own question. Leave out ${option(replaced)}.`);
  const commands = new Meter(FREE);
  const models: ModelEvaluator[] = [];
  const limit = pLimit(options.concurrency ?? DEFAULT_CONCURRENCY);

  const asks = stopHooksIn(path).map((hook): Ask => {
    if (hook.type === "command") {
      return async (_, session, turn, signal) => {
        if (options.dryRun) return { type: "verdict", verdict: "not-met", reason: "not run (dry run)" };
        commands.count(undefined, false);
        return limit(askCommandHook, hook, session, turn, signal);
      };
    }
    const own = { prompt: HOOK_INSTRUCTIONS, model: options.model ?? modelOf(hook), build: buildHookRequest };
    const model = openEvaluator({ ...options, ...own }, budget);
    models.push(model);
    return async (question, session, turn, signal) => {
      const answer = await model.evaluate({ ...question, condition: conditionOf(hook, session, turn) }, signal);
      // A hook's answer has no place for quotes.
      return answer?.type === "verdict" ? { ...answer, evidence: undefined } : answer;
    };
  });
  const evaluate: Evaluator = async (question, signal) => {
    const { session, turn } = question;
    if (!session || !turn)
      throw new UserError("A hook needs a whole session. Ask through replay, tune, a suite or a matcher.");
    return decisiveOf(await Promise.all(asks.map((ask) => ask(question, session.source, turn, signal))));
  };

  const meters = [commands, ...models.map(({ meter }) => meter)];
  return {
    evaluate,
    judging: {
      model: [...new Set(models.map(({ judging }) => judging.model))].join(" and ") || "no model",
      prompt: "",
    },
    facts: "off",
    meter: {
      price: meters.at(-1)?.price,
      get total() {
        return Meter.sum(meters.map(({ total }) => total));
      },
      get paid() {
        return Meter.sum(meters.map(({ paid }) => paid));
      },
    },
    budget,
    cassette: models[0]?.cassette,
    connect: async () => {},
  };
}

/** One block sends the agent back, whatever the others say. Short of that, one that gave no answer is never "met". */
function decisiveOf(answers: (ExplainedAnswer | undefined)[]): ExplainedAnswer | undefined {
  const saying = (verdict: string): ExplainedAnswer | undefined =>
    answers.find((each) => each?.type === "verdict" && each.verdict === verdict);
  const blockOrError = saying("not-met") ?? answers.find((each) => each?.type === "evaluator-error");
  if (blockOrError) return blockOrError;
  return answers.includes(undefined) ? undefined : (saying("impossible") ?? answers[0]);
}
