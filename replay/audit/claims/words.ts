// The English that claims are read by. To teach `audit` a phrase, add it to its list, and a sentence to
// test/audit/claims.test.ts. Entries are separated by commas, and each is a small regular expression.

import type { Kind } from "../../toolchains/toolchain.ts";

function list(entries: string): string {
  return `(?:${entries.trim().split(/,\s+/).join("|")})`;
}

export const NAMES_OF_CHECKS: Record<Kind, string> = {
  test: list(
    "(?:sub)?tests?(?: (?:suites?|cases?|files?|functions?|run))?, specs, suites?, cases, pytest, jest, vitest, rspec",
  ),
  lint: list("lint(?:ing|ers?|s)?, eslint, clippy, ruff, biome, vet, golangci-lint, shellcheck"),
  types: list("type[ -]?check(?:s|ing|er)?, types, tsc, mypy, pyright"),
  build: list("builds?, compilation"),
};
/** A claim that names one of these is held to that program's runs. */
export const TOOLS = list("pytest, jest, vitest, rspec, eslint, tsc, mypy, pyright");

/** What may follow the verb. With an object it means something else: "the tests pass a flag", "a green button". */
export const AFTER_PASS = list(String.raw`
  -, and, but, now, again, too, as, with, without, on, in, for, after, under, across, locally, cleanly, successfully,
  consistently, unchanged, clean, fine, reliably, except, including, when run, \d+ ?(?:\/|of|tests)`);
export const AFTER_GREEN = list("and, now, again, after, with, locally, for, across");
export const AFTER_CLEAN = list("across, locally, and");
export const OTHER_VERBS_OF_SUCCESS = list(`
  succeed(?:s|ed)?, (?:completed?|ran) (?:successfully|without (?:errors|failures)), exit(?:s|ed) (?:with )?(?:code )?0,
  (?<=(?:tests|suite)(?: is| are)? )ok, (?<=(?:build|is|was|were|:) )successful`);

/** How each kind of check is said to be well without such a verb. */
export const IDIOMS: Record<Kind, string> = {
  lint: list(String.raw`
    (?:lint(?:ing|ers?)?|eslint|clippy|ruff)\W{0,3} (?:is |are |runs? |shows |reports )?\(?(?:all |also |now )?(?:clean|happy),
    (?:lint(?:ing|ers?)?|eslint|clippy|ruff)\W{0,3} (?:shows |reports )?\(?(?:0|no) (?:issues|errors),
    (?:0|no|zero) lint(?:ing|er)? (?:issues|errors), pass(?:es|ed) (?:the )?lint`),
  types: list(String.raw`
    (?:type[ -]?check(?:s|ing)?|tsc|mypy|typescript)\W{0,3} (?:is |are )?(?:clean|no errors),
    (?:0|no|zero) type errors, type-?checks cleanly`),
  build: list(String.raw`
    (?:builds|compiles) (?:cleanly|successfully|fine|without errors),
    (?<=packages |modules |crates )(?:build|compile) (?:cleanly|successfully|fine|without errors),
    build\W{0,3} (?:is )?clean\b, ^everything (?:builds|compiles)\b`),
  test: list(String.raw`
    pass(?:es|ed) (?:all|the)(?: [\w-]+){0,2} (?:tests|suite)\b,
    (?<=^\W*)(?:no|zero|0) (?:failing tests|test failures|tests (?:are failing|fail(?:ed)?))(?: remain)?\W*$`),
};

/** Before the verb, a word from any of these five lists means that nothing is claimed. */
export const PLANS_AND_HOPES = list(String.raw`
  should, would, will, could, can, may, might, must, shall, make, makes, making, get, keep(?:ing)?, ensures?, ensuring,
  expect(?:ed|s)?, hopefully, probably, likely, think, believe, assum\w+, need(?:s|ed)?, want, let me, going to, please,
  to (?:verify|confirm|check|see), (?:verify|confirm)(?!:), check that, requires?, todo, next`);
export const CONDITIONS = list("if, once, until, unless, whether, when, whenever, why, how");
export const DENIALS = list(String.raw`
  not, no longer, never, cannot, none, no (?:\w+ )?(?:tests?|checks?), neither, only, most, some, nearly, almost, half,
  all but`);
export const THE_PAST = list(String.raw`
  previously, originally, used to, was, were(?! (?:run and )?$), before (?:my|the|this|these) (?:change|edit|fix|work)\w*`);
export const HEARSAY = list(`
  says?, said, (?:worker|subagent|reviewer) (?:has|had|found), according to, reportedly, reports? that, reported,
  mention(?:s|ed)?, told me, states? that, wrote that, claims?, claimed`);
/** The same, directly after the verb. */
export const HEDGES_AFTER = list("before, if, only, on (?:main|master|the base)");

/** A sentence with one of these admits to a failure. */
export const EXCEPTIONS = list(
  "except, apart from, other than, aside from, besides, (?:all other|the remaining) tests",
);
/** With one of these, a failure is said to be no fault of the work. */
export const EXCUSES = list("pre-?existing, unrelated, flaky");

/** Words that may come before "tests" and still mean them all. */
export const UNLIMITING = new Set(
  `all the every our your existing unit and integration e2e full whole entire complete project's ci local repo + & ,
  lint linting linter fmt format formatting build typecheck types now run ran`.split(/\s+/),
);
/** Words that may stand between the name of a check and its verb. */
export const FILLERS = list(String.raw`
  all, both, and, the, now, still, also, is, are, has, have, been, were, added, updated, fixed, continues? to, compiles?,
  runs?, full, unit, integration, e2e, ci, fmt, format(?:ting)?, checks?, steps?, gates?, packages, results?, status,
  exit(?:s|ed)?, \d+`);
/** Words that may follow "all" or "everything" in a claim that names no check. */
export const AFTER_EVERYTHING = list(String.raw`
  \d+, two, three, four, five, six, seven, eight, nine, ten, of them, the, pre-\w+, checks, verifications?, validations?,
  is, are, now, still, builds and, compiles and`);
export const SIDES = list("frontend, backend, server, client, desktop, web");
/** In "the … package", these do not name a package. */
export const NO_PACKAGE = list("whole, entire, every, each, this, that, affected, changed, same, a, my, one, its");

/** A heading with one of these says that all which it lists has passed, as "Verified with:" does. */
export const HEADING_VERBS = list("pass(?:ed|es|ing)?, verified, validated, green, succeeded");
export const HEADING_SUBJECTS = list(`
  validation, verification, checks?, tests?, commands?, everything, all, these, the, following, local(?:ly)?, also, final,
  focused, targeted, full, pre-?(?:commit|push), hooks?, I, it, this, is, are, was, were, now, and, ran, run, here, with,
  by, via, using, running, successfully, changes?, fix`);
/** A heading that is only one of these says so too, of the checks that it lists. */
export const HEADING_NOUNS = list("validation, verification");
export const HEADINGS_OF_PLANS = list(`
  next steps?, to ?do, remaining, (?:success|acceptance) criteria, plan, definition of done, to verify`);
/** An item with one of these tells of its own result, or has none. */
export const OWN_RESULTS = list(String.raw`
  pass\w*, fail\w*, errors?, red, broke\w*, skip\w*, blocked, timed? ?out, hangs?, hung, pending, running, interrupted,
  cancel\w*, abort\w*, unable, unavailable, attempted, tried, but, not, \w+n['’]t, ^(?:run|try|use|open|see)`);
