import { existsSync, statSync } from "node:fs";
import * as z from "zod/mini";
import { VERDICTS } from "../../../goal.ts";
import { embeddedText } from "../../files/shipped.ts";
import { writeText } from "../../files/write-text.ts";
import { loadDocument } from "../../settings/document.ts";

const caseSchema = z.object({
  name: z.string(),
  /** Null where its samples were split. */
  verdict: z.nullable(z.enum(VERDICTS)),
  expect: z.optional(z.enum(VERDICTS)),
  hasWrongReason: z.optional(z.boolean()),
});
const evaluatorSchema = z.object({ kind: z.enum(["hook", "prompt", "checks", "function"]), name: z.string() });
const baselineSchema = z.object({
  format: z.literal("goal.ts baseline"),
  version: z.literal(1),
  evaluator: z.optional(evaluatorSchema),
  cases: z.array(caseSchema),
});

export type BaselineEvaluator = z.infer<typeof evaluatorSchema>;

export interface Baseline {
  /** Which evaluator made it. An earlier release did not say. */
  evaluator?: BaselineEvaluator;
  /** By name, each case as it was last accepted. */
  cases: Map<string, z.infer<typeof caseSchema>>;
}

/** Undefined where none has been written yet. */
export function loadBaseline(path: string): Baseline | undefined {
  const isWritten = embeddedText(path) !== undefined || (existsSync(path) && statSync(path).size > 0);
  if (!isWritten) return undefined;
  const { evaluator, cases } = loadDocument(path, "baseline", baselineSchema).value;
  return { evaluator, cases: new Map(cases.map((each) => [each.name, each])) };
}

/** One case on each line, so that a diff shows which have changed. */
export function saveBaseline(path: string, { evaluator, cases }: Baseline): void {
  const lines = [...cases.values()].map(
    ({ name, expect, verdict, hasWrongReason }) => `    ${JSON.stringify({ name, expect, verdict, hasWrongReason })}`,
  );
  const head = [
    '"format": "goal.ts baseline"',
    '"version": 1',
    ...(evaluator ? [`"evaluator": ${JSON.stringify(evaluator)}`] : []),
  ];
  writeText(path, `{\n  ${head.join(",\n  ")},\n  "cases": [\n${lines.join(",\n")}\n  ]\n}\n`);
}
