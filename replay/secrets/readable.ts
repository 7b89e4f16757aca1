// The places where tools print random-looking text that is no secret, and that a reader needs.

import { type Span, spansOf } from "./span.ts";

const PATH = String.raw`[\w./\\-]{1,300}`;
const COMMIT = String.raw`[\da-f]{7,40}\b`;
const BEFORE_A_COMMIT = String.raw`\b(?:[Cc]ommit|(?:\w{1,20}_)?(?:sha|SHA)|rev|[Rr]evision|Merge|parent|index|HEAD is now at|git [a-z-]{3,12}(?: --?[\w-]+){0,3})`;

/** A test runs each example. */
export const READABLE_PLACES = [
  {
    name: "a temporary path",
    example: "/private/var/folders/zz/q7x_9kv4bw2j0000gn/T/.tmpXq9ZkV7w/out.json",
    pattern: String.raw`(?<![\w.:/-])(?:(?:/private)?/(?:var/folders|(?:var/)?tmp)|[\w:./\\-]{0,80}[/\\]Temp)[/\\]${PATH}`,
  },
  {
    name: "a path in a build or dependency folder",
    example: "Running unittests src/main.rs (target/debug/deps/shop-5f3a9c0d7e1b4a62)",
    pattern: String.raw`\b(?:target[/\\](?:[\w-]+[/\\])?(?:debug|release)|node_modules|worktrees)[/\\][\w./\\@+-]{1,300}`,
  },
  {
    name: "the name of a Go or Java test",
    example: "--- FAIL: TestTLSv13JWKSx5cPKCS8/RSA2048xSHA256qz (0.00s)",
    pattern: String.raw`\b(?:[Tt]est|Benchmark|Fuzz|Example)[A-Z][\w/#-]{1,200}`,
  },
  {
    name: "the name of a Python or Rust test",
    example: "tests/test_ids.py::test_pbkdf2_x25519_sha3_v2xq PASSED",
    pattern: String.raw`(?<=\w)::\w{1,200}|(?<=^test |^_+ )[\w.:]{1,200}`,
  },
  {
    name: "an address in memory",
    example: "<Signer object at 0x7f3a9c0d7e1b>",
    pattern: String.raw`\b0x[\da-fA-F]{1,16}\b`,
  },
  {
    name: "the hash of a commit",
    example: "commit 5f3a9c0d7e1b4a625f3a9c0d7e1b4a625f3a9c0d",
    pattern: String.raw`(?:${BEFORE_A_COMMIT})\W{1,4}${COMMIT}(?:\.{2,3}${COMMIT})?`,
  },
  {
    name: "a commit in a line of git's log, or beside its ref",
    example: "5f3a9c0d7e1b4a625f3a9c0d7e1b4a625f3a9c0d refs/heads/main",
    pattern: String.raw`^[\da-f]{40}(?=[ \t]+(?:refs/|HEAD|\(|[A-Za-z][\w()!:-]* \w))`,
  },
  {
    name: "a commit in an address, or the one that an action is pinned to",
    example: "uses: actions/checkout@5f3a9c0d7e1b4a625f3a9c0d7e1b4a625f3a9c0d",
    pattern: String.raw`(?<![\w./-])[\w./-]{1,200}(?:/(?:commits?|blob|tree|compare)/|\.git[#@]|/[\w.-]{1,80}@)${COMMIT}[\w./-]{0,200}`,
  },
  {
    name: "the hash of a cached task",
    example: "cache miss, executing 5f3a9c0d7e1b4a62",
    pattern: String.raw`\bcache (?:miss|hit|bypass), [a-z ]{1,30}[\da-f]{16}\b`,
  },
];

const READABLE = new RegExp(READABLE_PLACES.map(({ pattern }) => pattern).join("|"), "dgm");

/** The `spans` of `text` that do not lie within such a place. */
export function outsideReadablePlaces(text: string, spans: Span[]): Span[] {
  if (spans.length === 0) return spans;
  const isReadable = new Uint8Array(text.length);
  for (const [from, to] of spansOf(text, READABLE)) isReadable.fill(1, from, to);
  return spans.filter(([from, to]) => isReadable.subarray(from, to).includes(0));
}
