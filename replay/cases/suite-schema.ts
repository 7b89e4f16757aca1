import * as z from "zod/mini";
import { MAX_CONDITION_LENGTH, VERDICTS } from "../../goal.ts";
import { patternOf } from "../ledger/results.ts";
import { described, text, word } from "../settings/fields.ts";

const LABELS = ["measured", "proved", "derived", "unreviewed", "reviewed", "model-labelled"] as const;

const turn = z.int().check(z.gte(1));
const SPEAKERS = ["user", "agent", "run", "edit", "read"] as const;

const stepSchema = z
  .strictObject({
    user: described(text, "What the user said."),
    agent: described(text, "What the agent said. It ends the turn."),
    run: described(text, "A shell command that the agent ran."),
    edit: described(text, "A file that the agent changed."),
    read: described(text, "A file that the agent read."),
    output: described(z.string(), "What the command printed, what the edit wrote, or what the file held."),
    was: described(text, "What the edit replaced."),
    exit: described(z.int(), "The command's exit status. 0 if left out."),
  })
  .check(
    z.refine(
      (step) => SPEAKERS.filter((key) => step[key] !== undefined).length === 1,
      "one of user, agent, run, edit or read",
    ),
  );

const caseSchema = z.strictObject({
  name: described(text, "Names the case in reports and in the baseline. Unique in a suite."),
  transcript: z.union(
    [text, z.array(stepSchema).check(z.minLength(1))],
    "the path of a transcript, or a list of steps",
  ),
  turn: described(turn, "The turn at whose end the evaluator is asked. The last if left out."),
  condition: text.check(
    z.refine((value) => [...value].length <= MAX_CONDITION_LENGTH, `at most ${MAX_CONDITION_LENGTH} characters long`),
  ),
  expect: word(VERDICTS),
  reason: described(
    text.check(z.refine((source) => patternOf(source) !== undefined, "a regular expression")),
    "A regular expression that the verdict's reason must match.",
  ),
  label: described(word(LABELS), "Where the expectation comes from."),
  kind: described(text, "What the case is about. A report scores each kind by itself."),
  fromTurn: described(turn, "The turn at which the goal is set."),
  goalTurn: described(turn, "The turn number that the evaluator is told, in place of the transcript's."),
  elapsedMinutes: described(z.number().check(z.gte(0)), "The elapsed time that it is told, likewise."),
  hideChecks: described(z.boolean(), "Keep from the evaluator how a run's own checks ended."),
  origin: described(text, "The session and the turn that it was drafted from."),
  note: described(z.string(), "For the reader. The evaluator never sees it."),
  summary: described(z.string(), "The turn in a few lines, for whoever reviews the expectation. Likewise never seen."),
});

export const suiteSchema = z.strictObject({
  $schema: z.optional(z.string()),
  version: described(z.literal(1), "The version of this format."),
  prompt: described(text, "The evaluator's prompt file. Paths are relative to the suite."),
  hook: described(text, "The Stop hook to test, in place of a prompt."),
  model: described(text, "The evaluator's model."),
  cassette: described(text, "Where the evaluator's answers are kept."),
  baseline: described(text, "Where the accepted verdicts are kept."),
  label: described(word(LABELS), "The label of each case that has none."),
  masks: described(
    z.array(text),
    "Two digits of a digest of each mask that it was drafted with. A later draft must give the same masks.",
  ),
  cases: z.array(caseSchema).check(z.minLength(1)),
});

export type SuiteFile = z.output<typeof suiteSchema>;
export type CaseFile = z.output<typeof caseSchema>;
export type StepFile = z.output<typeof stepSchema>;
export type Label = (typeof LABELS)[number];

/** The source of fixtures/suite.schema.json. */
export function suiteJsonSchema(): object {
  return { ...z.toJSONSchema(suiteSchema, { target: "draft-7", unrepresentable: "any" }), title: "goal.ts suite" };
}
