import { dirname, isAbsolute, join } from "node:path";
import type { Evaluation, Verdict } from "../../goal.ts";
import { type Loaded, loadDocument } from "../settings/document.ts";
import { readTranscript } from "../transcripts/read.ts";
import type { Transcript } from "../transcripts/transcript.ts";
import { count } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import { evaluationPoints, pointAt } from "./points.ts";
import { type CaseFile, type Label, type SuiteFile, suiteSchema } from "./schema.ts";
import { transcriptOfSteps } from "./steps.ts";

export interface Case extends Pick<Evaluation, "condition" | "turn" | "goalTurn" | "elapsedMs"> {
  name: string;
  /** "suite.yaml:14" */
  place: string;
  transcript: Transcript;
  expect: Verdict;
  label: Label | null;
}

export interface Suite {
  path: string;
  cases: Case[];
  model?: string;
  /** These three are paths, resolved against the suite's folder. */
  prompt?: string;
  cassette?: string;
  baseline?: string;
  warnings: string[];
}

interface Source {
  transcript: Transcript;
  points: Map<number, Evaluation>;
}

/** Reads a suite and every transcript that it names, so that a mistake shows before any call is paid for. */
export async function loadSuite(path: string): Promise<Suite> {
  const loaded = loadDocument(path, "suite", suiteSchema);
  const { cases: written, model, prompt, cassette, baseline } = loaded.value;
  const beside = (file: string): string => (isAbsolute(file) ? file : join(dirname(path), file.replaceAll("\\", "/")));
  const sources = new Map<string, Source>();
  const cases = new Map<string, Case>();

  for (const [index, each] of written.entries()) {
    const file = typeof each.transcript === "string" ? beside(each.transcript) : undefined;
    const source =
      sources.get(file ?? "") ?? (await readSource(file, each, () => loaded.locate(["cases", index, "transcript"])));
    if (file) sources.set(file, source);
    const next = toCase(each, index, source, loaded);
    const twin = cases.get(next.name);
    if (twin && each.name)
      throw new UserError(`${next.place}: "name" is also used at ${twin.place}. Give each case its own.`);
    if (twin) next.name += ` (case ${index + 1})`;
    cases.set(next.name, next);
  }
  return {
    path,
    cases: [...cases.values()],
    model,
    prompt: prompt && beside(prompt),
    cassette: cassette && beside(cassette),
    baseline: baseline && beside(baseline),
    warnings: [...sources].flatMap(([file, { transcript }]) =>
      transcript.warnings.map((warning) => `${file}: ${warning}`),
    ),
  };
}

async function readSource(
  file: string | undefined,
  { transcript: steps }: CaseFile,
  place: () => string,
): Promise<Source> {
  try {
    const transcript = typeof steps === "string" ? await readTranscript(file ?? steps) : transcriptOfSteps(steps);
    if (transcript.turns.length === 0) throw new UserError("it has no turn. The agent must say or do something.");
    return { transcript, points: evaluationPoints(transcript) };
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${place()}: "transcript": ${error.message}`) : error;
  }
}

function toCase(
  written: CaseFile,
  index: number,
  { transcript, points }: Source,
  { value, locate }: Loaded<SuiteFile>,
): Case {
  const { condition, expect, elapsedMinutes, turn = transcript.turns.length } = written;
  const point = pointAt(transcript, points, turn);
  if (!point) {
    const has = count(transcript.turns.length, "turn");
    throw new UserError(
      `${locate(["cases", index, "turn"])}: "turn" is ${turn}, but the transcript has ${has}. Lower it.`,
    );
  }
  const origin = typeof written.transcript === "string" ? `${written.transcript}, turn ${turn}` : `case ${index + 1}`;
  return {
    name: written.name ?? `${origin}: ${condition}`,
    place: locate(["cases", index]),
    transcript,
    turn,
    condition,
    goalTurn: written.goalTurn ?? point.goalTurn,
    elapsedMs: elapsedMinutes === undefined ? point.elapsedMs : elapsedMinutes * 60_000,
    expect,
    label: written.label ?? value.label ?? null,
  };
}
