// When a usage limit ends, from the words of the agent that met it.

import { sum } from "../wording/lists.ts";

const MINUTE_MS = 60_000;
const UNITS_MS: Record<string, number> = { ms: 1, s: 1000, m: MINUTE_MS, h: 3_600_000, d: 86_400_000 };
/** The longest limit that is worth sleeping through is a week's. */
const LONGEST_WAIT_MINUTES = 8 * 24 * 60;

const RETRY = "(?:resets?|try again|retry|regain access)";
/** "limit reached|1767225600". */
const AS_EPOCH = /limit reached\|(\d{10})\b/;
/** "Try again in ~134 min", "will reset after 2h5m10s", and `"retryDelay":"39s"`. */
const AS_SPAN = new RegExp(
  String.raw`(?:${RETRY} (?:in|after) (?:~ ?|about )?|retryDelay\W{1,6})((?:[\d.]+ ?[dhms][a-z]*,? ?(?:and )?)+)`,
  "i",
);
/** "You will regain access on 2027-02-01 at 00:00 UTC". */
const AS_DATE = new RegExp(String.raw`${RETRY} (?:on|at) (\d{4}-\d\d-\d\d)(?:(?: at |[T ])(\d\d:\d\d))?`, "i");

const DAY = String.raw`[a-z]{3,9} (?<day>\d\d?)(?:st|nd|rd|th)?,?(?: \d{4},?)?(?: at)? `;
const TIME = String.raw`(?<hour>\d\d?)(?::(?<minute>\d\d))?\s?(?<half>[ap])m`;
const ZONE = String.raw`\((?<zone>[\w/+-]+)\)|(?<shortZone>(?:GMT|UTC)(?:[+-]\d\d?(?::\d\d)?)?|[ECMP][SD]T)\b`;
/** "resets 3pm (UTC)", "resets Jan 2, 2027, 1:33am (Europe/Berlin)", "resets at 3:15 PM GMT+1". */
const ON_THE_CLOCK = new RegExp(`${RETRY}(?: at| on)? (?:${DAY})?${TIME}(?: (?:${ZONE}))?`, "i");
/** Hours from UTC. Other zones are written as GMT+1. */
const AMERICAN_ZONES: Record<string, number> = {
  EDT: -4,
  EST: -5,
  CDT: -5,
  CST: -6,
  MDT: -6,
  MST: -7,
  PDT: -7,
  PST: -8,
};

/** True even where the time cannot be worked out, as in a zone that is not known here. */
export function saysWhenToRetry(words: string): boolean {
  return [AS_EPOCH, AS_SPAN, AS_DATE, ON_THE_CLOCK].some((form) => form.test(words));
}

export function resetIn(words: string, now: number): number | undefined {
  const epoch = AS_EPOCH.exec(words)?.[1];
  if (epoch) return Number(epoch) * 1000;

  const parts = [...(AS_SPAN.exec(words)?.[1] ?? "").toLowerCase().matchAll(/([\d.]+) ?(ms|[dhms])/g)];
  if (parts.length > 0) return now + sum(parts, ([, amount, unit = ""]) => Number(amount) * (UNITS_MS[unit] ?? 0));

  const [, date, time = "00:00"] = AS_DATE.exec(words) ?? [];
  if (!date) return nextTimeOnTheClock(words, now);
  const at = Date.parse(`${date}T${time}Z`);
  return at - now < LONGEST_WAIT_MINUTES * MINUTE_MS ? at : undefined;
}

function nextTimeOnTheClock(words: string, now: number): number | undefined {
  const { day, hour, minute = "0", half = "", zone, shortZone } = ON_THE_CLOCK.exec(words)?.groups ?? {};
  const clock = hour === undefined ? undefined : clockIn(shortZone ? "UTC" : zone);
  if (!clock) return undefined;
  const offsetMs = shortZone ? minutesFromUtc(shortZone.toUpperCase()) * MINUTE_MS : 0;
  const wanted = { hour: (Number(hour) % 12) + (half.toLowerCase() === "p" ? 12 : 0), minute, ...(day && { day }) };
  // Looking at each minute is right across a change of the clocks. One that has only just passed is not tomorrow's.
  for (let minutes = -5; minutes < LONGEST_WAIT_MINUTES; minutes += 1) {
    const at = (Math.floor(now / MINUTE_MS) + minutes) * MINUTE_MS;
    const shown = Object.fromEntries(
      clock.formatToParts(at + offsetMs).map(({ type, value }) => [type, Number(value)]),
    );
    // The seconds were left out, so the minute is waited out.
    if (Object.entries(wanted).every(([part, value]) => shown[part] === Number(value))) return at + MINUTE_MS;
  }
  return undefined;
}

function minutesFromUtc(shortZone: string): number {
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d+)(?::(\d+))?/.exec(shortZone) ?? [];
  if (!sign) return (AMERICAN_ZONES[shortZone] ?? 0) * 60;
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

function clockIn(timeZone: string | undefined): Intl.DateTimeFormat | undefined {
  try {
    return new Intl.DateTimeFormat("en", {
      timeZone,
      day: "numeric",
      hour: "numeric",
      minute: "numeric",
      hourCycle: "h23",
    });
  } catch {
    return undefined;
  }
}
