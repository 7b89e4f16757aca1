/** The ways to reach an evaluator. */
export const ROUTES = ["auto", "api", "claude"] as const;
export type Route = (typeof ROUTES)[number];

export const DEFAULT_MODEL = "claude-haiku-5-5";

/** With a cassette, the model is called never, on a miss, or always. */
export const MODES = ["replay", "auto", "record"] as const;
export type Mode = (typeof MODES)[number];
