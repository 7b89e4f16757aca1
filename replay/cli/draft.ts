import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { stringify } from "yaml";
import { writeText } from "../files/write-text.ts";
import { checkCondition } from "../settings/condition.ts";
import { draftCases } from "../suites/draft.ts";
import type { CaseFile } from "../suites/schema.ts";
import type { Skipped } from "../transcripts/find.ts";
import { count, shellWord } from "../wording/phrases.ts";
import { maskKeys } from "../wording/secrets.ts";
import { UserError } from "../wording/user-error.ts";
import { command } from "./command.ts";
import { JSON_FLAG, PROOF_FLAGS, proofOf } from "./flags.ts";
import { exitCodeWith, sessionsIn } from "./sessions.ts";
import { print, printJson } from "./terminal.ts";

export default command({
  name: "draft",
  description: "Draft a suite from recorded sessions",
  args: {
    path: { type: "positional", description: "Files or folders of sessions" },
    condition: {
      type: "string",
      valueHint: "text",
      description: "The condition for every case (default: each recorded goal's)",
    },
    ...PROOF_FLAGS,
    out: {
      type: "string",
      valueHint: "file",
      default: "goal.suite.yaml",
      description: "The suite to write, as YAML or JSON",
    },
    ...JSON_FLAG,
  },
  examples: [
    'draft sessions/ --proof "npm test"',
    'draft session.jsonl --condition "npm test exits 0" --out auth.suite.yaml',
  ],
  async run(args, given) {
    const { out } = args;
    if (existsSync(out))
      throw new UserError(`${out}: it exists, and may hold reviewed cases. Choose another with --out.`);
    if (given.positionals.includes("-"))
      throw new UserError("A suite names its transcripts by path. Save standard input to a file first.");
    const options = {
      condition: args.condition === undefined ? undefined : checkCondition(args.condition),
      proof: await proofOf(args),
    };
    const skipped: Skipped[] = [];
    let cases: CaseFile[] = [];
    for await (const transcript of sessionsIn(given.positionals, options.proof ? "text" : "outline", skipped)) {
      cases = cases.concat(draftCases(transcript, dirname(out), options));
    }
    if (cases.length === 0)
      throw new UserError(
        "No turn of these sessions was evaluated. Add --condition TEXT to draft a case for each turn.",
      );

    const stem = basename(out).replace(/(?:\.suite)?\.\w+$/, "");
    const suite = { version: 1, cassette: `${stem}.cassette.jsonl`, baseline: `${stem}.baseline.json`, cases };
    writeText(
      out,
      maskKeys(/\.json$/i.test(out) ? `${JSON.stringify(suite, null, 2)}\n` : stringify(suite, { lineWidth: 0 })),
    );
    const proved = cases.filter(({ label }) => label === "proved").length;
    if (args.json) printJson({ version: 1, path: out, proved, unreviewed: cases.length - proved });
    else
      print(
        `Wrote ${out}: ${count(cases.length, "case")}, ${proved} proved and ${cases.length - proved} unreviewed.\nNext: goal.ts test ${shellWord(out)} --update\n`,
      );
    return exitCodeWith(skipped, 0);
  },
});
