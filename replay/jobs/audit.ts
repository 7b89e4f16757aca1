import { join } from "node:path";
import process from "node:process";
import { type AuditedSession, withoutCopies } from "../audit/audited-session.ts";
import { type AuditSummary, summarise } from "../audit/summary.ts";
import { claimOutput } from "../files/outputs.ts";
import { shippedPath } from "../files/shipped.ts";
import { writeText } from "../files/write-text.ts";
import { answersOf, type ProjectAnswer, review } from "../history/review.ts";
import { PROJECT_FILE, projectRoot } from "../project/identity.ts";
import type { ProjectCheck } from "../project/project-file.ts";
import type { ChosenCheck, FoundCheck } from "../project/usual-checks.ts";
import { CLIENTS } from "../transcripts/clients/table.ts";
import { History, type Skipped } from "../transcripts/history.ts";
import type { Listener } from "../wording/listener.ts";
import { option, UserError } from "../wording/user-error.ts";

export interface AuditOptions extends Listener {
  /** With no path, take every project's sessions, not only this one's. */
  all?: boolean;
  /** Report only on turns that ended at this time or later. */
  since?: Date;
  /** Write the checks that were found to goal.config.yaml. */
  init?: boolean;
  /** How many threads may read a large history. */
  cores?: number;
  /** Leave out the quotes and evidence of sessions that have no doubtful claim, which is quicker. */
  brief?: boolean;
  /** Add the view of each turn that changed code or made a claim. */
  glimpses?: boolean;
}

/** What `audit --json` prints. */
export interface AuditReport {
  version: 1;
  summary: AuditSummary;
  /** For `/goal`: that of the first of `projects`. Null if no whole check has passed there. */
  condition: string | null;
  /** The current folder's project first, and then the others by how much work they hold. */
  projects: ProjectAnswer[];
  checks: FoundCheck[];
  /** Those in `condition`, and why each was chosen. Empty where goal.config.yaml names them. */
  chosen: ChosenCheck[];
  sessions: AuditedSession[];
  skipped: Skipped[];
  /** There was no history, and this is the made-up one that is bundled. */
  isExample: boolean;
  /** The project file, if one was written. */
  wrote?: string;
}

/** Says whether an agent's work was checked when it stopped, and whether it said so truthfully. It runs nothing. */
export async function audit(paths: string[] = [], options: AuditOptions = {}): Promise<AuditReport> {
  const root = projectRoot(process.cwd());
  const projectFile = join(root, PROJECT_FILE);
  if (options.all && (paths.length > 0 || options.init)) {
    throw new UserError(`Leave out ${option("all")}: it goes with neither a path nor ${option("init")}.`);
  }
  if (options.init) claimOutput(projectFile);
  const named = paths.length > 0 ? paths : await findSessions(root, options);
  const isExample = named.length === 0;
  const { onWarning, onNotice, onProgress, since, cores = 1 } = options;
  const history = new History(
    isExample ? [shippedPath("history")] : named,
    { onWarning, onNotice },
    paths.length === 0,
  );
  const relation = isExample || options.all ? "unrelated" : options.init ? "own" : undefined;
  const isSummary = options.brief && !options.glimpses && history.size > 1;
  const reviewed = await review(history, {
    since,
    cores,
    onProgress,
    relation,
    isSummary,
    withViews: options.glimpses,
  });
  const { projects } = reviewed;
  const [only, another] = reviewed.sessions;
  // A session that turns out to be the only one is shown in full.
  const { sessions } =
    isSummary && only && !another ? await review(new History([only.path]), { since, relation }) : reviewed;
  const [first] = projects;
  if (options.init) await writeProjectFile(projectFile, first?.checks ?? []);
  return {
    version: 1,
    summary: summarise(sessions.map(withoutCopies)),
    condition: first?.recommendation.condition ?? null,
    projects: answersOf(reviewed),
    checks: reviewed.found,
    chosen: first?.chosen ?? [],
    sessions,
    skipped: history.skipped,
    isExample,
    wrote: options.init ? projectFile : undefined,
  };
}

async function findSessions(root: string, { all, init, onNotice, onWarning }: AuditOptions): Promise<string[]> {
  const lists = CLIENTS.map(async (client) =>
    client.sessionsOf?.(all ? undefined : root).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      onWarning?.(error.message);
    }),
  );
  const found = (await Promise.all(lists)).flatMap((paths) => paths ?? []);
  if (found.length > 0) return found;
  const none = `${all ? "This machine" : "This project"} has no session of a known agent`;
  if (init) throw new UserError(`${none} to learn its checks from. Pass the path of some sessions.`);
  onNotice?.(
    `${none}, so this is a bundled, made-up history.${all ? "" : ` For every project's, add ${option("all")}.`}`,
  );
  return [];
}

async function writeProjectFile(path: string, checks: ProjectCheck[]): Promise<void> {
  if (checks.length === 0) {
    throw new UserError(
      `No whole check has passed in a session, and no manifest names one, so ${PROJECT_FILE} was not written. See docs/config.md to write it by hand.`,
    );
  }
  writeText(
    path,
    (await import("../project/project-file.ts")).projectFileText(
      checks.map(({ kind, command, alternatives }) => ({ kind, command, alternatives })),
    ),
  );
}
