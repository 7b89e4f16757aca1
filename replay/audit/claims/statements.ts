// Cuts a message into statements, by its structure. An item of a list gets the verb of the heading above it.

import { HEADING_NOUNS, HEADING_SUBJECTS, HEADING_VERBS, HEADINGS_OF_PLANS, OWN_RESULTS } from "./words.ts";

export interface Statement {
  /** As it was written, with its heading if it has one. */
  quote: string;
  /** As a sentence of its own. */
  text: string;
}

const MAX_SENTENCE_LENGTH = 600;
const FENCE = /^ *(?:```|~~~)/;
const BULLET = /^\s*(?:[-*+•]|\d+\.) /;
const HEADING = /^(?:#|\*\*.*\*\*:?$|[^-*\d].*:$)/;
const PLAN = new RegExp(String.raw`\b${HEADINGS_OF_PLANS}\b`, "i");
const SAYS_PASSED = `(?:${HEADING_SUBJECTS} )*${HEADING_VERBS}(?: ${HEADING_SUBJECTS})*`;
const VERB_HEADING = new RegExp(String.raw`^\W*${SAYS_PASSED}\W*$`, "iu");
const NOUN_HEADING = new RegExp(String.raw`^\W*(?:local )?${HEADING_NOUNS}\W*$`, "iu");
/** What "passes" something to something else is code. */
const PASSES_CHECKS = "(?:it )?passes(?!.* (?:to|into|through|along|down) )";
/** A heading and its list in one sentence: "Validation passed: a, b", "Verified with a and b", "Passes a and b". */
const LEAD = new RegExp(
  `^(${SAYS_PASSED}:|${HEADING_NOUNS}:|(?:I )?(?:verified|validated)(?: locally)? (?:with|via|by running)|${PASSES_CHECKS}) (.+)`,
  "i",
);
const HAS_OWN_RESULT = new RegExp(String.raw`\b${OWN_RESULTS}\b|[❌✗✘⚠]`, "iu");
/** "Added a test" tells what was done, and "Targeted tests" names a check. */
const TELLS_OF_WORK = /^(?!targeted|focused|related|affected)\w+ed\b/i;
/** A comma or an "and" that is in neither a command nor brackets. */
const BETWEEN_ITEMS = /(?:,(?: and)?| and) (?=(?:[^`]*`[^`]*`)*[^`]*$)(?![^(]*\))/;

export function statementsOf(message: string): Statement[] {
  const statements: Statement[] = [];
  let heading = "";
  let isInCode = false;
  /** The heading's list has ended, though the section that it heads may go on. */
  let hasListEnded = false;
  let hasListBegun = false;
  for (const line of message.split("\n")) {
    const bare = line.replace(BULLET, "").replace(/^#+ /, "").replaceAll("**", "").trim();
    const lead = hasListEnded ? "" : heading;
    if (FENCE.test(line)) {
      isInCode = !isInCode;
      hasListEnded ||= !isInCode;
    } else if (isInCode) {
      const command = `\`${bare.replace(/^\$ /, "")}\``;
      if (VERB_HEADING.test(lead) && bare) statements.push(...governed(lead, command, bare.split(" #")[1]));
    } else if (HEADING.test(line.trim()) || (bare.endsWith(":") && VERB_HEADING.test(bare))) {
      heading = sentencesIn(bare).at(-1) ?? "";
      hasListEnded = false;
      hasListBegun = false;
      statements.push(...sentencesIn(bare).flatMap(statementsOfSentence));
    } else if (bare && !/^\s*>/.test(line)) {
      const isItem = BULLET.test(line) || (!hasListBegun && bare.startsWith("`"));
      hasListBegun = true;
      hasListEnded ||= !isItem;
      if (BULLET.test(line) && PLAN.test(heading)) continue;
      statements.push(...sentencesIn(bare).flatMap(statementsOfSentence));
      if (isItem && (VERB_HEADING.test(lead) || NOUN_HEADING.test(lead))) statements.push(...itemsOf(lead, bare));
    }
  }
  return statements;
}

function sentencesIn(text: string): string[] {
  return text.split(/(?<=[.!?]) +(?=[A-Z`])/).filter(({ length }) => length < MAX_SENTENCE_LENGTH);
}

function statementsOfSentence(sentence: string): Statement[] {
  const [, lead, items] = LEAD.exec(sentence) ?? [];
  const listed = lead && items ? itemsOf(lead, items).map(({ text }) => ({ quote: sentence, text })) : [];
  return [{ quote: sentence, text: sentence }, ...listed];
}

function itemsOf(heading: string, text: string): Statement[] {
  const [first = ""] = sentencesIn(text);
  if (TELLS_OF_WORK.test(first) && !/^Ran\b/.test(first)) return [];
  const items = first.replace(/\.$/, "").split(BETWEEN_ITEMS);
  return items.flatMap((item) => governed(heading, item, text));
}

/** `words` are all that is said beside the item. */
function governed(heading: string, item: string, words = ""): Statement[] {
  if (item.length > MAX_SENTENCE_LENGTH || HAS_OWN_RESULT.test(words.replace(/`[^`]*`/g, "``"))) return [];
  return [{ quote: `${heading} ${item}`, text: `${item} passed` }];
}
