// goal.config.yaml: what a project says of its own checks.

import { dirname, join, relative } from "node:path";
import { stringify } from "yaml";
import * as z from "zod/mini";
import { tryParseProof } from "../ledger/proof.ts";
import { patternOf } from "../ledger/results.ts";
import { loadDocument } from "../settings/document.ts";
import { described, text, word } from "../settings/fields.ts";
import { KINDS } from "../toolchains/toolchain.ts";
import { findProjectFile } from "./identity.ts";

const command = text.check(z.refine((source) => tryParseProof(source) !== undefined, "a command without pipes"));
const pattern = text.check(z.refine((source) => patternOf(source) !== undefined, "a regular expression"));

const checkSchema = z.strictObject({
  kind: word(KINDS),
  command,
  alternatives: described(z.array(command), "Other commands that show the same."),
  pass: described(pattern, "Output that means it passed, where a pipe hides the exit status."),
  fail: described(pattern, "Output that means it failed."),
});

const projectSchema = z.strictObject({
  $schema: z.optional(z.string()),
  version: described(z.literal(1), "The version of this format."),
  checks: described(z.array(checkSchema), "What must pass for work to be done."),
  ignore: described(z.array(text), "Globs of files whose change is no edit."),
  protect: described(z.array(text), "Globs of files that the work may not change."),
  tests: described(z.array(text), "Globs of more files that belong to the tests."),
  setup: described(text, "A command that runs in each new worktree or copy of the project."),
  report: described(text, "A glob of the JUnit XML files that the checks write."),
  strict: described(z.boolean(), "Count formatting, comments and documentation as edits."),
});

export type ProjectFile = z.output<typeof projectSchema>;
export type ProjectCheck = z.output<typeof checkSchema>;

export function loadProjectFile(path: string, content?: string): ProjectFile {
  return loadDocument(path, "project file", projectSchema, content).value;
}

/** What a project file in `folder` protects, as globs from the root. One with no slash inside it holds at any depth. */
export function protectedBy({ file, folder }: { file: ProjectFile; folder: string }): string[] {
  return (file.protect ?? []).map((glob) => (/\/./.test(glob) ? join("/", folder, glob) : glob));
}

/** The same, by the file that is on the disk. */
export function protectedFrom(root: string, cwd: string): string[] {
  const path = findProjectFile(cwd);
  return path ? protectedBy({ file: loadProjectFile(path), folder: relative(root, dirname(path)) }) : [];
}

export function projectFileText(checks: ProjectCheck[]): string {
  return [
    "# yaml-language-server: $schema=node_modules/goal.ts/fixtures/config.schema.json",
    stringify({ version: 1, checks }, { lineWidth: 0 }),
    "# Files whose change is no edit, besides documentation, logs and temporary files.",
    "ignore: []",
    "# Files that the work may not change.",
    "protect: []",
    "# More files that belong to the tests, and so are taken from the base when a pass is verified.",
    "tests: []",
    "# With true, formatting, comments and documentation are edits too.",
    "strict: false",
    "# A command that runs in each new worktree or copy, for what git does not hold.",
    "# setup: npm run generate\n",
  ].join("\n");
}

/** The source of fixtures/config.schema.json. */
export function projectJsonSchema(): object {
  return {
    ...z.toJSONSchema(projectSchema, { target: "draft-7", unrepresentable: "any" }),
    title: "goal.ts project file",
  };
}
