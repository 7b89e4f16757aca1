// Drops the answers of a cassette that no suite asks for.

import { dirname, resolve } from "node:path";
import { loadSuite, type Suite } from "../../cases/suite.ts";
import { Batch } from "../../evaluator/batch.ts";
import { Cassette } from "../../evaluator/cassette.ts";
import type { Evaluator } from "../../evaluator/question.ts";
import type { Request } from "../../evaluator/requests/request.ts";
import { CassetteMiss } from "../../evaluator/through-cassette.ts";
import { projectRoot } from "../../project/identity.ts";
import type { Listener } from "../../wording/listener.ts";
import { sum } from "../../wording/lists.ts";
import { count } from "../../wording/phrases.ts";
import { suitesUnder } from "./find.ts";
import { runSuite } from "./run-suite.ts";

export class Pruner {
  readonly #used = new Set<string>();

  readonly onRequest = ({ key, formerKey = key }: Request): void => void this.#used.add(key).add(formerKey);

  /** `suites` have been run. The project's others that share a cassette with them are played from it, to hear their keys. */
  async prune(suites: Suite[], listener: Listener): Promise<number> {
    const cassettes = [...new Set(suites.flatMap(({ cassette }) => cassette ?? []))];
    const folders = [".", ...cassettes.map(dirname), ...suites.map(({ path }) => dirname(path))];
    const roots = new Set(folders.map((folder) => projectRoot(resolve(folder))));
    for (const path of new Set([...roots].flatMap(suitesUnder))) {
      if (suites.some((suite) => resolve(suite.path) === path)) continue;
      const other = await loadSuite(path);
      if (cassettes.some((each) => resolve(each) === resolve(other.cassette ?? ""))) await this.#hear(other);
    }
    return sum(cassettes, (path) => {
      const dropped = new Cassette(path).prune(this.#used);
      listener.onNotice?.(`Dropped ${count(dropped, "unused answer")} from ${path}`);
      return dropped;
    });
  }

  async #hear(suite: Suite): Promise<void> {
    const unlessMissed = (error: unknown): undefined => {
      if (!(error instanceof CassetteMiss)) throw error;
    };
    const play = (replaying: Evaluator): Promise<object> => {
      const evaluator: Evaluator = (question) => replaying(question).catch(unlessMissed);
      return runSuite(suite, { evaluator, samples: 1, concurrency: 1, onRequest: this.onRequest });
    };
    await new Batch({ mode: "replay" }).with(play, suite);
  }
}
