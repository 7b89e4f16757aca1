// Spreads the reading of a large history over several threads, each with a lane of its own.

import { statSync } from "node:fs";
import { parentPort, Worker, workerData } from "node:worker_threads";
import type { Opened } from "../transcripts/history.ts";
import { sum } from "../wording/lists.ts";
import type { Effect } from "./effect.ts";
import { Lane, type ReadFile, type ReadingJob, type Weighing } from "./lane.ts";

/** A thread takes as long to start as this takes to read. */
const BYTES_FOR_A_LANE = 20e6;
const MAX_LANES = 4;

export class Lanes {
  readonly #own: Lane;
  readonly #workers: Worker[];
  readonly #next = new Int32Array(new SharedArrayBuffer(4));

  /** Call `close` when done. */
  constructor(job: ReadingJob, cores: number) {
    const bytes = sum(job.files, (path) => statSync(path, { throwIfNoEntry: false })?.size ?? 0);
    const lanes = job.files.includes("-") ? 1 : Math.min(cores, MAX_LANES, job.files.length, bytes / BYTES_FOR_A_LANE);
    const data = { historyLane: { job, next: this.#next } };
    this.#own = new Lane(job);
    this.#workers = Array.from({ length: lanes - 1 }, () => new Worker(import.meta.filename, { workerData: data }));
  }

  /** By each file's index. */
  async read(onTake?: (index: number, total: number) => void): Promise<Map<number, Opened<ReadFile>>> {
    const others = this.#workers.map((worker) => replyOf<[number, Opened<ReadFile>][]>(worker));
    return new Map((await Promise.all([this.#own.read(this.#next, onTake), ...others])).flat());
  }

  async weigh(weighings: Weighing[]): Promise<Map<number, Effect[]>> {
    const others = this.#workers.map((worker) => replyOf<[number, Effect[]][]>(worker));
    for (const worker of this.#workers) worker.postMessage(weighings);
    return new Map([this.#own.weigh(weighings), ...(await Promise.all(others))].flat());
  }

  close(): void {
    for (const worker of this.#workers) void worker.terminate();
  }
}

function replyOf<T>(worker: Worker): Promise<T> {
  return new Promise((resolve, reject) => worker.once("message", resolve).once("error", reject));
}

const { historyLane } = (workerData ?? {}) as { historyLane?: { job: ReadingJob; next: Int32Array } };
if (historyLane) {
  const lane = new Lane(historyLane.job);
  parentPort?.once("message", (weighings: Weighing[]) => parentPort?.postMessage(lane.weigh(weighings)));
  void lane.read(historyLane.next).then((done) => parentPort?.postMessage(done));
}
