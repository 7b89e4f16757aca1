// The standing gate: each turn that changes code is held to the project's checks, with no goal and no model.

import { existsSync, realpathSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import * as z from "zod/mini";
import { asString, type JsonObject, parseJson } from "../../files/json.ts";
import { readText } from "../../files/read-text.ts";
import { OWNER_ONLY, writeText } from "../../files/write-text.ts";
import { statsOf } from "../../project/disk.ts";
import { mainCheckoutOf, tryGit } from "../../project/git.ts";
import { findProjectFile, projectRoot } from "../../project/identity.ts";
import { matcherOf } from "../../project/project-file.ts";
import { type FileChange, Snapshots } from "../../project/snapshots.ts";
import { hookGoalId, Store } from "../../project/store.ts";
import { Secrets } from "../../secrets/secrets.ts";
import { isLeftover, isProse, isTestFile } from "../../toolchains/files.ts";
import { LOOP_SIGNATURE } from "../../transcripts/transcript.ts";
import { usualChecks } from "../../verify/declared-checks.ts";
import { judge } from "../../verify/judge.ts";
import { RunMemory } from "../../verify/memory.ts";
import { feedbackOn, feedbackOnFaults, summaryOf } from "../../verify/wording.ts";
import { inspectWork, type Work, watchingOf } from "../../verify/work.ts";
import { LONGEST_CHECK_MS, PROMPT_EVENT } from "./install.ts";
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
  const finding = await findFault(inspectWork(snapshots, { tree }, relative(root, realpathSync(cwd))), cwd, store);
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

async function findFault(work: Work, cwd: string, store: Store): Promise<Fault | undefined> {
  const { base, changes, violations } = work;
  const { file } = base.project;
  const isIgnored = matcherOf(file.ignore ?? []);
  const isCode = ({ path }: FileChange): boolean =>
    !isIgnored(path) && (file.strict || isTestFile(path) || !(isProse(path) || isLeftover(path)));
  if (!changes.some(isCode) && violations.length === 0) return undefined;
  const options = {
    purpose: "gate",
    memory: new RunMemory(base.snapshots, store),
    deadline: Date.now() + LONGEST_CHECK_MS,
  } as const;
  const { faults, checks, changedTests } = await judge(work, usualChecks(cwd, base), options);
  if (faults.length > 0)
    return { summary: faults.join(" "), feedback: feedbackOnFaults(faults), isTheAgents: true, isRewrite: false };
  const found = checks
    .filter(({ result }) => result !== "passed")
    .map((check): Fault => {
      const secrets = new Secrets(base.snapshots.root);
      secrets.learn(check.output);
      const shown = secrets.masked(check);
      return {
        summary: `${summaryOf(shown, changedTests)}${check.onBase === "same" ? " It fails as it did before the turn." : ""}`,
        feedback: feedbackOn(shown, changedTests),
        isTheAgents:
          check.result === "rewritten" ||
          (check.result === "failed" && check.onBase !== "same" && check.onBase !== null),
        isRewrite: check.result === "rewritten",
      };
    });
  return (
    found.find((each) => each.isTheAgents && !each.isRewrite) ?? found.find((each) => each.isTheAgents) ?? found[0]
  );
}

function forgetOldSessions(store: Store): void {
  for (const id of store.names().flatMap((name) => /^(.+)\.gate$/.exec(name)?.[1] ?? [])) {
    if (Date.now() - (statsOf(store.path(id, "gate"))?.mtimeMs ?? NaN) < KEPT_MS) continue;
    store.discardBaseline(id);
    rmSync(store.path(id, "gate"), { force: true });
  }
}
