import { demandsOf } from "../../ledger/condition.ts";
import { checkCondition } from "../../settings/condition.ts";

const PARTS = ["end-state", "proof", "constraint", "bound"] as const;
export type Part = (typeof PARTS)[number];

export interface LintReport {
  version: 1;
  condition: string;
  /** `unknown`: the condition is not in English, so nothing was checked. */
  rating: "good" | "fair" | "unverifiable" | "unknown";
  has: Part[];
  missing: { part: Part; suggestion: string }[];
  warnings: string[];
}

function anyOf(...alternatives: string[]): RegExp {
  return new RegExp(String.raw`(?<![\w-])(?:${alternatives.join("|")})(?![\w-])`, "i");
}

/** Wording that a model can judge. Checks, constraints and bounds are read by `demandsOf`, as they are for a run. */
const END_STATE = anyOf(
  "pass(?:es|ed|ing)?|succeeds?|compiles|(?<=\\w{2}s |must |should |all )compile|builds|type-?checks|exists?|contains?|lists|matches|returns?|prints?|reports|responds|outputs|equals?|shows",
  String.raw`exit(?:s|ed)?(?: with)?(?: code| status)? (?:\d+|zero|cleanly|successfully)`,
  "(?:is|are|comes? back|stays?|goes) (?:all )?(?:green|empty|merged|closed|approved|deleted|removed|gone|zero|resolved)",
  String.raw`(?:lint|linter|build|check|step|tree|status|output)\W? (?:is|are|runs?) clean`,
  String.raw`(?:has|have) (?:an?|one|no|\d+) \w+`,
  String.raw`(?:no|zero|0) (?:\w+ ){0,2}(?:errors?|warnings?|failures?|matches|issues|todos?|remain(?:s|ing)?|left)`,
  String.raw`(?:under|below|above|over|at least|at most|less than|more than|fewer than|reaches|[<>]=?) ?\d+\S*(?! (?:turn|minute|hour))`,
);
const OUTPUT_TO_READ = anyOf(
  String.raw`git (?:status|diff|log|grep)|gh \w+|curl|grep|rg|(?:shown|proved|verified|checked) by`,
  String.raw`exit(?:s|ed)?(?: with)?(?: code| status)? (?:\d+|zero)`,
  // Code in backticks or a script says what to run. A file's name alone does not say what to look for in it.
  String.raw`\x60(?![\w./-]+\.[a-z]{1,4}\x60)[^\x60]+\x60|\./[\w./-]+|[\w./-]+\.sh\x60?`,
  String.raw`(?:[\w./-]+\.[a-z]{1,4}|[\w.-]+/[\w./-]+)\x60? (?:exists|contains|lists|matches|has|is empty|pass(?:es)?)`,
);

const SUGGESTIONS: Record<Part, string> = {
  "end-state": 'Name one thing that can be measured, such as "every test in test/auth passes".',
  proof: 'The evaluator sees only the transcript. Name a command and its result, such as "npm test exits 0".',
  constraint: 'Say what must not change on the way, such as "with no test file modified".',
  bound: 'Add "or stop after 20 turns", so that a goal out of reach still ends.',
};

const WAITS_ON_A_PERSON = anyOf(
  "approv(?:es?|ed|al)|sign(?:s|ed)?[ -]off|reviewed by|lgtm",
  "(?:I|user|reviewer|maintainer|owner|manager|customer|team|someone|human) (?:has |have )?(?:confirm(?:s|ed)?|says?|accept(?:s|ed)?|agrees?|repl(?:y|ies|ied)|merges?|am happy|is happy|is satisfied)",
);
const WAITS_ON_THE_CLOCK = anyOf(
  String.raw`(?:until|till|after|at|past|is|it['’]s|reaches) (?:\d{1,2}(?::\d\d)? ?[ap]\.?m\.?|\d{1,2}:\d\d|\d{1,2} o['’]clock|noon|midnight|tomorrow|tonight|(?:the )?morning|(?:mon|tues|wednes|thurs|fri|satur|sun)day)`,
);
/** "Compile the notes" is an order. "The notes compile" is a state. */
const ORDER =
  /^(?:please |now )?(?:compile|pass|return|print|output|type-?check) (?=(?:the|an?|all|every|each|my|our|this|it|and|\S+\.\w+)\b|$)/i;
const TASTE = anyOf(
  "production[ -]ready|high[ -]quality|well[ -]\\w+|good|better|best|nice|elegant|polished|robust|perfect|maintainable|readable|properly",
);

const ENGLISH = new Set(
  `the is are be and or of to with without for all every each has have not after when until that it on at from by
   passes pass passing exits works fix make ready done green better good clean should must stop turns`.split(/\s+/),
);
/** Common words of Spanish, Portuguese, French, German, Italian, Dutch and Indonesian that English does not share. */
const FOREIGN = new Set(
  `el la los las de del que y o en con sin para tras todos todas pasa pasan está es un una turnos termina sale
   os da dos com sem não e ou um uma são passam após le les des et est sont tous une sans après avec passent
   der die das und ist sind alle oder ohne nach nicht mit il gli di che sono tutti senza dopo het een zijn zonder niet
   semua dan atau yang tanpa setelah di dengan tidak lulus berhenti sudah siap harus untuk berhasil`.split(/\s+/),
);

/** Says which parts of a good condition this one lacks, by its wording alone. */
export function lint(given: string): LintReport {
  const condition = checkCondition(given);
  const text = condition.replace(/\s+/g, " ");
  if (!isEnglish(text)) {
    const warnings = ["lint reads only English, so it has not checked this. The evaluator reads any language."];
    return { version: 1, condition, rating: "unknown", has: [], missing: [], warnings };
  }
  const { checks, bounds, deadlines, hasConstraint } = demandsOf(text);
  const hasPart: Record<Part, boolean> = {
    "end-state": checks.length > 0 || END_STATE.test(text.replace(ORDER, "")),
    proof: checks.some((check) => "command" in check) || OUTPUT_TO_READ.test(text),
    constraint: hasConstraint,
    bound: bounds.length + deadlines.length > 0,
  };
  const has = PARTS.filter((part) => hasPart[part]);
  const missing = PARTS.filter((part) => !has.includes(part)).map((part) => ({ part, suggestion: SUGGESTIONS[part] }));
  const taste = TASTE.exec(text)?.[0];
  const warnings = [
    WAITS_ON_A_PERSON.test(text) &&
      'This waits on a person, and the agent cannot bring that about. End at what it can do, such as "the pull request is open".',
    WAITS_ON_THE_CLOCK.test(text) &&
      'This waits for a time of day, and the loop would spend turns until then. Schedule the run, or bound it, as in "or stop after 2 hours".',
    taste && `"${taste}" is a matter of taste, which no output can show. Say how it is measured.`,
  ].filter((warning) => typeof warning === "string");
  const completeness = missing.length + warnings.length > 0 ? "fair" : "good";
  const rating = has.includes("end-state") ? completeness : "unverifiable";
  return { version: 1, condition, rating, has, missing, warnings };
}

function isEnglish(text: string): boolean {
  // Code, quotations and paths can be in any language.
  const prose = text.replace(/`[^`]*`|"[^"]*"|[\w.-]*[/_][\w./-]*/g, " ").toLowerCase();
  const words = prose.match(/\p{L}+/gu) ?? [];
  const english = words.filter((word) => ENGLISH.has(word)).length;
  const foreign = words.filter((word) => FOREIGN.has(word) || /[^a-z]/.test(word)).length;
  if (english + foreign > 0) return english >= foreign;
  return words.length < 5 || END_STATE.test(text);
}
