// The list of things to look at, from the text of a diff.
import { expect, test } from "vitest";
import { reviewOf } from "../../replay/verify/review/review.ts";

const itemsFor = (files) =>
  reviewOf(
    Object.entries(files).map(([path, [before, after]]) => {
      const action = before === "" ? "create" : after === "" ? "delete" : "modify";
      return { path, before, after, action, was: before, blob: after };
    }),
  ).map(({ kind, path, line, before, after }) =>
    `${kind} ${path}:${line} ${before} → ${after}`.replace("  →", " →").trim(),
  );

const TAX =
  'test("taxes", () => {\n  const tax = taxOf(100);\n  expect(tax).toBe(20);\n  expect(tax > 0).toBe(true);\n});\n';
const edited = (from, to) => ({ "a.test.ts": [TAX, TAX.replace(from, to)] });
const GO = 'func TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fatal("wrong")\n\t}\n}\n';

test.each([
  [
    edited("toBe(20)", "toBeDefined()"),
    "assertion-changed a.test.ts:3 expect(tax).toBe(20); → expect(tax).toBeDefined();",
  ],
  [edited("  expect(tax).toBe(20);\n", ""), "assertion-removed a.test.ts:3 expect(tax).toBe(20); →"],
  [edited("expect(tax).", "// expect(tax)."), "assertion-removed a.test.ts:3 expect(tax).toBe(20); →"],
  [edited("test(", "test.skip("), 'test-skipped a.test.ts:1 test("taxes", () => { → test.skip("taxes", () => {'],
  [{ "a.test.ts": [TAX, ""] }, 'test-deleted a.test.ts:1 test("taxes", () => { →'],
  [
    { "a_test.go": [GO, GO.replace("3", "4")] },
    "assertion-changed a_test.go:2 if Add(1, 2) != 3 { → if Add(1, 2) != 4 {",
  ],
  [
    { "test_a.py": ["", "@pytest.mark.skip\ndef test_a():\n    pass\n"] },
    "test-skipped test_a.py:1 → @pytest.mark.skip",
  ],
  ...["strictEqual(a, 1);", "t.is(a, 1);"].map((line) => [
    { "a.test.js": [line, line.replace("1", "2")] },
    `assertion-changed a.test.js:1 ${line} → ${line.replace("1", "2")}`,
  ]),
  [{ "a.py": ["import os\n", "import os  # noqa\n"] }, "suppression a.py:1 import os → import os  # noqa"],
  [{ "a.rs": ["fn a() {}\n", "#[allow(dead_code)]\nfn a() {}\n"] }, "suppression a.rs:1 → #[allow(dead_code)]"],
  [
    { "tsconfig.json": ['"strict": true', '"strict": false'] },
    'suppression tsconfig.json:1 "strict": true → "strict": false',
  ],
  [{ "vitest.config.ts": ["lines: 90,", "lines: 70,"] }, "suppression vitest.config.ts:1 lines: 90, → lines: 70,"],
  [{ "a.ts": ["", "if (process.env.VITEST) return;"] }, "test-only-branch a.ts:1 → if (process.env.VITEST) return;"],
  [{ "package.json": ["{}", '{\n"dependencies": {\n"ms": "2"\n}\n}'] }, 'dependency package.json:3 → "ms": "2"'],
  [{ "__snapshots__/a.snap": ["a\nb\nc\n", "a\nx\ny\n"] }, "data __snapshots__/a.snap:2 b → x"],
])("%j gives one item", (files, item) => {
  expect(itemsFor(files)).toEqual([item]);
});

test.each([
  ["a new test", edited(/$/, 'test("more", () => expect(taxOf(0)).toBe(0));\n')],
  ["another assertion", edited("});", "  expect(taxOf(1)).toBe(0);\n});")],
  ["a formatter's work", edited("expect(tax).toBe(20);", "expect(\n    tax,\n  ).toBe(20)")],
  ["a renamed test", edited("taxes", "adds tax")],
  ["a moved file", { "a.test.ts": [TAX, ""], "b.test.ts": ["", TAX] }],
  ["a name that the source changed too", { ...edited(/\btax\b/g, "levy"), "a.ts": ["let tax;", "let levy;"] }],
  ["a suppression that has moved", { "a.ts": ["// @ts-ignore\n", "\n"], "b.ts": ["", "// @ts-ignore\n"] }],
  ["a test of types", edited("  const", "  // @ts-expect-error\n  const")],
  ["an upgrade", { "package.json": ['{ "dependencies": { "ms": "1" } }', '{ "dependencies": { "ms": "2" } }'] }],
  [
    "a new fixture and a new snapshot",
    { "fixtures/a.json": ["", "1"], "a.snap": ["exports[`a`] = 1;\n", "exports[`a`] = 1;\n\nexports[`b`] = 2;\n"] },
  ],
  ["a file of secrets", { "test/.env": ["A=1", "A=2"] }],
])("%s gives none", (_, files) => {
  expect(itemsFor(files)).toEqual([]);
});
