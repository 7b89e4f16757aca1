import { basename, dirname, relative } from "node:path";
import { stringify } from "yaml";
import { claimOutput } from "../files/outputs.ts";
import { writeText } from "../files/write-text.ts";
import { Project, type ProofOptions } from "../ledger/project.ts";
import type { ProofReading, Standing } from "../ledger/proof.ts";
import { recordedGoals } from "../playback/acts.ts";
import { evaluationsOf } from "../playback/questions.ts";
import { checkCondition } from "../settings/condition.ts";
import { History, type Skipped } from "../transcripts/history.ts";
import type { Transcript } from "../transcripts/transcript.ts";
import type { Listener } from "../wording/listener.ts";
import { maskKeys } from "../wording/secrets.ts";
import { option, UserError } from "../wording/user-error.ts";
import type { CaseFile } from "./schema.ts";

export interface DraftOptions extends ProofOptions, Listener {
  /** The condition for every case. By default, each recorded goal's. */
  condition?: string;
  /** The suite to write. */
  out?: string;
}

/** What `draft --json` prints. */
export interface DraftReport {
  version: 1;
  path: string;
  proved: number;
  unreviewed: number;
  skipped: Skipped[];
}

const PROOF_NOTES: Record<Exclude<Standing, "unknown">, string> = {
  passed: "had passed, with no edit since",
  failed: "failed in its last run",
  missing: "had not been run",
  stale: "had passed, but files were edited since",
};

/** Writes a suite from recorded sessions. */
export async function draft(paths: string[], options: DraftOptions = {}): Promise<DraftReport> {
  const { out = "goal.suite.yaml" } = options;
  if (paths.includes("-"))
    throw new UserError("A suite names its transcripts by path. Save standard input to a file first.");
  const condition = options.condition === undefined ? undefined : checkCondition(options.condition);
  const project = await Project.open(options);
  claimOutput(out);
  const history = new History(paths, options);
  const cases: CaseFile[] = [];
  for await (const transcript of history.read(project.proof ? "ledger" : "outline")) {
    for (const each of await casesOf(
      transcript,
      dirname(out),
      condition,
      project.trackerOf(transcript)?.reading(transcript),
    ))
      cases.push(each);
  }
  if (cases.length === 0) {
    throw new UserError(
      `No turn of these sessions was evaluated. Add ${option("condition")} to draft a case for each turn.`,
    );
  }
  const stem = basename(out).replace(/(?:\.suite)?\.\w+$/, "");
  const suite = { version: 1, cassette: `${stem}.cassette.jsonl`, baseline: `${stem}.baseline.json`, cases };
  writeText(out, /\.json$/i.test(out) ? `${JSON.stringify(suite, null, 2)}\n` : stringify(suite, { lineWidth: 0 }));
  const proved = cases.filter(({ label }) => label === "proved").length;
  return { version: 1, path: out, proved, unreviewed: cases.length - proved, skipped: history.skipped };
}

/** One case for each turn at which a goal was, or would have been, evaluated. Paths are made relative to `folder`. */
async function casesOf(
  transcript: Transcript,
  folder: string,
  tried: string | undefined,
  proof?: ProofReading,
): Promise<CaseFile[]> {
  const goals = recordedGoals(transcript);
  const evaluations = await evaluationsOf(transcript, { condition: tried });
  return [...evaluations.values()].flatMap(({ goal, turn, condition }): CaseFile[] => {
    const recordedGoal = goals[goal - 1]?.condition === condition ? goals[goal - 1] : undefined;
    const recorded = recordedGoal?.answers.get(turn)?.find((answer) => answer.type === "verdict");
    if (!tried && !recordedGoal?.acts.has(turn)) return [];
    const base = {
      transcript: relative(folder, transcript.path).replaceAll("\\", "/"),
      turn,
      condition: maskKeys(condition),
    };
    const standing = proof?.turns[turn - 1]?.standing ?? "unknown";
    // A proof cannot tell "impossible" from "not met".
    if (standing !== "unknown" && (standing === "passed" || recorded?.verdict !== "impossible")) {
      const note = maskKeys(`${proof?.command} ${PROOF_NOTES[standing]}`);
      return [{ ...base, expect: standing === "passed" ? "met" : "not-met", label: "proved", note }];
    }
    const note = recorded
      ? `the recorded verdict: ${maskKeys(recorded.reason)}`
      : "a guess: nothing recorded or proved says either way";
    return [{ ...base, expect: recorded?.verdict ?? "not-met", label: "unreviewed", note }];
  });
}
