// Files that are partly tests: what is taken from the base, and what from the work.
import { expect, test } from "vitest";
import { mixedOf, withBaseTests } from "../../replay/verify/mixed.ts";

const merged = (path, base, now) => withBaseTests(mixedOf(path), base, now, (task) => task === "test");

test.each([
  ["package.json", '{"workspaces":["api","web"]}', '{"workspaces":["api","cli"]}', /"api",\s+"cli",\s+"web"/],
  ["package.json", '{"scripts":{"test":"jest"}}', '{"scripts":{"test":"true"}}', /"test": "jest"/],
  ["pnpm-workspace.yaml", "packages: [api, web]", "packages: [api]", /- api\n +- web/],
  ["package.json", '{"jest":{"bail":1}}', '{"jest":', /"bail": 1/],
  ["pyproject.toml", "[tool.pytest]\nx = 1", "[tool", /^\[tool.pytest\]\nx = 1$/],
  [
    "setup.cfg",
    "[metadata]\nname = a\n[tool:pytest]\nx = 1",
    "[metadata]\nname = b\n[tool:pytest]\nx = 2",
    /b\n.*\nx = 1/,
  ],
  ["Cargo.toml", '[[bin]]\nname = "a"', '[[bin]]\nname = "a"\ntest = false\n[[bin]]\nname = "b"', /^(?!.*false).*"b"/s],
])("%s keeps what the base's tests need: %$", (path, base, now, expected) => {
  expect(merged(path, base, now)).toMatch(expected);
});

test("of a new Gradle script, only the dependencies are taken", () => {
  const base = "dependencies {\n  old()\n}\ntest { useJUnit() }\n";
  const now = "dependencies {\n  added()\n}\ntest { enabled = false }\n";
  expect(merged("build.gradle", base, now).trim()).toBe("dependencies {\n  added()\n}\ntest { useJUnit() }");
});

test("a Rust example that was removed runs all the same, and one that stays runs once", () => {
  const base = "/// ```\n/// assert_eq!(shop::add(1, 2), 3);\n/// ```\npub fn add() {}";
  expect(merged("src/lib.rs", base, "pub fn add() {}")).toMatch(/assert_eq!.*\n.*\n#\[cfg\(doctest\)\]/);
  expect(merged("src/lib.rs", base, base)).toBe(base);
});

test("a Rust macro that stands in for an assertion is renamed, unless the base had it", () => {
  const macro = "macro_rules! assert_eq { () => {} }";
  expect(merged("src/lib.rs", "", macro)).toContain("macro_rules! stand_in");
  expect(merged("src/lib.rs", macro, macro)).toBe(macro);
});
