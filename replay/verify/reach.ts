// The scripts and tasks that a check leads to.

import { dirname, join } from "node:path/posix";
import { isSettings, isSource } from "../toolchains/files.ts";
import { mixedOf, tasksIn } from "./mixed.ts";

export interface Reach {
  scripts: Set<string>;
  isReached(task: string): boolean;
}

const WORD = /[\w@./:-]+/g;
const STARTED =
  /(?:^|[;&|(`]|\b(?:(?:ba|z|da)?sh|node|bun|tsx|python[\d.]*|ruby|perl|run)(?: +-\S+)* |(?:--require|--import|--config|-[rc])[ =])\s*["']?([\w./-]+)/gm;
const SOURCED = /(?:^|[;&|]|\s)(?:\.|source) +\S*?([\w.-][\w./-]*)["']?(?=[\s;]|$)/gm;
const SOUNDS_LIKE_A_CHECK =
  /check|test|spec|verif|valid|lint|assert|expect|help|harness|grade|setup|mock|(?:^|\/)ci\b/i;
const SCRIPT = /\.(?:(?:ba|z)?sh|[cm]?[jt]sx?|py|rb|pl|mk|json|ya?ml|toml|ini|cfg)$|(?:^|\/)[^./]+$/;

/** Follows `commands`, run in `folder`, and the runners' settings through the tasks and scripts that they name. */
export function reachOf(
  commands: string[],
  folder: string,
  paths: Set<string>,
  textsOf: (paths: string[]) => string[],
): Reach {
  const taskFiles = [...paths].filter((path) => "format" in (mixedOf(path) ?? {}));
  const tasks = new Set(
    textsOf(taskFiles).flatMap((text, index) => {
      const path = taskFiles[index] ?? "";
      return tasksIn(path, text).map((task) => ({ ...task, from: dirname(path) }));
    }),
  );
  const settings = [...paths].filter(isSettings);
  const pending = [
    ...["test", ...commands].map((text) => ({ text, from: folder, isScript: false })),
    ...textsOf(settings).map((text, index) => ({
      text,
      from: dirname(settings[index] ?? ""),
      isScript: true,
      isSettings: true,
    })),
  ];
  const words = new Set<string>();
  const scripts = new Set<string>();
  const isReached = (task: string): boolean => words.has(task) || words.has(task.replace(/^(?:pre|post)/, ""));
  for (const each of pending) {
    const { text, from, isScript } = each;
    const captured = (pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, word = ""]) => word);
    const named = text.replace(/<rootDir>\/|\$\(dirname [^)]*\)"?\//g, "").match(WORD) ?? [];
    if (!("isSettings" in each)) for (const word of named) words.add(word.replace(/:$/, ""));
    for (const task of tasks) {
      if (isReached(task.name) && tasks.delete(task)) pending.push({ ...task, isScript: false });
    }
    // What a script starts is as likely to be the program under test.
    const sure = new Set([...captured(SOURCED), ...(isScript ? [] : captured(STARTED))]);
    for (const word of named.filter((one) => sure.has(one) || SOUNDS_LIKE_A_CHECK.test(one))) {
      const places = [folder, from].flatMap((place) => ["", ".js", ".ts", ".py"].map((end) => join(place, word + end)));
      for (const path of places.filter((one) => paths.has(one) && SCRIPT.test(one) && !scripts.has(one))) {
        const isProduct = /(?:^|\/)(?:src|lib|bin)\//.test(path) && !/test|setup/i.test(path.replace(/.*\//, ""));
        if (isProduct || mixedOf(path)) continue;
        scripts.add(path);
        if (!isSource(path)) pending.push({ text: textsOf([path]).join(), from: dirname(path), isScript: true });
      }
    }
  }
  return { scripts, isReached };
}
