// What `draft` and `redact` say of the files that they wrote.

import type { RedactReport } from "../jobs/redact.ts";
import type { DraftReport } from "../jobs/suites/draft.ts";
import { count, shellWord } from "../wording/phrases.ts";
import { plain } from "./plain.ts";
import { page } from "./screen.ts";

export function renderDraft({
  path,
  kept,
  measured,
  proved,
  derived,
  unreviewed,
  reviewed,
  mistakes,
  redaction,
}: DraftReport): string {
  const total = measured + proved + derived + unreviewed + reviewed;
  if (total === 0) return plain(page([`${path} has all of these among its ${count(kept, "case")}.`]));
  const labels = Object.entries({ measured, proved, derived, unreviewed, reviewed }).filter(([, cases]) => cases > 0);
  const what = `${count(total, "case")}, ${labels.map(([label, cases]) => `${cases} ${label}`).join(", ")}`;
  const lines = [kept > 0 ? `Added to the ${kept} of ${path}: ${what}.` : `Wrote ${path}: ${what}.`];
  if (mistakes === undefined) {
    return plain(
      page([
        ...lines,
        ...(redaction ? redactionSummary(redaction) : []),
        `Next: goal.ts test ${shellWord(path)} --update`,
      ]),
    );
  }
  const [masked = "", , caution = ""] = redaction ? redactionSummary(redaction) : [];
  const next = `Next: mend the hook until goal.ts test ${shellWord(path)} passes, or accept its mistakes with --update`;
  return plain(
    page([...lines, `The hook is wrong on ${mistakes} of them.`, `${masked} Long text is shortened.`, caution, next]),
  );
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
