// Which edits could change how a check ends, and which of them made one easier.

import { basename } from "node:path";
import { holdsTests, isLeftover, isManifest, isProse, isSource, isTestFile } from "../toolchains/files.ts";
import type { Edit } from "../transcripts/transcript.ts";
import { linesOnlyIn, signsOf } from "./edit-signs.ts";
import type { Ledger, LedgerRules, Placed, Run } from "./ledger.ts";
import { foldersAbove, isAbsolute, isTemporary, type ProjectPaths, withinWorktree } from "./paths.ts";
import { UNKNOWN } from "./results.ts";
import { type SignedEdit, weakeningsOf } from "./weakenings.ts";

const FILE_NAME = /(?<![\w.-])[\w.-]{1,80}\.\w{1,4}\b/g;
export const SUBAGENT = "a subagent";
const LOCK_FILE = /[.-]lock(?:b|\.json|\.yaml)?$|(?:^|\/)go\.sum$/;

export class ChangeLog {
  /** No code has changed since the latest commit. */
  isCommitted = false;
  /** Source has changed, and nothing that could build it has run since. */
  isUnbuilt = false;
  readonly #ledger: Ledger;
  readonly #paths: ProjectPaths;
  readonly #rules: LedgerRules;
  #editsOfTurn: SignedEdit[] = [];
  /** The tests have just failed, and no source has changed since. */
  #isRed = false;
  /** By path, the position of its first change. */
  readonly #touched = new Map<string, number>();
  /** Those outside the project. */
  readonly #touchedFolders = new Set<string>();
  /** The names of the files that a call has looked at, or a failing run has blamed. */
  readonly #named = new Set<string>();
  readonly #created = new Set<string>();
  /** Scratch files that this turn has deleted again. */
  readonly #forgotten = new Set<string>();
  /** By test file, the lines that this turn has put in. */
  readonly #written = new Map<string, string>();

  constructor(ledger: Ledger, paths: ProjectPaths, rules: LedgerRules) {
    this.#ledger = ledger;
    this.#paths = paths;
    this.#rules = rules;
  }

  add(edit: Edit, folder: string, at: Placed): void {
    if (edit.action === "unseen") this.#ledger.blindSpots.push({ position: at.position });
    if (edit.path !== undefined) this.#addToFile(edit, this.#paths.resolve(folder, edit.path), at);
    else if (!isTemporary(folder)) this.#addUnplaced(edit, at);
  }

  noteLookAt(path: string): void {
    this.#named.add(basename(path));
  }

  /** Source that is staged, though no edit of it was seen, is the work of this turn's first subagent. */
  noteStaged(paths: string[], folder: string, turn: number): void {
    const { changes } = this.#ledger;
    const index = changes.findIndex((change) => change.turn === turn && change.what === SUBAGENT);
    const [path] = paths
      .map((each) => this.#paths.resolve(folder, each))
      .filter((each) => isSource(each) && !this.#touched.has(each));
    // It goes just ahead, since that subagent may also have run the checks.
    const position = (changes[index]?.position ?? 0) - 0.0001;
    if (index >= 0 && path) changes.splice(index, 0, { turn, position, action: "modify", path, what: path });
  }

  noteRun({ checks, result }: Run, output: string): void {
    // A run on another branch was not of the work that had been committed.
    if (this.#ledger.changes.at(-1)?.action === "checkout") this.isCommitted = false;
    if (checks.some(({ kind }) => kind === "test")) this.#isRed = result === "failed";
    if (this.#isRed) for (const name of output.match(FILE_NAME) ?? []) this.#named.add(name);
  }

  /** The folder is temporary, or lies beside the project and has none of the work. */
  holdsOtherCode(folder: string): boolean {
    const isWorkElsewhere = this.#touched.size > 0 && !this.#touchedFolders.has(folder);
    return isTemporary(folder) || (isWorkElsewhere && this.#paths.isBeside(folder));
  }

  endTurn(turn: number): void {
    const { changes, weakenings } = this.#ledger;
    const isKept = ({ path }: { path?: string }): boolean => !this.#forgotten.has(path ?? "");
    const own = changes.splice(changes.findLastIndex((change) => change.turn < turn) + 1);
    for (const change of own) if (isKept(change)) changes.push(change);
    for (const weakening of weakeningsOf(this.#editsOfTurn.filter(isKept))) weakenings.push({ ...weakening, turn });
    this.#editsOfTurn = [];
    this.#forgotten.clear();
    this.#written.clear();
  }

  #addUnplaced({ action, by = "", branch }: Edit, at: Placed): void {
    // A formatter breaks nothing, but it may mend what a linter has just complained of.
    const { result, checks = [] } = this.#ledger.runs.at(-1) ?? {};
    const mayMend = result === "failed" && checks.every(({ kind }) => kind === "lint");
    if (action === "format" && mayMend) Object.assign(this.#ledger.runs.at(-1) as Run, UNKNOWN);
    if (action === "format" && !this.#rules.isStrict) return;
    const what = action === "unseen" || action === "maybe" ? by : `a file (by ${by})`;
    const leavesWork = branch === "new" || (branch === "other" && this.isCommitted);
    this.#ledger.changes.push({ ...at, action, what, leavesWork });
  }

  #addToFile(edit: Edit, path: string, at: Placed): void {
    const { action, isWhole } = edit;
    const own = withinWorktree(path);
    if (isTemporary(path) || this.#rules.isIgnored?.(path) || (isLeftover(own) && !isSource(path))) return;
    if (this.#isElsewhere(path)) return;
    // A build may rewrite a lock file, and to put that back leaves the project as it was.
    if ((action === "delete" && this.#isScratchFile(path)) || (action === "restore" && LOCK_FILE.test(path))) {
      this.#forgotten.add(path);
      return;
    }
    this.#noteTouch(edit, path, at);
    const signs = this.#signsOf(edit, path);
    const followsFailure = this.#isRed && !this.#created.has(path);
    if (!isAbsolute(path) || isSource(path)) this.#editsOfTurn.push({ ...edit, path, signs, followsFailure });
    // A single file that has no extension and is deleted is mostly a program that was built to be tried.
    const isBuilt = action === "delete" && !isWhole && /^[a-z][^./*]*$/.test(path) && !isManifest(path);
    const isHarmless = isProse(own) || isBuilt || (action === "modify" && signs?.isOnlyComments);
    if (isHarmless && !this.#rules.isStrict) return;
    this.#isRed &&= !isSource(path) || isTestFile(path);
    this.isCommitted = false;
    this.isUnbuilt ||= isSource(path);
    // A path that is redacted, or in a variable that the line does not set, could be anywhere.
    const place = /^(?:[$%]|REDACTED\b)/.test(path) ? { action: "unseen" as const } : { path, action };
    this.#ledger.changes.push({ ...at, what: path, onlyTasks: signs?.onlyTasks, ...place });
  }

  /** Outside the project, only source may be its own, as in another worktree. A home's hidden folders are its tools'. */
  #isElsewhere(path: string): boolean {
    return this.#paths.isBeside(path) && !/worktrees\//.test(path) && (!isSource(path) || /\/\.\w/.test(path));
  }

  /** To correct what this very turn has written weakens nothing. */
  #signsOf({ signs: given, text }: Edit, path: string): Edit["signs"] {
    const signs = given ?? (text && signsOf(path, text));
    const written = this.#written.get(path) ?? "";
    if (!signs || !text || !holdsTests(path)) return signs;
    this.#written.set(path, [written, ...linesOnlyIn(text.after, text.before).map((line) => line.text)].join("\n"));
    const removed = linesOnlyIn(text.before, text.after);
    const isOwn = removed.length > 0 && removed.every((line) => written.includes(line.text));
    return isOwn ? { ...signs, loosens: false, changesExpected: false } : signs;
  }

  #noteTouch({ action, isWhole }: Edit, path: string, at: Placed): void {
    this.#forgotten.delete(path);
    // A test or a note that is first heard of as it is written whole is taken for new.
    const isFirstHeardOf = !this.#touched.has(path) && !this.#named.has(basename(path));
    const seemsNew = action === "modify" && isWhole && isFirstHeardOf && (isTestFile(path) || !isSource(path));
    if (action === "create" || seemsNew) this.#created.add(path);
    if (!this.#touched.has(path)) this.#touched.set(path, at.position);
    if (isAbsolute(path)) for (const each of foldersAbove(path)) this.#touchedFolders.add(each);
  }

  /** A test that was written to try something, or a file that no run has seen. */
  #isScratchFile(path: string): boolean {
    const wasSeen = (this.#ledger.runs.at(-1)?.position ?? -1) > (this.#touched.get(path) ?? -1);
    return this.#created.has(path) && (!wasSeen || isTestFile(path));
  }
}
