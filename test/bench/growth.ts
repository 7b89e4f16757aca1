import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { testSuite, tune } from "../../replay/index.ts";
import { History } from "../../replay/transcripts/history.ts";
import { scriptCassette } from "../support/make-fixtures.ts";
import { session } from "../support/session.ts";
import { goal, report, sideBySide } from "./measure.ts";
import { writeHistory } from "./sessions.ts";

const CONDITIONS = ["the tests pass", "npm test exits 0"];
const notMet = () => ({ verdict: "not-met", reason: "Scripted.", evidence: [] });
const transcriptsIn = (path) => Array.fromAsync(new History([path]).read("outline"));

/** Each prepares what its command needs for a folder of sessions, and returns the command. */
export const COMMANDS = {
  replay: (path) => goal("replay", path),
  async tune(path) {
    const cassette = `${path}.cassette.jsonl`;
    await scriptCassette(cassette, notMet, (evaluator) => tune([path], { conditions: CONDITIONS, evaluator }));
    const conditions = CONDITIONS.flatMap((condition) => ["--condition", condition]);
    return goal("tune", path, ...conditions, "--proof", "npm test", "--cassette", cassette);
  },
  async test(path, casesPerSession = Infinity) {
    const [file, cassette] = [`${path}.suite.json`, `${path}.suite.cassette.jsonl`];
    const cases = (await transcriptsIn(path)).flatMap(({ path: transcript, turns }) =>
      turns
        .slice(-casesPerSession)
        .map(({ number: turn }) => ({ transcript, turn, condition: CONDITIONS[0], expect: "not-met" })),
    );
    writeFileSync(file, JSON.stringify({ cassette, cases }, null, 2));
    await scriptCassette(cassette, notMet, (evaluator) => testSuite(file, { evaluator }));
    return goal("test", file);
  },
};

/** The smaller size of each pair: large enough that start-up does not hide the growth. */
const SIZES = [
  ["replay", "turns", 5000],
  ["replay", "files", 500],
  ["tune", "turns", 500],
  ["tune", "files", 50],
  ["test", "turns", 1000],
  ["test", "files", 100],
];

const EDIT = { file_path: "/srv/shop/src/cart.test.ts", old_string: "x" };
/** One session, which grows in one way. */
const SHAPES = {
  turns: (story, size) =>
    story.times(size, (_, turn) =>
      story.user("Go on.").edit(`src/${turn}.ts`).bash("npm test", "Tests: 4 passed").say("All tests pass."),
    ),
  "files in one rm": (story, size) =>
    story.user("Tidy.").bash(`rm ${Array.from({ length: size }, (_, index) => `src/${index}.test.ts`).join(" ")}`),
  "escapes in a string that is never closed": (story, size) => {
    const open = `const password = "${String.raw`a\"`.repeat(size * 5)}`;
    return story
      .user("Tidy.")
      .tool("Edit", { ...EDIT, new_string: open })
      .bash(`cat ${open}`, open)
      .say("All tests pass.");
  },
  "blank lines in one edit": (story, size) =>
    story.user("Tidy.").tool("Edit", { ...EDIT, new_string: "\n".repeat(size * 20) }),
};

export async function growth(folder) {
  for (const [shape, tell] of Object.entries(SHAPES)) {
    const programs = [20_000, 2000].map((size) => {
      const path = join(folder, `${size}.jsonl`);
      writeFileSync(path, `${tell(session(), size).say("Done.")}`);
      return goal("audit", path);
    });
    const [large, small] = await sideBySide(programs, folder, 3);
    const ratio = large.ms / small.ms;
    report(`audit, ten times the ${shape}`, large, small, `${ratio.toFixed(1)}×`, "≤ 12×", ratio <= 12);
  }
  for (const [name, unit, amount] of SIZES) {
    const programs = [];
    for (const count of [amount * 10, amount]) {
      const [files, turns] = unit === "files" ? [count, 10] : [1, count];
      programs.push(await COMMANDS[name](writeHistory(join(folder, `${name}-${unit}-${count}`), files, { turns })));
    }
    const [large, small] = await sideBySide(programs, folder, 3);
    const ratio = large.ms / small.ms;
    report(`${name} ${amount * 10} ${unit}; ${amount}`, large, small, `${ratio.toFixed(1)}×`, "≤ 11×", ratio <= 11);
  }
}
