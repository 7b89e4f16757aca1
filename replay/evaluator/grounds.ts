// Where the ledger's facts meet a verdict: they overrule a model, or stand in for one.

import { demandsOf } from "../ledger/condition.ts";
import { contradictsMet, decide, type Facts, factsAt, sentencesOf } from "../project/facts.ts";
import { Project } from "../project/project.ts";
import type { ExplainedAnswer } from "../transcripts/transcript.ts";
import { clip } from "../wording/phrases.ts";
import { option, UserError } from "../wording/user-error.ts";
import { type Evaluator, Undecidable } from "./question.ts";
import type { Question } from "./requests/request.ts";

type FactsOf = (question: Question) => Promise<Facts | undefined>;

/** A question that was built by hand has no entries behind it, and so no facts. */
function factsIn(cwd: string | undefined): FactsOf {
  let project: Promise<Project> | undefined;
  return async ({ session, turn, ...moment }) => {
    if (!session || turn === undefined) return undefined;
    project ??= Project.open({}, cwd);
    return factsAt(await project, session.source, { ...moment, turn });
  };
}

/** Tells a model the facts and, if `enforces`, overrules a "met" that they contradict. */
export function grounded(model: Evaluator, enforces: boolean, cwd?: string): Evaluator {
  const factsOf = factsIn(cwd);
  return async (question, signal) => {
    // Of an agent whose calls cannot be seen, "has not been run" could be false.
    const found = question.session?.source.lacks?.includes("tool calls") ? undefined : await factsOf(question);
    const facts = found ? sentencesOf(found) : [];
    if (!found || facts.length === 0) return model(question, signal);
    const answer = await model({ ...question, facts }, signal);
    if (answer?.type !== "verdict") return answer;
    if (!enforces || answer.verdict !== "met" || decide(found) !== false) return { ...answer, facts };
    return { ...answer, facts, verdict: "not-met", reason: whatIsMissing(found), overruled: answer.reason };
  };
}

export function byChecksAlone(cwd?: string): Evaluator {
  const factsOf = factsIn(cwd);
  return async (question): Promise<ExplainedAnswer> => {
    requireDecidable(question.condition);
    const found = await factsOf(question);
    if (!found) throw new UserError("The checks route needs a session's entries. Ask through replay, tune or a suite.");
    const facts = sentencesOf(found);
    if (!decide(found)) return { type: "verdict", verdict: "not-met", reason: whatIsMissing(found), facts };
    const bound = found.bounds.find(({ isReached }) => isReached);
    const reason = bound?.sentence ?? found.named.map(({ sentence }) => sentence).join(" ");
    return { type: "verdict", verdict: "met", reason, facts };
  };
}

export function requireDecidable(condition: string): void {
  if (demandsOf(condition).isOnlyChecks) return;
  throw new Undecidable(
    `"${clip(condition, 80)}" asks for more than checks, so it needs a model. ` +
      `Change ${option("via")}, or word it like "\`npm test\` exits 0, or stop after 20 turns".`,
  );
}

function whatIsMissing({ named, breaches }: Facts): string {
  const wanting = named.some(contradictsMet)
    ? named.filter(contradictsMet)
    : named.filter(({ standing }) => standing !== "passed");
  return [...wanting.flatMap(({ sentence, advice }) => [sentence, advice]), ...breaches].join(" ");
}
