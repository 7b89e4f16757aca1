import process from "node:process";
import { FAULTS, type Fault } from "../evaluator/faults.ts";
import type { Evaluator } from "../evaluator/question.ts";
import { shippedPath } from "../files/shipped.ts";
import type { SessionReport } from "../playback/play.ts";
import { renderReplay } from "../report/replay.ts";
import { caveats, sourceLine } from "../report/spending.ts";
import { playTranscript } from "../sessions/replay.ts";
import { type ReplayReport, toReplayReport } from "../sessions/replay-report.ts";
import { checkCondition } from "../settings/condition.ts";
import { loadPolicy } from "../settings/policy.ts";
import type { Provenance } from "../suites/run-suite.ts";
import { newestSession, type Skipped } from "../transcripts/find.ts";
import { either } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import { command } from "./command.ts";
import { EVALUATOR_FLAGS, HTML_FLAG, JSON_FLAG, POLICY_FLAG, PROOF_FLAGS, proofOf } from "./flags.ts";
import { exitCodeWith, sessionsIn } from "./sessions.ts";
import { log, print, printJson, screen, showStatus } from "./terminal.ts";

const REPEATED_IN_HINTS = [
  "condition",
  "policy",
  "fault",
  "proof",
  "proof-pass",
  "proof-fail",
  "prompt",
  "model",
  "cassette",
];

export default command({
  name: "replay",
  description: "Play recorded sessions through the goal loop",
  args: {
    path: {
      type: "positional",
      required: false,
      description: "Files, folders, or - (default: this folder's newest Claude Code session)",
    },
    condition: { type: "string", valueHint: "text", description: "Try this condition in place of the recorded goal" },
    ...POLICY_FLAG,
    fault: {
      type: "string",
      valueHint: "n:class",
      description: "Make the nth evaluation fail that way; may be repeated",
    },
    ...PROOF_FLAGS,
    strict: { type: "boolean", description: "Exit 1 on a finding, or if the loop and the recording part" },
    ...JSON_FLAG,
    ...HTML_FLAG,
    ...EVALUATOR_FLAGS,
  },
  repeatable: ["fault"],
  examples: [
    "replay session.jsonl",
    'replay ~/.claude/projects --proof "npm test"',
    "replay session.jsonl --fault 2:credit",
    'replay session.jsonl --condition "npm test exits 0" --cassette answers.jsonl',
  ],
  async run(args, given) {
    const options = {
      condition: args.condition === undefined ? undefined : checkCondition(args.condition),
      policy: args.policy === undefined ? undefined : await loadPolicy(args.policy),
      faults: new Map(given.all("fault").map(parseFault)),
      proof: await proofOf(args),
      glimpses: args.html !== undefined,
    };
    const isJudged = [args.condition, args.prompt, args.model, args.cassette, args.mode, args["dry-run"]].some(Boolean);
    const detail = isJudged || options.proof || options.glimpses ? "text" : "outline";
    const skipped: Skipped[] = [];
    const playAll = async (evaluator?: Evaluator): Promise<{ sessions: SessionReport[] }> => {
      const sessions: SessionReport[] = [];
      for await (const transcript of sessionsIn(pathsOf(given.positionals), detail, skipped)) {
        showStatus(`Replaying ${transcript.path}`);
        const session = await playTranscript(transcript, { ...options, evaluator });
        for (const warning of session.warnings.slice(transcript.warnings.length))
          log.warn(`${session.path}: ${warning}`);
        sessions.push(session);
      }
      return { sessions };
    };

    const judging = isJudged ? new (await import("./judging.ts")).Judging(args) : undefined;
    const { sessions, ...provenance } = judging
      ? await judging.with(({ evaluate }) => playAll(evaluate))
      : await playAll();
    if (judging && args["dry-run"]) return judging.printEstimate();
    const evaluator = judging && (provenance as Provenance);
    const report = { ...toReplayReport(sessions, skipped), ...(evaluator && { evaluator }) };
    const notes = evaluator ? caveats(evaluator) : [];

    const flags = REPEATED_IN_HINTS.flatMap((flag) => given.all(flag).flatMap((value) => [`--${flag}`, value]));
    const footer = evaluator
      ? [screen.paint("dim", sourceLine(evaluator)), ...notes.map((note) => screen.paint("warn", note))]
      : [];
    if (args.json) printJson(report);
    else
      print(
        renderReplay(report, { screen, verbose: args.verbose === true, flags }) +
          footer.map((line) => `${line}\n`).join(""),
      );
    if (args.html) await writePage(args.html, report, notes);
    const hasFailed = args.strict && report.summary.findings + report.summary.disagreements > 0;
    return exitCodeWith(skipped, hasFailed || evaluator?.stoppedEarly ? 1 : 0);
  },
});

function pathsOf(given: string[]): string[] {
  if (given.length > 0) return given;
  const newest = newestSession(process.cwd());
  log.info(
    newest
      ? `Replaying this folder's newest Claude Code session: ${newest}`
      : "This folder has no Claude Code session, so this is the bundled example, whose verdicts are scripted.",
  );
  return [newest ?? shippedPath("example")];
}

function parseFault(text: string): [number, Fault] {
  const [, number, name] = /^([1-9]\d*):(.+)$/.exec(text.toLowerCase()) ?? [];
  const fault = FAULTS.find((each) => each === name);
  if (!fault)
    throw new UserError(
      `--fault must be a number, a colon and ${either(FAULTS)} (got "${text}"). For example: --fault 2:credit`,
    );
  return [Number(number), fault];
}

async function writePage(path: string, report: ReplayReport, notes: string[]): Promise<void> {
  const [{ writeReport }, { replayPage }] = await Promise.all([
    import("./output-file.ts"),
    import("../report/html/replay.ts"),
  ]);
  writeReport(path, replayPage(report, notes));
}
