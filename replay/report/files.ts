// What `draft` and `redact` say of the files that they wrote.

import type { RedactReport } from "../sessions/redact.ts";
import type { DraftReport } from "../suites/draft.ts";
import { count, shellWord } from "../wording/phrases.ts";
import { plain } from "./plain.ts";
import { page } from "./screen.ts";

export function renderDraft({ path, proved, unreviewed }: DraftReport): string {
  const cases = `${count(proved + unreviewed, "case")}, ${proved} proved and ${unreviewed} unreviewed`;
  return plain(page([`Wrote ${path}: ${cases}.`, `Next: goal.ts test ${shellWord(path)} --update`]));
}

export function renderRedaction(report: RedactReport): string {
  return plain(page([`Wrote ${report.path}: ${Math.ceil(report.bytes / 1000)} kB.`, ...redactionSummary(report)]));
}

export function redactionSummary({ removed, caution }: RedactReport): string[] {
  const emails = `${removed.emails} e-mail address${removed.emails === 1 ? "" : "es"}`;
  return [
    `Masked ${count(removed.keys, "key")}, ${count(removed.homePaths, "home path")} and ${emails}.`,
    `Removed all bookkeeping records, thinking and images, and ${count(removed.characters, "character")} of file contents and long text.`,
    caution,
  ];
}
