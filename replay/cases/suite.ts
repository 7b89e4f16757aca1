import { dirname, isAbsolute, join } from "node:path";
import type { Verdict } from "../../goal.ts";
import { patternOf } from "../ledger/results.ts";
import type { AskedTurn, Progress } from "../playback/questions.ts";
import { loadDocument } from "../settings/document.ts";
import { readTranscript } from "../transcripts/read.ts";
import { type Detail, stopsIn, type Transcript } from "../transcripts/transcript.ts";
import { count } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import { transcriptOfSteps } from "./steps.ts";
import { type CaseFile, type Label, type StepFile, type SuiteFile, suiteSchema } from "./suite-schema.ts";

/** A transcript's path, or its steps. It is read when its cases are asked, so that a suite holds one at a time. */
export type CaseSource = string | StepFile[];

export interface Case extends AskedTurn {
  name: string;
  /** "suite.yaml:14" */
  place: string;
  source: CaseSource;
  /** What the evaluator is told in place of the transcript's own progress. */
  told: Partial<Progress>;
  expect: Verdict;
  label: Label | null;
  hideChecks?: boolean;
  kind?: string;
  note?: string;
  origin?: string;
  /** What the verdict's reason must match. */
  reason?: RegExp;
}

export interface Suite {
  path: string;
  cases: Case[];
  model?: string;
  /** These four are paths, resolved against the suite's folder. */
  hook?: string;
  promptFile?: string;
  cassette?: string;
  baseline?: string;
  warnings: string[];
  /** How many stops each transcript has. */
  stops: Map<CaseSource, number>;
}

export function readSource(source: CaseSource, detail: Detail = "text"): Promise<Transcript> | Transcript {
  return typeof source === "string" ? readTranscript(source, detail) : transcriptOfSteps(source);
}

/** Reads a suite and looks into every transcript that it names, so that a mistake shows before any call is paid for. */
export async function loadSuite(path: string): Promise<Suite> {
  const { cases: written, model, prompt, hook, cassette, baseline } = readSuiteFile(path);
  const beside = (file: string): string => (isAbsolute(file) ? file : join(dirname(path), file.replaceAll("\\", "/")));
  const turnCounts = new Map<CaseSource, number>();
  const stops = new Map<CaseSource, number>();
  const cases = new Map<string, Case>();
  const warnings: string[] = [];

  for (const [index, each] of written.entries()) {
    const source = typeof each.transcript === "string" ? beside(each.transcript) : each.transcript;
    if (!turnCounts.has(source)) {
      const outline = await outlineOf(source, each.places.transcript);
      turnCounts.set(source, outline.turns.length);
      stops.set(source, stopsIn(outline));
      warnings.push(...outline.warnings.map((warning) => `${outline.path}: ${warning}`));
    }
    const next = toCase(each, index, source, turnCounts.get(source) ?? 0);
    const twin = cases.get(next.name);
    if (twin && each.name) {
      throw new UserError(`${next.place}: "name" is also used at ${twin.place}. Give each case its own.`);
    }
    if (twin) next.name += ` (case ${index + 1})`;
    cases.set(next.name, next);
  }
  return {
    path,
    cases: [...cases.values()],
    model,
    promptFile: prompt && beside(prompt),
    hook: hook && beside(hook),
    cassette: cassette && beside(cassette),
    baseline: baseline && beside(baseline),
    warnings,
    stops,
  };
}

type PlacedCase = CaseFile & { places: Record<"case" | "transcript" | "turn", string> };

/** Takes every line number now: a document's tree is a hundred times its file, and must not stay while sessions are read. */
function readSuiteFile(path: string): Omit<SuiteFile, "cases"> & { cases: PlacedCase[] } {
  const { value, locate } = loadDocument(path, "suite", suiteSchema);
  const cases = value.cases.map((each, index) => {
    const place = (...field: string[]): string => locate(["cases", index, ...field]);
    const places = { case: place(), transcript: place("transcript"), turn: place("turn") };
    return { label: value.label, ...each, places };
  });
  return { ...value, cases };
}

async function outlineOf(source: CaseSource, place: string): Promise<Transcript> {
  try {
    const transcript = await readSource(source, "outline");
    if (transcript.turns.length === 0) throw new UserError("it has no turn. The agent must say or do something.");
    return transcript;
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${place}: "transcript": ${error.message}`) : error;
  }
}

function toCase(written: PlacedCase, index: number, source: CaseSource, turns: number): Case {
  const {
    condition,
    expect,
    goalTurn,
    elapsedMinutes,
    kind,
    note,
    hideChecks,
    fromTurn,
    places,
    turn = turns,
  } = written;
  if (turn > turns) {
    const has = count(turns, "turn");
    throw new UserError(`${places.turn}: "turn" is ${turn}, but the transcript has ${has}. Lower it.`);
  }
  if (fromTurn !== undefined && fromTurn > turn) {
    throw new UserError(`${places.case}: "fromTurn" is after turn ${turn}. Lower it.`);
  }
  const origin = typeof written.transcript === "string" ? `${written.transcript}, turn ${turn}` : `case ${index + 1}`;
  return {
    name: written.name ?? `${origin}: ${condition}`,
    place: places.case,
    source,
    turn,
    fromTurn,
    hideChecks,
    kind,
    note,
    origin: written.origin,
    reason: written.reason === undefined ? undefined : patternOf(written.reason),
    condition,
    told: { goalTurn, elapsedMs: elapsedMinutes === undefined ? undefined : elapsedMinutes * 60_000 },
    expect,
    label: written.label ?? null,
  };
}
