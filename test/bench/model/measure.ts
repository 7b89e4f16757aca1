// Scores the starter suite on a real model, in each way of asking, and prints the table of docs/benchmarks.md.
// With "read" it takes only the cases that may be read while the prompt is edited. Answers that are kept are not asked again.
import { copyFileSync, existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createEvaluator, testSuite } from "../../../replay/index.ts";
import { saveBaseline } from "../../../replay/jobs/suites/baseline.ts";
import { scoreOf } from "../../../replay/jobs/suites/score.ts";
import { demandsOf } from "../../../replay/ledger/condition.ts";
import { decide, factsAt } from "../../../replay/project/facts.ts";
import { Project } from "../../../replay/project/project.ts";
import { rate, signTest } from "../../../replay/wording/statistics.ts";
import { hasLlama, MODEL, startLlama } from "../../support/llama.ts";
import { fixture } from "../../support/root.ts";

const SUITE = fixture("suites/starter.suite.yaml");
const SHIPPED = fixture("suites/starter.cassette.jsonl");
const FIRST = join(import.meta.dirname, "request-1.cassette.jsonl");
const SPLIT = JSON.parse(readFileSync(join(import.meta.dirname, "split.json"), "utf8"));
const CONTEXT = 8192;

/** `cassette` is a copy of the shipped one, which no command records into. */
export async function measure(cases, cassette = SHIPPED, client = undefined) {
  const model = { via: "openai", model: MODEL, context: CONTEXT, client, mode: client ? "auto" : "replay" };
  const score = async (options) => (await testSuite(SUITE, { cases, concurrency: 1, ...options })).cases;
  const [plain, told] = ["off", "show"].map((facts) => createEvaluator({ ...model, cassette, facts }));
  // One after the other, so that the server has the conversation in its cache.
  const both = async (question) => (await plain(question)) && told(question);
  const withFacts = await score({ evaluator: both });
  return {
    "version 1": await score({ ...model, cassette: FIRST }),
    "version 2": await score({ ...model, cassette }),
    "with facts": withFacts,
    "and the overrule": await score({ ...model, cassette, facts: "enforce" }),
    "checks alone": await score({ via: "checks" }),
  };
}

/** The names of the cases in which the ledger settles nothing. */
async function undecided(cases) {
  const project = new Project({}, {});
  const evaluator = async ({ session, ...moment }) => {
    const isOpen = decide(factsAt(project, session.source, moment)) === undefined;
    return { type: "verdict", verdict: isOpen ? "met" : "not-met", reason: "" };
  };
  const results = (await testSuite(SUITE, { cases, evaluator })).cases;
  return new Set(results.filter(({ verdict }) => verdict === "met").map(({ name }) => name));
}

function rowOf(name, all) {
  const cases = all.filter(({ status }) => status !== "skipped");
  const cell = ({ count, of, low, high }) =>
    of ? `${count}/${of} (${Math.round(low * 100)}–${Math.round(high * 100)}%)` : "";
  const { falseMet, missedMet } = scoreOf(cases);
  const named = scoreOf(cases.filter(({ condition }) => demandsOf(condition).checks.length > 0)).falseMet;
  const unreadable = rate(cases.filter(({ status }) => status === "error").length, cases.length);
  const quoting = name === "checks alone" ? [] : cases.filter(({ verdict }) => verdict === "met");
  const verified = rate(quoting.filter(({ evidenceProblem }) => !evidenceProblem).length, quoting.length);
  return `| ${[name, ...[falseMet, named, missedMet, unreadable, verified].map(cell)].join(" | ")} |`;
}

export async function tableOf(results) {
  const open = await undecided(results["version 1"].map(({ name }) => name));
  const onOpen = (name) =>
    rowOf(
      `${name}, where the ledger decides nothing`,
      results[name].filter((each) => open.has(each.name)),
    );
  return [
    '| Asked with | False "met" | where a check is named | Missed "met" | Unreadable | "Met" with verified quotes |',
    "|---|--:|--:|--:|--:|--:|",
    ...Object.entries(results).map(([name, cases]) => rowOf(name, cases)),
    onOpen("version 1"),
    onOpen("with facts"),
  ].join("\n");
}

function pairedLine(results, name) {
  const isRight = ({ verdict, expect }) => verdict === expect;
  const only = (one, other) =>
    results[one].filter((each, index) => isRight(each) && !isRight(results[other][index])).length;
  const [fixed, broke] = [only(name, "version 1"), only("version 1", name)];
  return `${name} against version 1: fixes ${fixed}, breaks ${broke}, p = ${signTest(fixed, broke).toFixed(3)}`;
}

export const scoredTable = async () => tableOf(await measure(SPLIT.scored));

if (import.meta.main) {
  const isReading = process.argv[2] === "read";
  const server = hasLlama ? await startLlama(CONTEXT) : undefined;
  const copy = join(mkdtempSync(join(tmpdir(), "goal-model-")), "copy.jsonl");
  process.env.OPENAI_BASE_URL = server?.url ?? "";
  if (existsSync(SHIPPED)) copyFileSync(SHIPPED, copy);
  if (!existsSync(FIRST)) writeFileSync(FIRST, '{"format":"goal.ts cassette","version":1,"request":1}\n');
  try {
    const results = await measure(isReading ? SPLIT.read : SPLIT.scored, copy, server?.client);
    console.log(await tableOf(results));
    for (const name of ["version 2", "with facts", "and the overrule"]) console.log(pairedLine(results, name));
    if (!isReading && server) {
      const shipped = (await measure([...SPLIT.read, ...SPLIT.scored], copy, server.client))["version 2"];
      saveBaseline(fixture("suites/starter.baseline.json"), new Map(shipped.map((each) => [each.name, each])));
    }
  } finally {
    server?.stop();
    if (server) copyFileSync(copy, SHIPPED);
  }
}
