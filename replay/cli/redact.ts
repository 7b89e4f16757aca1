import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { parse } from "node:path";
import { writeText } from "../files/write-text.ts";
import { plain } from "../report/plain.ts";
import { redact } from "../sessions/redact.ts";
import { readTranscript } from "../transcripts/read.ts";
import { count } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";
import { command } from "./command.ts";
import { JSON_FLAG } from "./flags.ts";
import { log, print, printJson } from "./terminal.ts";

const CANNOT_KNOW =
  "It cannot know names, private code, host names, or secrets of an unfamiliar shape. Read the file before you share it.";

export default command({
  name: "redact",
  description: "Turn a private session into a small fixture",
  args: {
    file: { type: "positional", required: true, description: "A transcript, or -" },
    out: {
      type: "string",
      valueHint: "file",
      description: "Where to write, or - (default: NAME.redacted.jsonl in this folder)",
    },
    ...JSON_FLAG,
  },
  examples: ["redact session.jsonl --out fixtures/flaky-auth.jsonl"],
  async run(args, given) {
    if (given.positionals.length > 1) throw new UserError("redact takes one file. Name the output with --out.");
    const out = args.out ?? `${args.file === "-" ? "session" : parse(args.file).name}.redacted.jsonl`;
    if (out === "-" && args.json)
      throw new UserError("--json and --out - both want standard output. Name a file with --out.");
    if (out !== "-" && existsSync(out))
      throw new UserError(`${out}: it exists. Delete it, or choose another with --out.`);
    const transcript = await readTranscript(args.file);
    for (const warning of transcript.warnings) log.warn(`${args.file}: ${warning}`);
    const { text, removed } = redact(transcript);

    const bytes = Buffer.byteLength(text);
    const masked = `${count(removed.keys, "key")}, ${count(removed.homePaths, "home path")} and ${removed.emails} e-mail address${removed.emails === 1 ? "" : "es"}`;
    const summary = [
      `Masked ${masked}.`,
      `Removed all bookkeeping records, thinking and images, and ${count(removed.characters, "character")} of file contents and long text.`,
      CANNOT_KNOW,
    ];
    if (out === "-") {
      print(text);
      for (const line of summary) log.info(line);
      return 0;
    }
    writeText(out, text);
    if (args.json) printJson({ version: 1, path: out, bytes, removed, caution: CANNOT_KNOW });
    else
      print(
        plain(
          `Wrote ${out}: ${count(transcript.turns.length, "turn")} in ${Math.ceil(bytes / 1000)} kB.\n${summary.join("\n")}\n`,
        ),
      );
    return 0;
  },
});
