// What the evaluator's options may be set to. The flags list these without loading an evaluator.

import { ERROR_CLASSES } from "../../goal.ts";

/** The ways to reach an evaluator. `checks` is no model: it judges from the ledger. */
export const ROUTES = ["auto", "api", "claude", "openai", "checks"] as const;
export type Route = (typeof ROUTES)[number];

export const DEFAULT_MODEL = "claude-haiku-5-5";

/** With a cassette, the model is called never, on a miss, or always. */
export const MODES = ["replay", "auto", "record"] as const;
export type Mode = (typeof MODES)[number];

/** The ledger's facts are left out, told to the model, or told and also enforced by code. */
export const FACTS = ["off", "show", "enforce"] as const;
export type FactsUse = (typeof FACTS)[number];

export const SMALLEST_CONTEXT = 3000;

/** Each error class, and the other ways in which the API arrives at one. */
export const FAULTS = [...ERROR_CLASSES, "forbidden", "payment", "too-large", "refusal", "truncated"] as const;
export type Fault = (typeof FAULTS)[number];
