import process from "node:process";
import type { LabelsOf } from "../../cases/labels.ts";
import type { BatchOptions } from "../../evaluator/batch.ts";
import type { Fault } from "../../evaluator/choices.ts";
import type { Evaluator } from "../../evaluator/question.ts";
import { shippedPath } from "../../files/shipped.ts";
import { type Judge, play, type SessionReport } from "../../playback/play.ts";
import { HOOK_CONDITION, hasGoal } from "../../playback/scenario.ts";
import { findProjectFile } from "../../project/identity.ts";
import { Project, type ProofOptions } from "../../project/project.ts";
import type { ProjectCheck } from "../../project/project-file.ts";
import { checkCondition } from "../../settings/condition.ts";
import { type NamedPolicy, type PolicyOption, preset, resolvePolicy } from "../../settings/policy.ts";
import { newestSession } from "../../transcripts/clients/claude-code.ts";
import { History } from "../../transcripts/history.ts";
import { readTranscript } from "../../transcripts/read.ts";
import { secretsOf } from "../../transcripts/session-secrets.ts";
import type { Detail, Transcript } from "../../transcripts/transcript.ts";
import type { Listener } from "../../wording/listener.ts";
import { unreadWarnings } from "../../wording/phrases.ts";
import { option, UserError } from "../../wording/user-error.ts";
import { checksFor, commandOfKind, flagProofs, goalProofs } from "./goal-proof.ts";
import { type ReplayedSession, type ReplayReport, toReplayReport } from "./replay-report.ts";

const NO_PROJECT = new Project({}, {});

/** With any of these, the turns are judged anew. */
const NEEDS_VERDICTS = [
  "condition",
  "hook",
  "model",
  "prompt",
  "promptFile",
  "cassette",
  "mode",
  "evaluator",
  "dryRun",
  "facts",
] as const;

// Each part is loaded only if it is used, so that a plain replay starts fast.

export interface ReplayOptions extends BatchOptions, ProofOptions {
  /** Try this in place of the recorded goal. */
  condition?: string;
  policy?: PolicyOption;
  /** Makes the Nth evaluation fail that way. */
  faults?: Record<number, Fault>;
  /** With a hook: the path of a suite whose expectations stand above the standard. */
  labels?: string;
  /** Add to each turn its view. */
  glimpses?: boolean;
}

/** Plays recorded sessions through the loop. With no path, it takes this folder's newest session. */
export async function replaySessions(paths: string[], options: ReplayOptions = {}): Promise<ReplayReport> {
  const isJudged = options.via === "checks" || NEEDS_VERDICTS.some((name) => options[name] !== undefined);
  const alteration: Alteration = {
    condition: options.condition === undefined ? undefined : checkCondition(options.condition),
    policy: await resolvePolicy(options.policy),
    faults: new Map(Object.entries(options.faults ?? {}).map(([number, fault]) => [Number(number), fault])),
    project: await projectIfAny(options),
    glimpses: options.glimpses,
  };
  if (options.labels !== undefined && options.hook === undefined) {
    throw new UserError(`Labels say where a hook was right. Add ${option("hook")}.`);
  }
  const history = new History(paths.length > 0 ? paths : [await usualSession(options)], options);

  const whatIf = whatIfOf(alteration, isJudged);
  if (!isJudged)
    return { ...toReplayReport(await playAll(history, alteration, undefined, options), history.skipped), whatIf };
  const { Batch } = await import("../../evaluator/batch.ts");
  if (options.hook !== undefined) {
    await (await import("../../history/hook-answers.ts")).announceOnHistory(options.hook, history, options);
    alteration.labelsOf = await (await import("../../cases/labels.ts")).loadLabels(options.labels);
  }
  const { sessions, ...provenance } = await new Batch(options).with(async (evaluator) => ({
    sessions: await playAll(history, alteration, evaluator, options),
  }));
  return { ...toReplayReport(sessions, history.skipped), whatIf, evaluator: provenance };
}

/** Plays one recorded session. The result is one of the `sessions` of `replaySessions`. */
export async function replay(path: string, options: ReplayOptions = {}): Promise<ReplayedSession> {
  // Left to itself, this would find a key and pay for a model that the caller never named.
  const namesEvaluator = options.evaluator ?? options.hook ?? options.model ?? options.cassette ?? options.via;
  if (options.condition !== undefined && !namesEvaluator) {
    throw new UserError(`A condition needs an evaluator. Add ${option("evaluator")}.`);
  }
  const [session, another] = (await replaySessions([path], options)).sessions;
  if (!session || another) throw new UserError(`${path}: it holds several sessions. Use replaySessions.`);
  return session;
}

/** What is tried in place of what was recorded. */
interface Alteration {
  condition?: string;
  policy?: NamedPolicy;
  faults: Map<number, Fault>;
  project?: Project;
  /** Set where a hook is tried. */
  labelsOf?: LabelsOf;
  glimpses?: boolean;
}

function whatIfOf({ condition, policy, faults }: Alteration, isJudged: boolean): string[] {
  return [
    ...(condition === undefined ? [] : ["the condition was set afterwards"]),
    ...(isJudged ? ["the verdicts were asked for afterwards"] : []),
    ...(policy ? [`the rules are those of the policy ${policy.name}`] : []),
    ...[...faults].map(([number, fault]) => `evaluation ${number} was made to fail (${fault})`),
  ];
}

async function playAll(
  history: History,
  alteration: Alteration,
  evaluator: Evaluator | undefined,
  options: ReplayOptions,
): Promise<ReplayedSession[]> {
  const isAlone = history.size === 1;
  let detail: Detail = alteration.project || isAlone ? "ledger" : "outline";
  if (evaluator || alteration.glimpses) detail = "text";

  const sessions: ReplayedSession[] = [];
  for await (let transcript of history.read(detail)) {
    if (!hasGoal(transcript)) {
      if (isAlone && !options.hook) transcript = await orHookRecording(transcript, options);
    } else if (detail === "outline" && transcript.path !== "-") {
      // A goal is held to its checks, which an outline leaves out.
      transcript = await readTranscript(transcript.path, "ledger");
    }
    const session = await playAltered(transcript, alteration, evaluator, options);
    const needsAdvice = isAlone && session.goals.length === 0;
    const advice = needsAdvice && (await adviceFor(transcript, alteration.project ?? NO_PROJECT, options));
    sessions.push({ ...session, ...advice });
  }
  return sessions;
}

async function playAltered(
  transcript: Transcript,
  alteration: Alteration,
  evaluator: Evaluator | undefined,
  options: ReplayOptions,
): Promise<SessionReport> {
  const { via, onWarning } = options;
  const { faults, glimpses, labelsOf } = alteration;
  // A hook is called at every stop, with or without a goal.
  const isRenewed = options.hook !== undefined && alteration.condition === undefined && !hasGoal(transcript);
  const condition = isRenewed ? HOOK_CONDITION : alteration.condition;
  let judge: Judge | undefined;
  if (evaluator) {
    const { ask } = await import("../../evaluator/question.ts");
    judge = (question) => ask(evaluator, question);
  }
  const faulty =
    faults.size > 0 ? (await import("../../evaluator/mocked-sdk.ts")).withFaults(faults, judge, via) : undefined;
  const policy = alteration.policy ?? (faulty && preset("default"));
  const ledger = alteration.project?.ledgerOf(transcript);
  const proof = alteration.project?.trackerOf(transcript, ledger)?.reading(transcript, glimpses);
  const viewOf =
    glimpses && ledger ? (await import("../../audit/flags.ts")).turnViewsOf(transcript, ledger) : undefined;
  const isHeldToCondition = !options.proof && (condition !== undefined || hasGoal(transcript));
  const proofOf = isHeldToCondition ? goalProofs(alteration.project ?? NO_PROJECT, transcript, glimpses) : undefined;
  const report = await play(transcript, {
    condition,
    isRenewed,
    policy,
    judge: faulty ?? judge,
    proof,
    proofOf,
    viewOf,
  });
  if (viewOf && ledger) flagProofs(report, ledger);
  if (labelsOf) {
    const { holdToStandard } = await import("./hook-mistakes.ts");
    holdToStandard(report, transcript, ledger ?? NO_PROJECT.ledgerOf(transcript), await labelsOf(transcript));
  }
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

async function adviceFor(
  transcript: Transcript,
  project: Project,
  { proof }: ProofOptions,
): Promise<Pick<ReplayedSession, "suggestion" | "recommendation">> {
  const [{ effectOf }, { recommend }] = await Promise.all([
    import("../../history/effect.ts"),
    import("../../history/recommendation.ts"),
  ]);
  const checks: ProjectCheck[] = proof ? [{ command: proof, kind: "test" }] : checksFor(project, transcript);
  const command = checks[0]?.command ?? commandOfKind(project, transcript, "test");
  const recommendation = recommend(checks, effectOf(checks, transcript, project.ledgerOf(transcript)));
  return { suggestion: command && `${command} exits 0`, recommendation };
}

async function usualSession({ onNotice }: Listener): Promise<string> {
  const newest = newestSession(process.cwd());
  if (newest) onNotice?.(`Replaying this folder's newest Claude Code session: ${newest}`);
  else
    onNotice?.("This folder has no Claude Code session, so this is the bundled example, whose verdicts are scripted.");
  return newest ?? shippedPath("example");
}
