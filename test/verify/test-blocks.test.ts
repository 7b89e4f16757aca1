import { expect, test } from "vitest";
import { testBlocksOf } from "../../replay/toolchains/test-blocks.ts";

const titlesIn = (text) => testBlocksOf("cart.test.js", text).map(({ title }) => title);

test("an escaped quote does not end a title", () => {
  expect(titlesIn(String.raw`it("says \"hello\"", () => {});`)).toEqual(['says "hello"']);
});

test("a title that is put together from many escapes does not hide the next test", () => {
  const text = `it("${String.raw`\u00e9`.repeat(100)}" + name, () => {});\nit("adds", () => {});`;
  expect(titlesIn(text).at(-1)).toBe("adds");
});
