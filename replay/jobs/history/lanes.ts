// Audits a history's files on several cores. Each lane takes the next file that no other has taken.

import { statSync } from "node:fs";
import { parentPort, Worker, workerData } from "node:worker_threads";
import { Project } from "../../project/project.ts";
import { checksRunIn, type FoundCheck } from "../../project/usual-checks.ts";
import { marksOf } from "../../transcripts/copies.ts";
import { type Opened, tryToRead } from "../../transcripts/history.ts";
import { readTranscript } from "../../transcripts/read.ts";
import { secretsOf } from "../../transcripts/session-secrets.ts";
import { isKnownTime } from "../../transcripts/turns.ts";
import { sum } from "../../wording/lists.ts";
import { type AuditedSession, auditSession } from "../audit/audited-session.ts";

export interface AuditJob {
  files: string[];
  /** Whose goal.config.yaml counts: this folder's, that of each session's own folder, or none. */
  rules: "here" | "own" | "none";
  since?: number;
}

export interface AuditedFile {
  /** Undefined if all its turns are too old. */
  session?: AuditedSession;
  checks: FoundCheck[];
  marks: ReturnType<typeof marksOf>;
  isSubagent?: boolean;
  warnings: string[];
}

type Done = [index: number, file: Opened<AuditedFile>][];

/** A lane takes as long to start as this takes to read. */
const BYTES_FOR_A_LANE = 20e6;
const MAX_LANES = 4;

export async function auditFiles(
  job: AuditJob,
  cores: number,
  onTake?: (index: number, total: number) => void,
): Promise<Opened<AuditedFile>[]> {
  const next = new Int32Array(new SharedArrayBuffer(4));
  const bytes = sum(job.files, (path) => statSync(path, { throwIfNoEntry: false })?.size ?? 0);
  const lanes = Math.min(cores, MAX_LANES, job.files.length, bytes / BYTES_FOR_A_LANE);
  const others = Array.from({ length: job.files.includes("-") ? 0 : lanes - 1 }, () => {
    const worker = new Worker(import.meta.filename, { workerData: { auditLane: { job, next } } });
    return new Promise<Done>((resolve, reject) => worker.once("message", resolve).once("error", reject));
  });
  const done = await Promise.all([runLane(job, next, onTake), ...others]);
  return done
    .flat()
    .sort(([a], [b]) => a - b)
    .map(([, file]) => file);
}

async function runLane(
  job: AuditJob,
  next: Int32Array,
  onTake?: (index: number, total: number) => void,
): Promise<Done> {
  const here = job.rules === "none" ? new Project({}, {}) : await Project.open();
  const projects = new Map<string, Project>();
  const done: Done = [];
  for (let index = Atomics.add(next, 0, 1); index < job.files.length; index = Atomics.add(next, 0, 1)) {
    onTake?.(index, job.files.length);
    const path = job.files[index] ?? "";
    const { value: transcript, skipped } = await tryToRead(path, () => readTranscript(path, "ledger"));
    if (!transcript) {
      done.push([index, { skipped }]);
      continue;
    }
    const { cwd = "", isSubagent } = transcript;
    const turns = transcript.turns.filter(({ endedAt }) => !isKnownTime(endedAt) || endedAt >= (job.since ?? 0));
    if (job.since !== undefined && turns.length === 0) {
      done.push([index, { value: { checks: [], marks: [], isSubagent, warnings: [] } }]);
      continue;
    }
    if (job.rules === "own" && cwd && !projects.has(cwd)) projects.set(cwd, await Project.open({}, cwd));
    const ledger = (projects.get(cwd) ?? here).ledgerOf(transcript);
    const session = secretsOf(transcript).masked(auditSession(transcript, ledger, turns));
    const { warnings } = session;
    done.push([
      index,
      { value: { session, checks: checksRunIn(transcript, ledger), marks: marksOf(transcript), isSubagent, warnings } },
    ]);
  }
  return done;
}

const { auditLane } = (workerData ?? {}) as { auditLane?: { job: AuditJob; next: Int32Array } };
if (auditLane) void runLane(auditLane.job, auditLane.next).then((done) => parentPort?.postMessage(done));
