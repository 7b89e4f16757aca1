import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { GENERATED, makeFixtures } from "../support/make-fixtures.ts";
import { fixture, ROOT, sandbox } from "../support/sandbox.ts";

/** Top first. The package's two entry points stand above all the rooms. */
const LAYERS = [
  "index.ts",
  "vitest.ts",
  "packaging",
  "cli",
  "report",
  "jobs",
  "history",
  "audit",
  "cases",
  "redaction",
  "live",
  "evaluator",
  "verify",
  "project",
  "playback",
  "ledger",
  "toolchains",
  "transcripts",
  "settings",
  "secrets",
  "files",
  "wording",
  "..",
];
const read = (path) => readFileSync(join(ROOT, path), "utf8");

const files = readdirSync(join(ROOT, "replay"), { recursive: true }).filter((path) => path.endsWith(".ts"));
const importsOf = (file) =>
  [...read(`replay/${file}`).matchAll(/(?:from |import\()"(\.\.?\/.+?\.ts)"/g)].map(([, path]) =>
    join(dirname(file), path),
  );
const imports = files.flatMap((file) => importsOf(file).map((target) => [file, target]));

test("imports point one way", () => {
  const layerOf = (path) => LAYERS.indexOf(path.split("/")[0]);
  expect(imports).toContainEqual(["cli/run.ts", "live/run/run.ts"]);
  expect(files.filter((file) => layerOf(file) < 0)).toEqual([]);
  expect(imports.filter(([from, to]) => layerOf(to) < layerOf(from) && from !== "packaging/library.ts")).toEqual([]);
});

test("no import leads back to where it began, and no job imports another", () => {
  const done = new Set(["../goal.ts"]);
  const visit = (file, trail) => {
    expect(trail, file).not.toContain(file);
    if (!done.has(file)) for (const next of importsOf(file)) visit(next, [...trail, file]);
    done.add(file);
  };
  for (const file of files) visit(file, []);
  const jobOf = (path) => /^jobs\/(\w+)/.exec(path)?.[1];
  expect(imports.filter(([from, to]) => jobOf(from) && jobOf(to) && jobOf(from) !== jobOf(to))).toEqual([]);
});

test("a new language and a new client each take one file, and a line in a table", async () => {
  const box = sandbox();
  for (const name of ["goal.ts", "replay"]) cpSync(join(ROOT, name), box.path(name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), box.path("node_modules"));
  const plugIn = (room, table, source) => {
    box.write(`replay/${room}/new.ts`, `export const NEW = ${source};`);
    const listed = box.read(`replay/${room}/table.ts`).replace(new RegExp(`(?<=const ${table}: .* = \\[)`), "NEW,");
    box.write(`replay/${room}/table.ts`, `import { NEW } from "./new.ts";\n${listed}`);
  };
  plugIn(
    "toolchains",
    "TOOLCHAINS",
    `{ source: /\\.pot$/, skip: /@shelved/, runners: [{ name: "kiln", kind: "test", command: /^kiln fire/, passed: /^all fired$/ }] }`,
  );
  plugIn(
    "transcripts/clients",
    "CLIENTS",
    `{ name: "Wheel", sessionsOf: async () => ["wheel.jsonl"],
      readerFor: ({ wheel }) => wheel && { read() {}, finish: () => ({ format: "wheel", entries: wheel, lacks: [] }) } }`,
  );
  const edits = [{ path: "tests/vase.pot", action: "modify", text: { before: "", after: "@shelved" } }];
  const wheel = [
    { type: "call", id: "1", name: "throw", input: "", edits },
    { type: "result", id: "1", output: "", status: "ok" },
    { type: "ran", command: "kiln fire | tail", output: "all fired", exitCode: 0 },
    { type: "say", text: "All tests pass.", final: true },
  ];
  box.write("wheel.jsonl", JSON.stringify({ wheel }));
  expect((await box.exec(["bun", "goal.ts", "audit", "--json"])).json().sessions).toMatchObject([
    { format: "wheel", claims: [{ standing: "backed" }], weakenings: [{ kind: "test-skipped" }] },
  ]);
});

test("the loop has no import and no clock", () => {
  expect(read("goal.ts")).not.toMatch(/^import |\bDate\b|setTimeout|process\.\w/m);
});

test("the generated fixtures are current", async () => {
  const box = sandbox();
  await makeFixtures(box.cwd);
  for (const name of GENERATED) expect(readFileSync(fixture(name), "utf8"), name).toBe(box.read(name));
});

test("an exported name means one thing", () => {
  // The modules of one plug-in interface, such as the providers, export the same names on purpose.
  const SHARED_BY_DESIGN = ["provider", "transportOf", "bodyOf", "answerTo", "isolate", "borrows", "cassetteHandlers"];
  const names = [...files.filter((file) => file !== "index.ts"), "../goal.ts"].flatMap((file) => [
    ...new Set(
      read(`replay/${file}`).match(/(?<=^export (?:async )?(?:function\*?|class|const|interface|type) )\w+/gm),
    ),
  ]);
  expect(names).toContain("step");
  const repeated = names.filter((name, index) => names.indexOf(name) < index);
  expect(repeated.filter((name) => !SHARED_BY_DESIGN.includes(name))).toEqual([]);
});

test("the architecture page lists the folders, in the order of their imports", () => {
  const rooms = read("docs/architecture.md").match(/(?<=^\| `)\w+(?=\/` \|)/gm);
  expect(rooms).toEqual(LAYERS.filter((layer) => !layer.includes(".")));
});
