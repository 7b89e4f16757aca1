// A user's Stop hooks as an evaluator: a block is "not met", and letting the turn end is "met".

import type { ExplainedAnswer, Session } from "../../transcripts/transcript.ts";
import type { Listener } from "../../wording/listener.ts";
import { clip, count } from "../../wording/phrases.ts";
import { rate } from "../../wording/statistics.ts";
import { option, UserError } from "../../wording/user-error.ts";
import { failure } from "../answer.ts";
import type { Budget } from "../budget.ts";
import { Meter } from "../meter.ts";
import { type ModelEvaluator, type Opening, openEvaluator } from "../model-evaluator.ts";
import { FREE } from "../options.ts";
import type { Evaluator } from "../question.ts";
import type { Question } from "../requests/request.ts";
import { type HookAnswer, type HookStop, runAtEachStop } from "./command-hook.ts";
import { type HookRecord, recordedBlockOf, type StopAnswer, stopAnswerOf } from "./hook-record.ts";
import { buildHookRequest, conditionOf, HOOK_INSTRUCTIONS, modelOf } from "./prompt-hook.ts";
import { readHookFile, wordsOfHook } from "./stop-hooks.ts";

/** The options that describe the built-in evaluator's own question, which a hook replaces. */
const REPLACED = ["prompt", "promptFile", "facts"] as const;
const FEWEST_ALIKE = 3;

/** For the user to hear before anything runs, since a hook may send a notification. */
export function announceHook(path: string, stops: number, { onNotice, dryRun }: Listener & { dryRun?: unknown }): void {
  const { hooks, leftOut, project } = readHookFile(path);
  const commands = hooks.flatMap((hook) =>
    hook.type === "command" ? `\`${clip(wordsOfHook(hook).join(" "), 200)}\`` : [],
  );
  if (commands.length > 0) {
    const runs = `${commands.join(" and ")} ${dryRun ? "would" : "will"} run ${count(stops, "time")}, once at each stop, in a copy of ${project}.`;
    onNotice?.(
      `${runs} It sees today's files, not those of the session. Anything that it sends over the network is really sent.`,
    );
  }
  if (leftOut.length > 0) onNotice?.(`Not replayed from ${path}: ${leftOut.join("; ")}.`);
}

export function openHook(path: string, options: Opening, budget: Budget): ModelEvaluator {
  const replaced = options.via === "checks" ? "via" : REPLACED.find((name) => options[name] !== undefined);
  if (replaced) throw new UserError(`A hook asks its own question. Leave out ${option(replaced)}.`);
  const file = readHookFile(path);
  const commands = new Meter(FREE);
  const prompts = file.hooks.flatMap((hook) => {
    if (hook.type !== "prompt") return [];
    const own = { prompt: HOOK_INSTRUCTIONS, model: options.model ?? modelOf(hook), build: buildHookRequest };
    return [{ hook, model: openEvaluator({ ...options, ...own }, budget) }];
  });
  const models = prompts.map(({ model }) => model);

  // For each session, one replay of its stops for each sample.
  const replays = new WeakMap<Session["turns"], Promise<Map<number, HookStop>>[]>();
  const askCommands = async (
    { sample, onGiven }: Question,
    session: Session,
    turn: number,
    signal?: AbortSignal,
  ): Promise<HookAnswer[]> => {
    if (prompts.length === file.hooks.length) return [];
    if (options.dryRun) return [{ type: "verdict", verdict: "not-met", reason: "not run (dry run)" }];
    const samples = replays.get(session.turns) ?? [];
    replays.set(session.turns, samples);
    samples[sample] ??= runAtEachStop(file, session, { onWarning: options.onWarning, signal });
    const stop = (await samples[sample]).get(turn);
    if (!stop)
      return [failure("unreadable", `turn ${turn} did not end in a stop, so the client runs no Stop hook there`)];
    for (const _ of stop.answers) commands.count(undefined, false);
    onGiven?.(stop.given());
    return stop.answers;
  };

  const given: StopAnswer[] = [];
  const agreements: boolean[] = [];
  const evaluate: Evaluator = async (question, signal) => {
    const { session: shown, turn } = question;
    if (!shown || !turn)
      throw new UserError("A hook needs a whole session. Ask through replay, tune, a suite or a matcher.");
    const session = shown.source;
    const ofModels = prompts.map(async ({ hook, model }) => {
      const answer = await model.evaluate({ ...question, condition: conditionOf(hook, session, turn) }, signal);
      // A hook's answer has no place for quotes.
      return [answer?.type === "verdict" ? { ...answer, evidence: undefined } : answer];
    });
    const answer = decisiveOf((await Promise.all([askCommands(question, session, turn, signal), ...ofModels])).flat());
    const recorded = recordedBlockOf(file, session, turn);
    given.push(stopAnswerOf(answer));
    if (recorded !== undefined) agreements.push(recorded === (given.at(-1) === "sent-back"));
    return answer;
  };
  const record = (): HookRecord => ({
    recordedAgreement: agreements.length > 0 ? rate(agreements.filter(Boolean).length, agreements.length) : null,
    onlyAnswer: given.length >= FEWEST_ALIKE && new Set(given).size === 1 ? (given[0] ?? null) : null,
  });

  const meters = [commands, ...models.map(({ meter }) => meter)];
  return {
    evaluate,
    record,
    asksModel: prompts.length > 0,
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

/** One block sends the agent back, unless a hook ends the turn. Short of that, one that gave no answer is never "met". */
function decisiveOf(answers: (HookAnswer | undefined)[]): ExplainedAnswer | undefined {
  const ending = answers.find((each) => each?.endsTurn);
  if (ending?.type === "verdict") return { type: "verdict", verdict: "met", reason: ending.reason };
  const saying = (verdict: string): ExplainedAnswer | undefined =>
    answers.find((each) => each?.type === "verdict" && each.verdict === verdict);
  const blockOrError = saying("not-met") ?? answers.find((each) => each?.type === "evaluator-error");
  if (blockOrError) return blockOrError;
  return answers.includes(undefined) ? undefined : (saying("impossible") ?? answers[0]);
}
