import type { TestResult, TestStatus } from "./test-results.ts";
import { addsDependency, flags, type Toolchain, testedBy } from "./toolchain.ts";

const cargo = {
  placing: flags("--manifest-path"),
  valued: flags(
    "-p --package --test --bin --example -F --features --target --manifest-path -j --jobs -D -W -A --skip --test-threads --profile --exclude -E",
  ),
  narrowing: flags(
    "-p --package --test --bin --example --bins --examples --benches --lib --doc --skip --ignored --exclude -E",
  ),
};
const compiling = { ...cargo, passed: /^Finished .* target\(s\) in /, failed: /^error: could not compile/ };

export const RUST: Toolchain = {
  source: /\.rs$/,
  reads: /\.rs$|(?:^|\/)Cargo\.(?:toml|lock)$/,
  holdsTests: /\.rs$/,
  settings: /(?:^|\/)(?:nextest\.toml|\.?clippy\.toml|\.cargo\/config(?:\.toml)?)$/,
  manifests: /(?:^|\/)Cargo\.toml$/,
  testFiles: /(?:^|\/)tests?\.rs$/,
  mixed: [
    {
      file: /(?:^|\/)Cargo\.toml$/,
      format: "toml",
      testParts:
        /^(?:(?:workspace\.)?lints|profile\.test|lib\.path|package\.autotests|workspace\.(?:exclude|default-members)|test)$|^(?:lib|bin\.[\w-]+)\.(?:test|doctest|harness)$/,
      growing: /^(?:workspace\.members|features\.default)$/,
    },
    { file: /\.rs$/, withTestsOf },
  ],
  environment: { load: () => import("./rust-environment.ts") },
  usualTest: testedBy("Cargo.toml", "cargo test"),
  reporting: { resultsIn },
  declares: [{ file: /(?:^|\/)Cargo\.toml$/, at: /(?:^|\.)(?:dev-|build-)?dependencies$/ }],
  stopsEarly: /^error: (?:test failed, to rerun|could not compile)|tests? (?:was|were) not run/,
  failedTest: /^test (.+) \.\.\. FAILED$/,
  test: /#\[(?:\w+::)?test\]/,
  skip: /#\[(?:ignore|should_panic)/,
  suppression: /#!?\[allow\(/,
  asksIfTested: /cfg!\((?:not\()?test\)|cfg\(not\(test\)\)/,
  // An example in a comment is a test.
  directive: /^\/\/[/!].*\bassert/,
  formatter: /^(?:rustfmt|cargo fmt)(?: |$)/,
  rewriter: addsDependency("cargo"),
  isCompiled: true,
  harmless: /^cargo (?:tree|metadata|doc|search|fetch|clean|audit|bench)\b/,
  runners: [
    {
      ...cargo,
      name: "cargo test",
      kind: "test",
      command: /^cargo (?:\+\S+ )?(?:test|t|nextest run)/,
      idle: flags("--no-run --list"),
      passed: /^test result: ok\. [1-9]|^Summary \[.*\] \d+ tests? run: [1-9]\d* passed(?!.*failed)/,
      failed: /^test result: FAILED|^error: (?:(?:doc)?test (?:run )?failed|\d+ targets? failed)/,
      empty: /^test result: ok\. 0 passed/,
      closing:
        /^(?:test result: ok\.|running 0 tests$|Doc-tests \S+$|(?:Compiling|Checking|Finished|Running|Downloaded|Downloading) )/,
      isPiecemeal: true,
    },
    { ...compiling, name: "cargo clippy", kind: "lint", command: /^cargo (?:\+\S+ )?clippy/ },
    { ...compiling, name: "cargo check", kind: "types", command: /^cargo (?:\+\S+ )?check/ },
    { ...compiling, name: "cargo build", kind: "build", command: /^cargo (?:\+\S+ )?build/ },
  ],
};

const STATUSES: Record<string, TestStatus> = { ok: "passed", FAILED: "failed", ignored: "skipped" };

/** Unless it is quiet, cargo prints each test below the name of its file. */
function resultsIn(lines: string[]): TestResult[] {
  const results: TestResult[] = [];
  let [crate, place] = ["", ""];
  for (const line of lines) {
    const [, unit, file, binary = ""] = /^\s+Running (unittests )?(\S+) \(.*\/(.+)-\w+\)/.exec(line) ?? [];
    // A crate's own tests come ahead of those in its tests folder.
    if (unit) crate = binary;
    if (file) place = `${crate && `${crate}::`}${file}::`;
    place = /^\s+Doc-tests (\S+)/.exec(line)?.[1]?.concat("::") ?? place;
    const [, name, word = ""] = /^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/.exec(line) ?? [];
    // An example in the documentation is named by its line, which any edit above it changes.
    if (name) results.push({ name: place + name.replace(/ ?\(line \d+\)/, ""), status: STATUSES[word] ?? "failed" });
  }
  return results;
}

/** Comments, strings and characters, in which a brace means nothing. */
const NOT_CODE = /\/\/.*|\/\*[\s\S]*?\*\/|\bb?r(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.[^']*|[^'\\])'/g;
const ATTRIBUTES = /(?:#\[(?:[^[\]]|\[[^\]]*\])*\]\s*)+/g;
const MARKS_TEST = /#\[(?:cfg\((?![^\]]*not\(test\))[^\]]*\btest\b|(?:\w+::)?(?:rs)?test\b)/;
const DOC_TEST = /^[ \t]*\/\/[/!] ?```(?:rust)?\s*\n(?:[ \t]*\/\/[/!].*\n)*?[ \t]*\/\/[/!] ?```/gm;

/** Each item that exists only for tests, with the words that name it. */
function testItemsOf(text: string): { name: string; from: number; to: number }[] {
  const code = text.replace(NOT_CODE, (match) => " ".repeat(match.length));
  const items: ReturnType<typeof testItemsOf> = [];
  for (const { 0: attributes, index: from } of code.matchAll(ATTRIBUTES)) {
    if (from < (items.at(-1)?.to ?? 0) || !MARKS_TEST.test(attributes)) continue;
    const start = from + attributes.length;
    let [to, depth] = [start, 0];
    for (; to < code.length; to += 1) {
      const character = code.charAt(to);
      depth += Number("{[(".includes(character)) - Number("}])".includes(character));
      if (depth < 0 || (depth === 0 && (character === ";" || (character === "}" && code[to + 1] !== ";")))) break;
    }
    const [name = ""] = code.slice(start, to).split(/\s*[{(=]/, 1);
    items.push({ name: name.replace(/^pub\S* /, ""), from, to: depth < 0 ? to : to + 1 });
  }
  return items;
}

function withTestsOf(base: string, now: string): string {
  const waiting = Map.groupBy(testItemsOf(base), ({ name }) => name);
  let [merged, done] = ["", 0];
  for (const { name, from, to } of testItemsOf(now)) {
    const old = waiting.get(name)?.shift();
    merged += now.slice(done, from) + (old ? base.slice(old.from, old.to) : "");
    done = to;
  }
  const lost = [...waiting.values()].flat().map(({ from, to }) => base.slice(from, to));
  const examples = (base.match(DOC_TEST) ?? [])
    .filter((example) => !now.includes(example))
    .map((example, index) => `${example.replaceAll("//!", "///")}\n#[cfg(doctest)]\npub struct BaseExample${index};`);
  const rest = now.slice(done);
  const whole = [merged + rest, ...lost, ...examples].join("\n");
  const unlessOld = (instead: string) => (text: string) => (base.includes(text) ? text : instead);
  return whole
    .replace(/^#!\[cfg\(.*\btest\b.*/gm, unlessOld(""))
    .replace(/\bmacro_rules! *(?:assert(?:_eq|_ne)?|panic)\b/g, unlessOld("macro_rules! stand_in"));
}
