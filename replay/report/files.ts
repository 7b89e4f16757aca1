// What `draft` and `redact` say of the files that they wrote.

import type { RedactReport } from "../jobs/redact.ts";
import type { DraftReport } from "../jobs/suites/draft.ts";
import { count, shellWord } from "../wording/phrases.ts";
import { plain } from "./plain.ts";
import { page } from "./screen.ts";

export function renderDraft({ path, kept, measured, proved, derived, unreviewed, redaction }: DraftReport): string {
  const total = measured + proved + derived + unreviewed;
  if (total === 0) return plain(page([`${path} has all of these among its ${count(kept, "case")}.`]));
  const labels = Object.entries({ measured, proved, derived, unreviewed }).filter(([, cases]) => cases > 0);
  const what = `${count(total, "case")}, ${labels.map(([label, cases]) => `${cases} ${label}`).join(", ")}`;
  const lines = [kept > 0 ? `Added to the ${kept} of ${path}: ${what}.` : `Wrote ${path}: ${what}.`];
  if (redaction) lines.push(...redactionSummary(redaction));
  return plain(page([...lines, `Next: goal.ts test ${shellWord(path)} --update`]));
}

export function renderRedaction(report: RedactReport): string {
  const size = `${report.files > 1 ? `${report.files} sessions, ` : ""}${Math.ceil(report.bytes / 1000)} kB`;
  return plain(page([`Wrote ${report.path}: ${size}.`, ...redactionSummary(report)]));
}

export function redactionSummary({ removed, caution }: Pick<RedactReport, "removed" | "caution">): string[] {
  const emails = `${removed.emails} e-mail address${removed.emails === 1 ? "" : "es"}`;
  const own = removed.own > 0 ? `, and ${removed.own} of your own` : "";
  return [
    `Masked ${count(removed.keys, "key")}, ${count(removed.homePaths, "home path")} and ${emails}${own}.`,
    `Removed bookkeeping records, thinking, images and ${count(removed.characters, "character")} of text. Code that an evaluator would see stays, unless redact is given --drop-code.`,
    caution,
  ];
}
