// What a file is to a check, by its name, and whether an edit of it touches more than comments.

const SOURCE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|astro|pyi?|go|rs|java|kts?|scala|rb|php|[cf]s|swift|dart|exs?|[ch](?:pp|xx)?|cc|zig|lua)$/;
const TEST =
  /(?:^|\/)(?:tests?|__tests__|specs?|e2e|testdata|__snapshots__)\/|[._-](?:test|spec)s?\.\w+$|(?:^|\/)(?:test_[^/]*|conftest)\.py$|Tests?\.(?:java|kt|cs|php|swift)$|\.snap$/;
const FIXTURE = /(?:^|\/)(?:testdata|fixtures?|__fixtures__|__snapshots__|golden)\//;
const PROSE =
  /\.(?:mdx?|rst|adoc|png|jpe?g|gif|svg|pdf)$|(?:^|\/)(?:(?:README|LICEN[CS]E|NOTICE|CHANGELOG|CHANGES|AUTHORS|NOTES|TODO)(?:\.txt)?|CODEOWNERS|\.gitignore|\.gitattributes|\.editorconfig)$|\.env\.(?:example|sample)$|^docs?(?:\/|$)|(?:^|\/)\.(?:github|claude|vscode|idea)\/|^\.(?!cargo|mvn|config|yarn|bundle|mise|ci)[\w-]+\//i;
const BUILD_INPUT = /(?:^|\/)(?:requirements|constraints|CMakeLists)[^/]*\.txt$/;
const LEFTOVER =
  /\.(?:log|out|tmp|bak|orig|rej|diff|patch|pid|prof|cov|pyc|exe|test|tgz|tsbuildinfo|lcov)$|(?:^|\/)(?:\.git|node_modules|__pycache__|\.pytest_cache|\.mypy_cache|\.cache|\.venv|\.next|\.turbo|\.DS_Store|\.coverage|htmlcov)(?:\/|$)|^(?:dist|build|target|out|coverage|\.?te?mp|scratch)(?:\/|$)|(?:^|\/)(?:dist|coverage)$|\/\.claude\/(?:plans|projects)\//;

export function isSource(path: string): boolean {
  return SOURCE.test(path);
}

export function isTestFile(path: string): boolean {
  return TEST.test(path);
}

/** Documentation, pictures, and the hidden folders of editors, agents and other tools. A .txt file may be data. */
export function isProse(path: string): boolean {
  return PROSE.test(path) && !BUILD_INPUT.test(path) && !FIXTURE.test(path) && !isSource(path);
}

/** What running things leaves behind. */
export function isLeftover(path: string): boolean {
  return LEFTOVER.test(path) && !FIXTURE.test(path);
}

const STRING = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
/** A comment that a compiler or a checker obeys is code. */
const DIRECTIVE =
  /^(?:\/\/go:|\/\/ ?\+build|\/\/\/ ?<|#!)|@ts-|type: ?ignore|(?:istanbul|c8|v8) ignore|pragma|^\/\/ ?Output:/;
const SLASHES = new RegExp(
  String.raw`(${STRING}|\x60[^\x60]*\x60|\\.|:\/\/)|\/\/.*|\/\*[\s\S]*?\*\/|^[ \t]*\*(?: .*|\/)?$`,
  "gm",
);
const HASHES = new RegExp(
  String.raw`(?<=(?:^|:\n)[ \t]*)"""[\s\S]*?"""(?=[ \t]*$)|("""[\s\S]*?"""|${STRING})|(?<=^|\s)#.*`,
  "gm",
);

export function differsOnlyInComments(path: string, before: string, after: string): boolean {
  const usesHashes = /\.(?:pyi?|rb|exs?|sh|ya?ml|toml)$/.test(path);
  if (!usesHashes && !isSource(path)) return false;
  const codeOf = (text: string): string =>
    text
      .replace(usesHashes ? HASHES : SLASHES, (match, string) => (string || DIRECTIVE.test(match) ? match : ""))
      .split("\n")
      // Where comments begin with "#", indentation may be syntax.
      .map((line) => (usesHashes ? line.trimEnd() : line.trim()))
      .filter(Boolean)
      .join("\n");
  return codeOf(before) === codeOf(after);
}
