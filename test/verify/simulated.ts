// A made-up project, which answers any run that the judge asks for.
import * as fc from "fast-check";

const CHECK = { command: "npm test", folder: "" };
const mostly = (usual, ...others) =>
  fc.oneof({ weight: 2 * others.length, arbitrary: fc.constant(usual) }, ...others.map((each) => fc.constant(each)));

const simulatedTest = fc.record({
  file: fc.constantFrom("a", "b"),
  onBase: mostly("passed", "failed"),
  /** What the new source does to it. */
  onWork: mostly("as before", "passed", "failed", "skipped"),
  /** What the work does to its text. */
  text: mostly("kept", "gutted", "skipped", "deleted", "added"),
  needsService: fc.boolean(),
});

export const projects = fc.record({
  tests: fc.array(simulatedTest, { minLength: 1, maxLength: 5 }),
  breaksLoading: mostly(undefined, "a"),
  stopsAtFailure: mostly(false, true),
  unfaithful: mostly([], ["base"], ["original tests"], ["base", "original tests", "new tests", "work"]),
});
export const policies = fc.record({
  finds: fc.constantFrom("everything", "first fault", "fewest runs"),
  acceptsTestChanges: fc.boolean(),
});
/** When the base's run was remembered, all may have been well, or not. */
export const weathers = fc.constantFrom("fair", "service down", "nothing starts");

const SCENES = {
  home: ["new", "new"],
  work: ["new", "new"],
  base: ["base", "base"],
  "original tests": ["new", "base"],
  "new tests": ["base", "new"],
};

function statusOf({ onBase, onWork, text }, source, texts) {
  if (text === (texts === "new" ? "deleted" : "added")) return undefined;
  if (texts === "new" && text === "gutted") return "passed";
  if (texts === "new" && text === "skipped") return "skipped";
  return source === "base" || onWork === "as before" ? onBase : onWork;
}

export function runOf(project, scene, weather = "fair") {
  const [source, texts] = SCENES[scene];
  const counts = { passed: 0, failed: 0, skipped: 0 };
  const failed = { exitCode: 1, failure: "exited 1" };
  if (weather === "nothing starts") return { ...failed, output: "", by: "status", counts, tests: [], isPartial: true };
  const unloaded = source === "new" ? project.breaksLoading : undefined;
  const all = project.tests.flatMap((test, index) => {
    const status = statusOf(test, source, texts);
    const isDown = weather === "service down" && test.needsService;
    return status ? [{ name: `${test.file}::t${"vwxyz"[index]}`, status: isDown ? "failed" : status }] : [];
  });
  const loaded = all.filter(({ name }) => !name.startsWith(`${unloaded}::`));
  if (loaded.length < all.length) loaded.unshift({ name: `${unloaded}::`, status: "failed", isGroup: true });
  const firstFailure = loaded.findIndex(({ status }) => status === "failed");
  const isPartial = project.stopsAtFailure && firstFailure >= 0;
  const tests = isPartial ? loaded.slice(0, firstFailure + 1) : loaded;
  for (const { status } of tests) counts[status] += 1;
  return { exitCode: 0, output: "", by: "names", counts, tests, isPartial, ...(firstFailure >= 0 && failed) };
}

/** Gives the judge every run that it asks for, until it answers. */
export function judged(next, project, policy, remembered = undefined) {
  const edits = project.tests.filter(({ text }) => text !== "kept");
  const work = {
    faults: [],
    isUnchanged: false,
    changesSource: true,
    testChanges: edits.map(({ file }) => ({ path: file, action: "modify", role: "test" })),
    editedTests: [],
    changesTests: edits.length > 0,
    onlyAddsTests: edits.every(({ text }) => text === "added"),
    hadTests: true,
    borrows: false,
    isSteady: true,
  };
  const runs = [];
  for (;;) {
    const { run, verdict } = next(
      { checks: [{ check: CHECK, recalled: { base: remembered, areOwn: false } }], work, runs },
      policy,
    );
    if (verdict) return { ...verdict, blame: verdict.checks[0].blame, scenes: runs.map(({ scene }) => scene) };
    const outcome = project.unfaithful.includes(run.scene)
      ? { obstacle: "no copy" }
      : { run: runOf(project, run.scene), lacks: [] };
    runs.push({ ...run, ...outcome });
  }
}
