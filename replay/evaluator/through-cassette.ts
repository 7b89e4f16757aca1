// Which questions a cassette answers, which go to the model, and which answers are kept.

import { clip } from "../wording/phrases.ts";
import { option, UserError } from "../wording/user-error.ts";
import { type MeteredAnswer, OUTAGES } from "./answer.ts";
import type { Cassette } from "./cassette.ts";
import type { Mode } from "./choices.ts";
import type { Meter } from "./meter.ts";
import { NoCredentials } from "./providers/provider.ts";
import type { Request, Responder } from "./requests/request.ts";

/** The cassette has no answer, and no model may be asked. */
export class CassetteMiss extends UserError {}

const NEVER_RECORDED = `This cassette is scripted or bundled, and is never recorded into. Give ${option("cassette")} a new file, and set a key.`;

export interface Replaying {
  cassette: Cassette;
  mode: Mode;
  meter: Meter;
  /** Serves a kept answer to the SDK, and gives what the SDK makes of it. */
  serve(key: string): Promise<MeteredAnswer>;
}

export function replaying({ cassette, mode, meter, serve }: Replaying, model: Responder): Responder {
  if (cassette.isSealed && mode === "record") throw new UserError(`${cassette.path}: ${NEVER_RECORDED}`);
  if (mode === "record") return model;

  const replay = async (key: string, kept: MeteredAnswer): Promise<MeteredAnswer> => {
    const heard = await serve(key);
    meter.count(kept.usage, false);
    return heard.type === "evaluator-error" && kept.type === "evaluator-error"
      ? { ...kept, error: heard.error }
      : heard;
  };
  return async (request, signal) => {
    const key = request.formerKey && !cassette.get(request.key) ? request.formerKey : request.key;
    const kept = cassette.get(key);
    const mayAsk = mode === "auto" && !cassette.isSealed;
    if (kept && !(mayAsk && isWorthAskingAgain(kept))) return replay(key, kept);
    if (!mayAsk) {
      const advice = cassette.isSealed ? NEVER_RECORDED : `Record it with a key, and ${option("mode")} set to auto.`;
      throw new CassetteMiss(describeMiss(cassette, request) + advice);
    }
    try {
      return await model(request, signal);
    } catch (error) {
      if (!(error instanceof NoCredentials)) throw error;
      if (kept) return replay(key, kept);
      throw new CassetteMiss(new NoCredentials(describeMiss(cassette, request)).message);
    }
  };
}

/** The server or the settings may have been mended since. An outage is there only because the user asked to keep it. */
function isWorthAskingAgain(kept: MeteredAnswer): boolean {
  return kept.type === "evaluator-error" && !OUTAGES.has(kept.error);
}

function describeMiss(cassette: Cassette, { key, question }: Request): string {
  const what = `turn ${question.goalTurn} of "${clip(question.condition, 60)}"`;
  return `${cassette.path} has no answer for ${what}: ${cassette.explainMiss(key)}. `;
}

export function recording(cassette: Cassette, keepErrors: boolean, model: Responder): Responder {
  return async (request, signal) => {
    cassette.prepare();
    const answer = await model(request, signal);
    if (!answer) return undefined;
    // A failed attempt to record again must not cost the verdict that was already paid for.
    const isWorthKeeping =
      answer.type === "verdict" || (!OUTAGES.has(answer.error) && cassette.get(request.key)?.type !== "verdict");
    if (isWorthKeeping || keepErrors) cassette.add(request, answer);
    return answer;
  };
}
