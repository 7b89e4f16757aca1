import type { TestResult, TestStatus } from "./test-results.ts";
import { flags, type Toolchain, testedBy } from "./toolchain.ts";

const go = {
  wholeArguments: "./...",
  placing: flags("-C"),
  everything: /^(?:\.\/\.\.\.|all|\$\(go list \.\/\.\.\.\))$/,
  valued: flags(
    "--?(?:run|skip|tags|timeout|count|o|p|parallel|bench|benchtime|coverprofile|coverpkg|covermode|ldflags|gcflags|cpu|list|fuzz|fuzztime|mod|C|c|config|format|build-tags|new-from-rev)",
  ),
};
/** A compiler's or an analyser's complaint. */
const COMPLAINT = /^(?:vet: )?\S+\.go:\d+:\d+: /;

export const GO: Toolchain = {
  source: /\.go$/,
  reads: /\.go$|(?:^|\/)go\.(?:mod|sum)$/,
  settings: /(?:^|\/)\.golangci\.\w+$/,
  usualTest: testedBy("go.mod", "go test ./..."),
  reporting: {
    // The variable overrides what `go env -w` has set, so that is asked for.
    // Plain -v would also make `go run` print, in a test that calls it.
    variables: ({ ask }) => ({ GOFLAGS: `${ask(["go", "env", "GOFLAGS"])} -test.v`.trim() }),
    quiet,
    resultsIn,
  },
  declares: [{ file: /(?:^|\/)go\.mod$/, line: /^(?:require |\t)(\S+) (v\S+)$/gm }],
  stopsEarly: /-failfast|^panic: /,
  failedTest: /^--- FAIL: (\S+)/,
  leftovers: /(?<!\.env)\.test$/,
  directive: /^\/\/(?:go:| ?\+build| ?Output:)|#include|#cgo/,
  test: /\bfunc Test\w*\(|\bt\.Run\(/,
  assertion: /\brequire\.[A-Z]\w*\(|\bt\.(?:Error|Fatal|Fail)\w*\(/,
  skip: /\bt\.Skip\w*\(|go:build ignore/,
  suppression: /\/\/ ?(?:nolint|lint:ignore|#nosec)/,
  asksIfTested: /testing\.Testing\(\)|flag\.Lookup\("test\./,
  taskRunners: { mage: [] },
  formatter: /^(?:go(?:fmt|imports|fumpt)|golines|(?:go|golangci-lint) fmt|go mod tidy)(?: |$)/,
  formatCheck: /^go(?:fmt|imports|fumpt)(?!.* -w\b)/,
  rewriter: /^go (?:get|generate|mod edit)/,
  isCompiled: true,
  harmless:
    /^go (?:list|env|doc|install|clean|tool (?:cover|pprof|nm)|mod (?:download|verify|why|graph))\b|^(?:fieldalignment|modernize|deadcode|govulncheck|dupl|benchstat|gopls (?:check|references))\b/,
  runners: [
    {
      ...go,
      name: "go test",
      kind: "test",
      command: /^(?:go test|gotestsum)/,
      recursion: "/...",
      narrowing: flags("--?(?:run|skip|short|update)"),
      idle: flags("-list -c"),
      passed: /^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run)|^DONE [1-9]\d* tests(?:, \d+ skipped)? in/,
      failed: /^(?:FAIL(?:\t|$|\s+\S+ (?:\[\w+ failed|[\d.]+s))|--- FAIL: |DONE \d+ tests.* (?:failures?|errors?))/,
      empty: /\[no tests to run\]$|\[no test files\]$/,
      eachTest: /^--- (?:PASS|FAIL|SKIP)/,
      closing: /^\?\s+\S+\s+\[no test files\]$|no tests to run\]?$|^PASS$|^\S+\s+coverage: [\d.]+%|^go: downloading /,
      isPiecemeal: true,
      verdictWords: { failed: "FAIL", passed: "ok" },
    },
    {
      ...go,
      name: "go vet",
      kind: "lint",
      command: /^(?:go vet|staticcheck)/,
      recursion: "/...",
      failed: COMPLAINT,
      isSilent: true,
    },
    {
      ...go,
      name: "go build",
      kind: "build",
      command: /^go build/,
      idle: flags("-n"),
      recursion: "/...",
      failed: COMPLAINT,
      isSilent: true,
    },
    {
      ...go,
      name: "golangci-lint",
      kind: "lint",
      command: /^golangci-lint run/,
      narrowing: flags("--enable-only --disable-all"),
      passed: /^0 issues\.$/,
      failed: /^[1-9]\d* issues?:$/,
      closing: /^level=warning /,
      isSilent: true,
    },
  ],
};

const STATUSES: Record<string, TestStatus> = { PASS: "passed", FAIL: "failed", SKIP: "skipped" };

/** A package's line follows those of its tests. */
function resultsIn(lines: string[]): TestResult[] {
  const results: TestResult[] = [];
  const waiting: TestResult[] = [];
  for (const line of lines) {
    const [, word = "", test] = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/.exec(line) ?? [];
    if (test) waiting.push({ name: test, status: STATUSES[word] ?? "failed" });
    const [, verdict, name] = /^(ok|FAIL)\s*\t(\S+)/.exec(line) ?? [];
    if (!name) continue;
    if (verdict === "FAIL") results.push({ name: `${name}::`, status: "failed", isGroup: true });
    for (const each of waiting.splice(0)) results.push({ ...each, name: `${name}::${each.name}` });
  }
  return results;
}

/** Of a package that passes, Go prints nothing that its tests log. A failure that its TestMain has swallowed stays. */
function quiet(lines: string[]): string[] {
  const kept: string[] = [];
  let start: number | undefined;
  for (const line of lines) {
    if (line.startsWith("=== RUN ")) start ??= kept.length;
    const [, verdict] = /^(ok|FAIL)\s*\t/.exec(line) ?? [];
    if (verdict === "ok" && start !== undefined)
      kept.push(...kept.splice(start).filter((each) => each.startsWith("--- FAIL: ")));
    if (verdict) start = undefined;
    if (!/^=== (?:RUN|PAUSE|CONT|NAME) |^\s*--- PASS: |^PASS$/.test(line)) kept.push(line);
  }
  return kept;
}
