import { existsSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { maskedViewsOf } from "../../audit/flags.ts";
import { STANDARD_CONDITION } from "../../audit/standard.ts";
import { SUITE_FILE } from "../../cases/labels.ts";
import type { CaseFile, Label } from "../../cases/suite-schema.ts";
import { claimFolder, claimOutput } from "../../files/outputs.ts";
import { Survey } from "../../history/survey.ts";
import { demandsOf } from "../../ledger/condition.ts";
import { asOneStep } from "../../ledger/proof.ts";
import { summaryOfTurn } from "../../playback/turn-view.ts";
import { Project, type ProofOptions } from "../../project/project.ts";
import { CAUTION, type RedactionOptions, Redactor, type Removed } from "../../redaction/redaction.ts";
import { checkCondition } from "../../settings/condition.ts";
import { History, requireFiles, type Skipped } from "../../transcripts/history.ts";
import { secretsOf } from "../../transcripts/session-secrets.ts";
import type { Listener } from "../../wording/listener.ts";
import { commonest } from "../../wording/statistics.ts";
import { option, UserError } from "../../wording/user-error.ts";
import { PROMPT_FILE, SuiteFolder } from "./drafting/folder.ts";
import { addHookCases } from "./drafting/hook-cases.ts";
import { labelTurns } from "./drafting/labels.ts";
import { balanced, candidatesOf, type DraftedTurn } from "./drafting/sample.ts";
import { DraftedSuite, identityOf } from "./drafting/suite-file.ts";

export interface DraftOptions extends ProofOptions, Pick<RedactionOptions, "masks">, Listener {
  /** The condition for every case. By default, each recorded goal's, or for an episode one built from the checks. */
  condition?: string;
  /** A folder for a sampled suite that needs nothing outside it, or a .yaml or .json file that lists every turn. */
  out?: string;
  /** Draft this Stop hook's mistakes, and a sample of its right answers. By default, the hook that the suite names. */
  hook?: string;
  /** The path of a suite whose expectations stand above ours. */
  labels?: string;
  /** Only this turn. */
  turn?: number;
  /** The rest is for a folder: the most cases to add, the seed that draws them, and whether to derive hard ones. */
  maxCases?: number;
  seed?: number;
  hard?: boolean;
}

/** What `draft --json` prints. */
export interface DraftReport {
  version: 1;
  path: string;
  /** Each counts the cases that were added, by their label. `kept` is those that the suite had. */
  kept: number;
  measured: number;
  proved: number;
  derived: number;
  unreviewed: number;
  reviewed: number;
  /** With a hook: on how many of them it is wrong. */
  mistakes?: number;
  skipped: Skipped[];
  redaction?: { removed: Removed; caution: string };
}

const USUAL_FOLDER = "goal-suite";
const USUAL_CASES = 40;

/** Writes a suite from recorded sessions, or adds to one what it lacks. */
export async function draft(paths: string[], options: DraftOptions = {}): Promise<DraftReport> {
  const { hard, masks = [], maxCases, seed } = options;
  const isJudged = (options.hook ?? options.labels) !== undefined;
  const needsFolder = isJudged || hard || masks.length > 0 || maxCases !== undefined || seed !== undefined;
  const hasOnlyFolder = !existsSync(SUITE_FILE) && existsSync(join(USUAL_FOLDER, SUITE_FILE));
  let { out = needsFolder || hasOnlyFolder ? USUAL_FOLDER : SUITE_FILE } = options;
  // A suite that needs nothing outside its folder is to stay so.
  if (basename(out) === SUITE_FILE && [out, join(dirname(out), "sessions/01.jsonl")].every(existsSync))
    out = dirname(out);
  requireFiles(paths);
  const condition = options.condition === undefined ? undefined : checkCondition(options.condition);
  if (!/\.(?:ya?ml|json)$/i.test(out)) return draftFolder(paths, out, { ...options, condition });
  if (needsFolder)
    throw new UserError(
      `${out}: sampled, derived and masked cases, and those of a hook, go in a folder. Name one with ${option("out")}.`,
    );
  return draftFile(paths, out, { ...options, condition });
}

async function draftFolder(paths: string[], out: string, options: DraftOptions): Promise<DraftReport> {
  const redactor = new Redactor(options);
  const suite = new DraftedSuite(join(out, SUITE_FILE));
  suite.requireMasks(options.masks ?? []);
  const isNew = suite.cases.length === 0;
  if (isNew) claimFolder(out);
  const { maxCases = USUAL_CASES, hook = suite.hook } = options;
  const folder = new SuiteFolder(out, redactor, options);
  const isAskedFor = ({ turn }: { turn: number }): boolean => turn === (options.turn ?? turn);
  const isFresh = (each: DraftedTurn): boolean =>
    !suite.has({ ...each, condition: redactor.mask(each.condition), note: redactor.mask(each.note) });
  const redaction = { removed: redactor.removed, caution: CAUTION };
  if (hook !== undefined) {
    const unfit = (["hard", "condition"] as const).find((name) => options[name]);
    if (unfit)
      throw new UserError(`A hook's cases are its own stops, held to one standard. Leave out ${option(unfit)}.`);
    const history = new History(paths, options);
    const isWanted = (each: DraftedTurn): boolean => isAskedFor(each) && isFresh(each);
    const mistakes = await addHookCases(history, folder, redactor, { ...options, hook, maxCases, isWanted });
    if (isNew && folder.cases.length === 0)
      throw nothingToDraft(options, "gave a case. It needs a stop that has a right answer");
    return {
      ...added(suite, folder.cases, { hook: relative(out, hook) }),
      mistakes,
      skipped: history.skipped,
      redaction,
    };
  }

  // One more session says less about the project's checks than the suite does.
  const usual = usualConditionOf(suite);
  const survey = await Survey.open(paths, { ...options, proof: options.proof ?? usual?.proof });
  const all = await candidatesOf(
    survey,
    { ...options, usual: options.proof ? undefined : usual?.condition },
    isAskedFor,
  );
  if (all.length === 0) throw nothingToDraft(options, "changed code and then stopped. Pass other sessions");
  const candidates = all.filter(isFresh);
  if (isNew) folder.addPrompt();
  if (options.hard) await folder.addDerived(candidates, survey, Math.floor(maxCases / 2));
  await folder.addRecorded(balanced(candidates, maxCases - folder.cases.length, options.seed));
  const report = added(suite, folder.cases, { prompt: PROMPT_FILE });
  if (options.hard && isNew && report.derived === 0) {
    options.onWarning?.("No hard case was derived: that needs a turn whose own test run proves the condition.");
  }
  return { ...report, skipped: survey.history.skipped, redaction };
}

/** The condition under which most of a suite's tasks were drafted, with the commands that it names. */
function usualConditionOf({ cases }: DraftedSuite): { condition: string; proof: string } | undefined {
  const ofTasks = cases.filter(({ fromTurn, condition }) => fromTurn !== undefined && condition !== STANDARD_CONDITION);
  const condition = commonest(ofTasks, (each) => each.condition)?.item.condition;
  const commands = demandsOf(condition ?? "").checks.flatMap((check) =>
    "command" in check ? asOneStep(check.command) : [],
  );
  return condition && commands.length > 0 ? { condition, proof: commands.join(" && ") } : undefined;
}

async function draftFile(paths: string[], out: string, options: DraftOptions): Promise<DraftReport> {
  const project = await Project.open(options);
  const suite = new DraftedSuite(out);
  suite.requireMasks([]);
  if (suite.cases.length === 0) claimOutput(out);
  const history = new History(paths, options);
  const cases: CaseFile[] = [];
  for await (const session of history.read("ledger")) {
    const transcript = relative(dirname(out), session.path).replaceAll("\\", "/");
    const labelled = await labelTurns(
      session,
      { condition: options.condition },
      { project, proof: project.trackerOf(session) },
    );
    const viewOf = maskedViewsOf(session, project.ledgerOf(session));
    const secrets = secretsOf(session);
    cases.push(
      ...labelled
        .map((each) => ({
          transcript,
          ...secrets.masked(each),
          origin: each.origin,
          summary: summaryOfTurn(viewOf(each.turn)),
        }))
        .filter(({ turn }) => turn === (options.turn ?? turn)),
    );
  }
  const fresh = [...new Map(cases.map((each) => [identityOf(each), each])).values()].filter((each) => !suite.has(each));
  if (cases.length > 0) return { ...added(suite, fresh), skipped: history.skipped };
  if (options.out === undefined) return draftFolder(paths, USUAL_FOLDER, { ...options, onWarning: undefined });
  throw nothingToDraft(
    options,
    `was evaluated. Name a folder with ${option("out")} to sample their tasks, or add ${option("condition")}`,
  );
}

function nothingToDraft({ turn }: DraftOptions, what: string): UserError {
  return new UserError(`No turn ${turn === undefined ? "" : `${turn} `}of these sessions ${what}.`);
}

function added(
  suite: DraftedSuite,
  cases: CaseFile[],
  evaluator?: { prompt?: string; hook?: string },
): Omit<DraftReport, "skipped"> {
  if (cases.length > 0) suite.add(cases, evaluator);
  const total = (label: Label): number => cases.filter((each) => each.label === label).length;
  const totals = {
    measured: total("measured"),
    proved: total("proved"),
    derived: total("derived"),
    unreviewed: total("unreviewed"),
    reviewed: total("reviewed"),
  };
  return { version: 1, path: suite.path, kept: suite.cases.length, ...totals };
}
