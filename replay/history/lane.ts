// Reads a history's files one after another, and keeps their ledgers until it is known which goal to hold them to.

import process from "node:process";
import { type AuditedSession, auditSession, hasTextToShow, withoutText } from "../audit/audited-session.ts";
import { isAuthored, type Ledger } from "../ledger/ledger.ts";
import { findProjectFile, projectRoot } from "../project/identity.ts";
import { checkoutOf, Project, type ProofOptions } from "../project/project.ts";
import type { ProjectCheck } from "../project/project-file.ts";
import { checksRunIn, type FoundCheck } from "../project/usual-checks.ts";
import { marksOf } from "../transcripts/copies.ts";
import { type Opened, tryToRead } from "../transcripts/history.ts";
import { readTranscript } from "../transcripts/read.ts";
import { secretsOf } from "../transcripts/session-secrets.ts";
import { type Session, stopsIn, type Transcript } from "../transcripts/transcript.ts";
import { lastTurnBefore } from "../transcripts/turns.ts";
import { type Effect, effectOf } from "./effect.ts";
import { measuredTurnsOf } from "./measured.ts";

export interface ReadingJob {
  files: string[];
  /** A session's own folder may have a goal.config.yaml. Where it has none, this says whether the current folder's counts. */
  usesProjectFile: boolean;
  proof?: ProofOptions;
  since?: number;
  /** Only the text of sessions with something to flag will be shown. */
  isSummary?: boolean;
  /** Add the view of each turn about which there is something to say. */
  withViews?: boolean;
}

export interface ReadFile {
  index: number;
  /** Undefined if all its turns are too old. */
  session?: AuditedSession;
  checks: FoundCheck[];
  changedFiles: string[];
  /** Its project is at hand, in the current folder. */
  isOfHere?: boolean;
  isMeasured: boolean;
  stops: number;
  marks: ReturnType<typeof marksOf>;
  isSubagent?: boolean;
  warnings: string[];
}

/** The goals to try on one file, each a list of checks, and the turn after which its turns are its own. */
export interface Weighing {
  index: number;
  goals: ProjectCheck[][];
  afterTurn: number;
}

export class Lane {
  readonly #job: ReadingJob;
  readonly #projectAt: ReturnType<typeof projectsBy>;
  readonly #kept = new Map<number, { outline: Session; ledger: Ledger; lastSkipped: number }>();

  constructor(job: ReadingJob) {
    this.#job = job;
    this.#projectAt = projectsBy(job.proof ?? {}, job.usesProjectFile);
  }

  /** Takes each file that no other lane has taken. They share the counter `next`. */
  async read(next: Int32Array, onTake?: (index: number, total: number) => void): Promise<[number, Opened<ReadFile>][]> {
    const { files } = this.#job;
    const done: [number, Opened<ReadFile>][] = [];
    for (let index = Atomics.add(next, 0, 1); index < files.length; index = Atomics.add(next, 0, 1)) {
      onTake?.(index, files.length);
      const path = files[index] ?? "";
      const { value, skipped } = await tryToRead(path, () =>
        readTranscript(path, this.#job.withViews ? "text" : "ledger"),
      );
      done.push([index, { skipped, value: value && (await this.#study(value, index)) }]);
    }
    return done;
  }

  /** Answers for the files that this lane has read. */
  weigh(weighings: Weighing[]): [number, Effect[]][] {
    return weighings.flatMap(({ index, goals, afterTurn }): [number, Effect[]][] => {
      const kept = this.#kept.get(index);
      if (!kept) return [];
      this.#kept.delete(index);
      const { outline, ledger, lastSkipped } = kept;
      return [[index, goals.map((checks) => effectOf(checks, outline, ledger, Math.max(afterTurn, lastSkipped)))]];
    });
  }

  async #study(transcript: Transcript, index: number): Promise<ReadFile> {
    const { since } = this.#job;
    const { cwd, isSubagent } = transcript;
    const turns = transcript.turns.slice(lastTurnBefore(transcript, since));
    const nothing = {
      index,
      checks: [],
      changedFiles: [],
      isMeasured: false,
      stops: stopsIn(transcript),
      marks: [],
      isSubagent,
      warnings: [],
    };
    if (since !== undefined && turns.length === 0) return nothing;

    const ledger = (await this.#projectAt(cwd)).ledgerOf(transcript);
    const audited = auditSession(transcript, ledger, turns);
    if (this.#job.withViews) {
      const viewOf = (await import("../audit/flags.ts")).turnViewsOf(transcript, ledger, audited);
      const { changes, claims, weakenings, findings, cutShort } = audited;
      const told = [...changes, ...claims, ...weakenings, ...findings, ...cutShort].map(({ turn }) => turn);
      audited.views = Object.fromEntries([...new Set(told)].map((turn) => [turn, viewOf(turn)]));
    }
    // Finding a session's secrets takes a search of all its text, which is spared if none of it is kept.
    const isUnshown = this.#job.isSummary && !hasTextToShow(audited);
    const session = isUnshown ? withoutText(audited) : secretsOf(transcript).masked(audited);
    if (session.changes.length > 0) {
      const outline = { entries: [], turns: transcript.turns, cwd };
      const runs = ledger.runs.map((run) => ({ ...run, line: "", output: "" }));
      this.#kept.set(index, { outline, ledger: { ...ledger, runs }, lastSkipped: (turns[0]?.number ?? 1) - 1 });
    }
    return {
      ...nothing,
      session,
      checks: checksRunIn(transcript, ledger),
      changedFiles: [...new Set(ledger.changes.filter(isAuthored).flatMap(({ path }) => path ?? []))],
      isOfHere: checkoutOf(transcript) === projectRoot(process.cwd()),
      isMeasured: measuredTurnsOf(transcript).length > 0,
      marks: marksOf(transcript),
      warnings: session.warnings,
    };
  }
}

/** Gives the rules by which a session that worked in `cwd` is read: those of its own folder, or else the current one's. */
export function projectsBy(proof: ProofOptions, usesProjectFile = true): (cwd: string | undefined) => Promise<Project> {
  const projects = new Map<string | undefined, Promise<Project>>();
  const open = async (cwd: string | undefined): Promise<Project> => {
    if (cwd?.startsWith("/") && findProjectFile(cwd)) return Project.open(proof, cwd);
    return usesProjectFile ? Project.open(proof) : new Project({}, proof);
  };
  return (cwd) => {
    const project = projects.get(cwd) ?? open(cwd);
    projects.set(cwd, project);
    return project;
  };
}
