import process from "node:process";
import type { BatchOptions } from "../../evaluator/batch.ts";
import type { Fault } from "../../evaluator/choices.ts";
import type { Evaluator } from "../../evaluator/question.ts";
import { shippedPath } from "../../files/shipped.ts";
import { type Judge, play, type SessionReport } from "../../playback/play.ts";
import { hasGoal } from "../../playback/scenario.ts";
import { findProjectFile } from "../../project/identity.ts";
import { Project, type ProofOptions } from "../../project/project.ts";
import { checkCondition } from "../../settings/condition.ts";
import { type NamedPolicy, type PolicyOption, preset, resolvePolicy } from "../../settings/policy.ts";
import { newestSession } from "../../transcripts/clients/claude-code.ts";
import { History } from "../../transcripts/history.ts";
import { readTranscript } from "../../transcripts/read.ts";
import { secretsOf } from "../../transcripts/session-secrets.ts";
import type { Transcript } from "../../transcripts/transcript.ts";
import type { Listener } from "../../wording/listener.ts";
import { unreadWarnings } from "../../wording/phrases.ts";
import { option, UserError } from "../../wording/user-error.ts";
import { checksFor, goalProofs } from "./goal-proof.ts";
import { type ReplayReport, toReplayReport } from "./replay-report.ts";

// Each part is loaded only if it is used, so that a plain replay starts fast.

export interface ReplayOptions extends BatchOptions, ProofOptions {
  /** Try this in place of the recorded goal. */
  condition?: string;
  policy?: PolicyOption;
  /** Makes the Nth evaluation fail that way. */
  faults?: Record<number, Fault>;
  /** Add to each turn what a verdict on it rests on. */
  glimpses?: boolean;
}

/** Plays recorded sessions through the loop. With no path, it takes this folder's newest session. */
export async function replaySessions(paths: string[], options: ReplayOptions = {}): Promise<ReplayReport> {
  const { model, prompt, promptFile, cassette, mode, evaluator, dryRun } = options;
  const judges = [options.condition, model, prompt, promptFile, cassette, mode, evaluator, dryRun, options.facts];
  const isJudged = options.via === "checks" || judges.some((each) => each !== undefined);
  const trial: Trial = {
    condition: options.condition === undefined ? undefined : checkCondition(options.condition),
    policy: await resolvePolicy(options.policy),
    faults: new Map(Object.entries(options.faults ?? {}).map(([number, fault]) => [Number(number), fault])),
    project: await projectIfAny(options),
    glimpses: options.glimpses,
  };
  const history = new History(paths.length > 0 ? paths : [await usualSession(options)], options);

  const playAll = async (judge?: Evaluator): Promise<{ sessions: SessionReport[] }> => {
    const sessions: SessionReport[] = [];
    const needsLedger = trial.project || history.size === 1;
    const detail = isJudged || trial.glimpses ? "text" : needsLedger ? "ledger" : "outline";
    for await (const read of history.read(detail)) {
      let transcript = history.size === 1 && !hasGoal(read) ? await orHookRecording(read, options) : read;
      if (detail === "outline" && hasGoal(read) && read.path !== "-")
        transcript = await readTranscript(read.path, "ledger");
      const session = await playTrial(transcript, trial, judge, options);
      const needsHint = history.size === 1 && session.goals.length === 0;
      sessions.push(needsHint ? { ...session, suggestion: await suggestionFor(transcript, options) } : session);
    }
    return { sessions };
  };
  const whatIf = whatIfOf(trial, isJudged);
  if (!isJudged) return { ...toReplayReport((await playAll()).sessions, history.skipped), whatIf };
  const { Batch } = await import("../../evaluator/batch.ts");
  const { sessions, ...provenance } = await new Batch(options).with(playAll);
  return { ...toReplayReport(sessions, history.skipped), whatIf, evaluator: provenance };
}

/** Plays one recorded session. The result is one of the `sessions` of `replaySessions`. */
export async function replay(path: string, options: ReplayOptions = {}): Promise<SessionReport> {
  // Left to itself, this would find a key and pay for a model that the caller never named.
  const namesEvaluator = options.evaluator ?? options.model ?? options.cassette ?? options.via;
  if (options.condition !== undefined && !namesEvaluator) {
    throw new UserError(`A condition needs an evaluator. Add ${option("evaluator")}.`);
  }
  const [session, another] = (await replaySessions([path], options)).sessions;
  if (!session || another) throw new UserError(`${path}: it holds several sessions. Use replaySessions.`);
  return session;
}

interface Trial {
  condition?: string;
  policy?: NamedPolicy;
  faults: Map<number, Fault>;
  project?: Project;
  glimpses?: boolean;
}

function whatIfOf({ condition, policy, faults }: Trial, isJudged: boolean): string[] {
  return [
    ...(condition === undefined ? [] : ["the condition was set afterwards"]),
    ...(isJudged ? ["the verdicts were asked for afterwards"] : []),
    ...(policy ? [`the rules are those of the policy ${policy.name}`] : []),
    ...[...faults].map(([number, fault]) => `evaluation ${number} was made to fail (${fault})`),
  ];
}

async function playTrial(
  transcript: Transcript,
  trial: Trial,
  evaluator: Evaluator | undefined,
  options: ReplayOptions,
): Promise<SessionReport> {
  const { via, onWarning } = options;
  const { condition, faults, glimpses } = trial;
  let judge: Judge | undefined;
  if (evaluator) {
    const { ask } = await import("../../evaluator/question.ts");
    judge = (question) => ask(evaluator, question);
  }
  const faulty =
    faults.size > 0 ? (await import("../../evaluator/mocked-sdk.ts")).withFaults(faults, judge, via) : undefined;
  const policy = trial.policy ?? (faulty && preset("default"));
  const ledger = trial.project?.ledgerOf(transcript);
  const proof = trial.project?.trackerOf(transcript, ledger)?.reading(transcript);
  const drawing = glimpses ? await import("../../playback/glimpse.ts") : undefined;
  const glimpse = drawing && ledger && ((turn: number) => drawing.glimpse(transcript, ledger, turn));
  const isHeldToCondition = !options.proof && (condition !== undefined || hasGoal(transcript));
  const proofOf = isHeldToCondition ? goalProofs(trial.project ?? new Project({}, {}), transcript) : undefined;
  const report = await play(transcript, { condition, policy, judge: faulty ?? judge, proof, proofOf, glimpse });
  if (glimpses && ledger) report.troubles = (await import("../audit/troubles.ts")).troublesOf(transcript, ledger);
  const unreached =
    faulty?.unreached().map((number) => `there was no evaluation ${number} for the fault to fail`) ?? [];
  const warnings = [...unreached, ...unreadWarnings(ledger?.unreadLines)];
  for (const warning of warnings) onWarning?.(`${transcript.path}: ${warning}`);
  return secretsOf(transcript).masked({ ...report, warnings: [...report.warnings, ...warnings] });
}

/** A client's own file does not show a goal that the hook held. */
async function orHookRecording(transcript: Transcript, { condition, onNotice }: ReplayOptions): Promise<Transcript> {
  const path = condition === undefined && (await import("../../live/stored-goal.ts")).hookRecordingOf(transcript);
  if (!path) return transcript;
  onNotice?.(`The hook held this session to a goal, so this is the hook's recording: ${path}`);
  return readTranscript(path);
}

async function projectIfAny(options: ReplayOptions): Promise<Project | undefined> {
  const isNeeded =
    options.proof || options.proofPass || options.proofFail || options.glimpses || findProjectFile(process.cwd());
  return isNeeded ? Project.open(options) : undefined;
}

async function suggestionFor(transcript: Transcript, options: ProofOptions): Promise<string | undefined> {
  const project = await Project.open(options);
  const command = options.proof ?? checksFor(project, transcript)[0]?.command;
  return command && `${command} exits 0`;
}

async function usualSession({ onNotice }: Listener): Promise<string> {
  const newest = newestSession(process.cwd());
  if (newest) onNotice?.(`Replaying this folder's newest Claude Code session: ${newest}`);
  else
    onNotice?.("This folder has no Claude Code session, so this is the bundled example, whose verdicts are scripted.");
  return newest ?? shippedPath("example");
}
