import type { CaseResult } from "../suites/score.ts";
import type { SuiteReport, TestReport } from "../suites/test.ts";
import { escapeMarkup } from "./plain.ts";
import { caveats } from "./spending.ts";
import { caseOutcome } from "./test.ts";

type Kind = "failure" | "error" | "skipped" | undefined;

/** A case fails here exactly when it fails the command. One that the baseline already had wrong is skipped. */
function kindOf({ isRegression, status, verdict, expect }: CaseResult): Kind {
  if (isRegression) return status === "error" ? "error" : "failure";
  return verdict === expect ? undefined : "skipped";
}

export function renderJunit({ suites }: TestReport): string {
  const all = suites.flatMap(({ cases }) => cases);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="goal.ts" ${totals(all)}>`,
    ...suites.flatMap(suiteLines),
    "</testsuites>\n",
  ].join("\n");
}

function totals(cases: CaseResult[]): string {
  const total = (kind: Kind): number => cases.filter((each) => kindOf(each) === kind).length;
  return `tests="${cases.length}" failures="${total("failure")}" errors="${total("error")}" skipped="${total("skipped")}"`;
}

function suiteLines(suite: SuiteReport): string[] {
  const name = escapeMarkup(suite.path + (suite.scripted ? " (scripted verdicts)" : ""));
  const cases = suite.cases.map((each) => {
    const kind = kindOf(each);
    const opening = `    <testcase name="${escapeMarkup(each.name)}" classname="${name}"`;
    const body = `<${kind} message="${escapeMarkup(caseOutcome(each))}">${escapeMarkup(`${each.place}: ${each.reason}`)}</${kind}>`;
    return kind ? `${opening}>${body}</testcase>` : `${opening}/>`;
  });
  const notes = caveats(suite).join("\n");
  return [
    `  <testsuite name="${name}" ${totals(suite.cases)}>`,
    ...cases,
    ...(notes ? [`    <system-out>${escapeMarkup(notes)}</system-out>`] : []),
    "  </testsuite>",
  ];
}
