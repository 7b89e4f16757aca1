// The standing gate: each turn that changes code is held to the project's checks, with no goal and no model.

import { existsSync, realpathSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import * as z from "zod/mini";
import { asString, type JsonObject, parseJson } from "../../files/json.ts";
import { readText } from "../../files/read-text.ts";
import { OWNER_ONLY, writeText } from "../../files/write-text.ts";
import { failedTestsIn, linesOf } from "../../ledger/summaries.ts";
import type { Check, CheckRun } from "../../project/check.ts";
import { statsOf } from "../../project/disk.ts";
import { mainCheckoutOf, tryGit } from "../../project/git.ts";
import { findProjectFile, projectRoot } from "../../project/identity.ts";
import { matcherOf } from "../../project/project-file.ts";
import { type FileChange, Snapshots, type Watching } from "../../project/snapshots.ts";
import { hookGoalId, Store } from "../../project/store.ts";
import { Secrets } from "../../secrets/secrets.ts";
import { isLeftover, isProse, isTestFile } from "../../toolchains/files.ts";
import { LOOP_SIGNATURE } from "../../transcripts/transcript.ts";
import { Base } from "../../verify/base.ts";
import { usualChecks } from "../../verify/declared-checks.ts";
import { measure, runWith } from "../../verify/measure.ts";
import { feedbackOn, summaryOf } from "../../verify/wording.ts";
import { watchingOf } from "../guard.ts";
import { LONGEST_CHECK_MS } from "./commands.ts";
import { PROMPT_EVENT } from "./install.ts";
import type { HookOutput } from "./messages.ts";

/** After this many, the turn ends and the person is told. */
const MAX_SENT_BACK = 3;
const KEPT_MS = 7 * 86_400_000;

const gateSchema = z.object({
  version: z.literal(1),
  /** The work tree before the turn, and where. */
  tree: z.string(),
  root: z.string(),
  /** No stop has been let through since. A prompt that is typed meanwhile must not make broken work the base. */
  isOpen: z.boolean(),
  sentBack: z.number(),
  hasToldOfRewrite: z.boolean(),
});
type Gate = z.infer<typeof gateSchema>;

/** Takes one UserPromptSubmit or Stop. */
export async function answerGate(input: JsonObject, cwd: string): Promise<HookOutput> {
  if (input.hook_event_name !== "Stop" && input.hook_event_name !== PROMPT_EVENT) return {};
  const [root, store] = [projectRoot(cwd), new Store(mainCheckoutOf(cwd))];
  const id = `gate-${hookGoalId(asString(input.session_id))}`;
  const path = store.path(id, "gate");
  const kept = gateSchema.safeParse(existsSync(path) && parseJson(readText(path))).data;
  // A session in a folder that names no check, such as a home, is not even looked at.
  if (!kept && !findProjectFile(cwd) && !existsSync(join(root, ".git"))) return {};
  store.create();
  const snapshots = new Snapshots(root, store.path(id, "base"));
  const watching = watchingOf([]);
  const save = (changes: Partial<Gate> & { tree: string }): void => {
    const gate = { version: 1, root, isOpen: false, sentBack: 0, hasToldOfRewrite: false, ...changes };
    writeText(path, JSON.stringify(gate), OWNER_ONLY);
  };
  if (input.hook_event_name === PROMPT_EVENT) {
    if (!kept) forgetOldSessions(store);
    save({
      isOpen: true,
      ...(kept?.isOpen ? { tree: kept.tree, root: kept.root } : { tree: snapshots.take(watching) }),
    });
    return {};
  }

  // In a worktree that the turn has entered, it began where that left the checkout. With no prompt seen, at the last commit.
  const left = (kept && tryGit(kept.root, "rev-parse", "HEAD")) ?? "HEAD";
  const tree = kept?.root === root ? kept.tree : (tryGit(root, "merge-base", "HEAD", left) ?? snapshots.take(watching));
  const gate = { sentBack: 0, hasToldOfRewrite: false, ...kept, tree, root, isOpen: true };
  const base = new Base(snapshots, tree, relative(root, realpathSync(cwd)));
  // A commit has none of the files that git ignores, so those are no change from it.
  const finding = await findFault(base, cwd, snapshots.git(["cat-file", "-t", tree]) === "commit" ? {} : watching);
  const maySendBack =
    finding?.isTheAgents && gate.sentBack < MAX_SENT_BACK && !(finding.isRewrite && gate.hasToldOfRewrite);
  if (!finding || !maySendBack) {
    save({ tree: snapshots.take(watching) });
    return finding ? { systemMessage: `goal.ts let this turn end, but ${finding.summary}` } : {};
  }
  save({ ...gate, sentBack: gate.sentBack + 1, hasToldOfRewrite: gate.hasToldOfRewrite || finding.isRewrite });
  return {
    decision: "block",
    reason: `${LOOP_SIGNATURE} This project holds each turn to its checks. ${finding.feedback}`,
  };
}

interface Fault {
  summary: string;
  feedback: string;
  isTheAgents: boolean;
  isRewrite: boolean;
}

async function findFault(base: Base, cwd: string, watching: Watching): Promise<Fault | undefined> {
  const tree = base.snapshots.take(watching);
  const { file } = base.project;
  const isIgnored = matcherOf(file.ignore ?? []);
  const isCode = ({ path }: FileChange): boolean =>
    !isIgnored(path) && (file.strict || isTestFile(path) || !(isProse(path) || isLeftover(path)));
  if (!base.snapshots.changes(base.tree, tree).some(isCode)) return undefined;
  const checks = usualChecks(base, cwd);
  // The client ends a hook that takes too long, and says nothing.
  const running = { signal: AbortSignal.timeout(LONGEST_CHECK_MS), timeoutMs: LONGEST_CHECK_MS };
  const measurement = await measure(base, tree, checks, { ...running, watching, runsAll: true });
  const runOnBase = (check: Check): Promise<CheckRun> =>
    runWith(check, base, measurement.tree, base.snapshots.changes(base.tree, measurement.tree), running);
  const faults: Fault[] = [];
  for (const [index, check] of measurement.checks.entries()) {
    if (check.result === "passed") continue;
    const before = check.result === "failed" ? await runOnBase(checks[index] as Check) : undefined;
    const wasRed = before?.failure !== undefined && !isWorse(check.output, before.output);
    const secrets = new Secrets(base.snapshots.root);
    secrets.learn(check.output);
    const shown = secrets.masked(check);
    faults.push({
      summary: `${summaryOf(shown, measurement.changedTests)}${wasRed ? ", as it did before the turn." : ""}`,
      feedback: feedbackOn(shown, measurement.changedTests),
      isTheAgents: !wasRed && check.result !== "unknown",
      isRewrite: check.result === "rewritten",
    });
  }
  return (
    faults.find((each) => each.isTheAgents && !each.isRewrite) ?? faults.find((each) => each.isTheAgents) ?? faults[0]
  );
}

/** A test fails that did not, or there is a complaint that there was not. */
function isWorse(now: string, before: string): boolean {
  const complaintsOf = (output: string): string[] => {
    const tests = failedTestsIn(output);
    const lines = linesOf(output).filter((line) => /fail|error|not ok|warning|:\d+:\d+/i.test(line));
    return tests.length > 0 ? tests : lines.map((line) => line.replace(/\S*\/|\d+/g, ""));
  };
  const known = Map.groupBy(complaintsOf(before), String);
  return complaintsOf(now).some((complaint) => known.get(complaint)?.pop() === undefined);
}

function forgetOldSessions(store: Store): void {
  for (const id of store.names().flatMap((name) => /^(.+)\.gate$/.exec(name)?.[1] ?? [])) {
    if (Date.now() - (statsOf(store.path(id, "gate"))?.mtimeMs ?? NaN) < KEPT_MS) continue;
    store.discardBaseline(id);
    rmSync(store.path(id, "gate"), { force: true });
  }
}
