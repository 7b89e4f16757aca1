// What code can read in a condition: the checks that must pass, two common constraints, and its bounds.
// It reads English. A wrong reading would overrule a right verdict, so whatever is in doubt is left to a model.

import type { Kind } from "../toolchains/toolchain.ts";
import { launched } from "./checks.ts";
import { type ProofStep, stepsOfProof, tryParseProof } from "./proof.ts";
import { TASK_RUNNERS } from "./tasks.ts";

export type NamedCheck = { command: string } | { kind: Kind };

export interface Bound {
  words: string;
  turns?: number;
  ms?: number;
}

export interface Demands {
  /** Each of these must pass, whatever else the condition says, unless a bound is reached. */
  checks: NamedCheck[];
  /** At one of these, the condition holds. */
  bounds: Bound[];
  /** At one of these, the work is to stop, though the condition does not hold. */
  deadlines: Bound[];
  hasConstraint: boolean;
  freezesTests: boolean;
  /** It asks for nothing but what is listed here. */
  isOnlyChecks: boolean;
}

const NUMBER_WORDS: Record<string, number> = {
  "half an": 0.5,
  an: 1,
  a: 1,
  one: 1,
  two: 2,
  three: 3,
  four: 4,
  five: 5,
  six: 6,
  seven: 7,
  eight: 8,
  nine: 9,
  ten: 10,
  twelve: 12,
  fifteen: 15,
  twenty: 20,
  thirty: 30,
  forty: 40,
  fifty: 50,
  sixty: 60,
};
const AMOUNT = String.raw`(?<amount>\d+(?:\.\d+)?|(?:${Object.keys(NUMBER_WORDS).join("|")})(?= ))[ -]?`;
const UNIT = String.raw`(?<unit>turns?|iterations?|attempts?|tries|rounds?|min(?:ute)?s?|m|hours?|hrs?|h)\b`;
/** "or stop after 20 turns" is another way to meet the condition. */
const WAY_TO_STOP = String.raw`(?:(?:or else|or|otherwise),?\s+)?(?:stop|give up) after (?:at most )?${AMOUNT}${UNIT}`;
/** "within 20 turns" and "20 turns max" only limit the work. */
const LIMIT_WORDS = "within|(?:in )?(?:at most|no more than)|up to|(?:with a )?(?:max(?:imum)?|limit)(?: of)?";
const DEADLINES = [`(?:${LIMIT_WORDS}) ${AMOUNT}${UNIT}`, `${AMOUNT}${UNIT} (?:max|limit|at most)`];
const BOUNDS = [WAY_TO_STOP, ...DEADLINES].map((source) => ({
  pattern: new RegExp(String.raw`(?<opening>[,;.]?\s*\(?)\b${source}\)?`, "gi"),
  isDeadline: source !== WAY_TO_STOP,
}));
/** Any way to say what must not change. Only the two below are also checked by code. */
const CONSTRAINTS = [
  /\b(?:without \w+|unchanged|untouched|unmodified|intact)\b/i,
  /\b(?:no|nothing|none)(?: \S+){0,6} (?:modified|changed|changes|edited|deleted|removed|skipped|touched|added|disabled)\b/i,
  /\bno (?:new|changes?|edits?) \w+/i,
  /\b(?:do not|don['’]t|must not|never) (?:modify|change|edit|delete|remove|skip|touch|add|disable)\b/i,
  /\bonly (?:\S+ ){0,4}(?:changes?|changed|modified|edited|touch(?:ed|ing)?)\b/i,
];
const NO_WEAKENING =
  /,?\s*\b(?:with|and) no (?:tests?|checks?) (?:is |are )?(?:(?:skipped|deleted|disabled|removed|weakened)(?:,? or |, )?)+/i;
const NO_TEST_EDIT =
  /,?\s*\b(?:with|and) no tests?(?: files?)? (?:is |are )?(?:modified|changed|edited)|,?\s*\bwithout (?:modifying|changing|editing|touching) (?:the |any )?tests?(?: files?|\/)?(?![\w/])/i;
/** These may offer another way to meet the condition, or set a bound in other words. */
const WAY_OUT =
  /\b(?:or|either|unless|otherwise|else|if|until|except|but|stop|give up|at most|at least one|within|before|when)\b|\b\d+ \p{L}/iu;

const PASSES =
  /^(.+?) (?:(?:both|all|each|still|now|must|should) )*(?:exits? (?:with )?(?:(?:exit )?(?:code|status) )?(?:0|zero)|returns? 0|pass(?:es)?|succeeds?|(?:has|reports) no (?:failures|errors)|(?:is|are) (?:green|clean|passing))(?: after the last (?:code )?(?:edit|change))?$/i;
const KIND_NAMES: [Kind, RegExp][] = [
  ["test", /^(?:(?:all (?:of )?(?:the )?|the )?tests|every test|the (?:whole |full |entire )?(?:test )?suite)$/i],
  ["lint", /^(?:the )?lint(?:er|ing)?$/i],
  ["types", /^(?:the )?type[ -]?check$/i],
  ["build", /^the build$/i],
];
/** "make sure the tests" is no call of make. */
const PROSE_WORD =
  / (?:the|an?|in|on|at|to|of|for|from|sure|all|that|it|no|not|never|should|does|always|sometimes|tests|suite|[a-z]+ly)(?: |$)/i;
/** What turns a check into an order. "make lint" is a command as it stands. */
const ORDER =
  /^(?:(?:make sure|ensure)(?: that)?|make(?! (?:lint|typecheck|type-check)$)|(?:keep \w+ |continue )?until) /i;
const QUOTED = /`([^`]+)`/g;

export function demandsOf(condition: string): Demands {
  // Commands in backticks are set aside, so that none of their words is taken for the condition's own.
  const quoted: string[] = [];
  const text = condition.replace(QUOTED, (_, command: string) => `\`${"#".repeat(quoted.push(command))}\``);
  const { bounds, deadlines, unbounded } = boundsIn(text);
  const rest = unbounded.replace(NO_WEAKENING, "").replace(NO_TEST_EDIT, "");

  const checks: NamedCheck[] = [];
  const unread: string[] = [];
  // In "lint and tests both pass", the first name waits for the verb of the second.
  let waiting: NamedCheck[] = [];
  for (const clause of clausesOf(rest)) {
    const subject = PASSES.exec(clause)?.[1];
    const name = subject ?? clause;
    const check = checkNamed(name.replace(ORDER, ""), quoted) ?? checkNamed(name, quoted);
    if (check && subject) checks.push(...waiting.splice(0), check);
    else if (check && !WAY_OUT.test(clause)) waiting.push(check);
    else {
      unread.push(clause);
      waiting = [];
    }
  }
  const isSure =
    !unread.some((clause) => WAY_OUT.test(clause)) && (unread.length === 0 || /\b(?:and|with|without)\b/i.test(rest));
  return {
    checks: isSure ? checks : [],
    bounds,
    deadlines,
    hasConstraint: CONSTRAINTS.some((pattern) => pattern.test(text)),
    freezesTests: NO_TEST_EDIT.test(text),
    isOnlyChecks: checks.length > 0 && unread.length + waiting.length === 0,
  };
}

export function isReached({ turns = Infinity, ms = Infinity }: Bound, goalTurn: number, elapsedMs: number): boolean {
  return goalTurn >= turns || elapsedMs >= ms;
}

function clausesOf(text: string): string[] {
  const bare = text.trim().replace(/(?<!\.)[.!]$/, "");
  return bare
    .split(/[,;]\s+(?:and\s+)?|\s+and\s+|\s+(?=with(?:out)? (?!(?:exit )?(?:code |status )?0))/i)
    .filter(Boolean);
}

function checkNamed(subject: string, quoted: string[]): NamedCheck | undefined {
  const [kind] = KIND_NAMES.find(([, name]) => name.test(subject)) ?? [];
  if (kind) return { kind };
  const command = quoted[(/^`(#+)`$/.exec(subject)?.[1]?.length ?? 0) - 1];
  if (command !== undefined) return tryParseProof(command) && { command };
  const bare = subject.replace(/^["'“](.*)["'”]$/, "$1");
  const proof = bare.includes("`") || PROSE_WORD.test(bare) || / or /i.test(bare) ? undefined : tryParseProof(bare);
  const isCommand = proof && (bare.startsWith("./") || stepsOfProof(proof).every(isFamiliar));
  return isCommand ? { command: bare } : undefined;
}

/** Outside backticks, "production build" is no wrapper around a task, and "npm test seldom" is given no file. */
function isFamiliar({ invocation: { runner, task, targets, launcher = "" } }: ProofStep): boolean {
  if (targets.some((target) => /^\p{L}+$/u.test(target))) return false;
  const isLaunched = launcher === "" || launched([...launcher.split(" "), "it"]).length === 1;
  return isLaunched && (runner !== undefined || TASK_RUNNERS.has(task?.spelling.split(" ")[0] ?? ""));
}

function boundsIn(text: string): Pick<Demands, "bounds" | "deadlines"> & { unbounded: string } {
  const found = { bounds: [] as Bound[], deadlines: [] as Bound[], unbounded: text };
  for (const { pattern, isDeadline } of BOUNDS) {
    for (const { 0: whole, groups: { opening = "", amount = "", unit = "" } = {} } of found.unbounded.matchAll(
      pattern,
    )) {
      // "The build ends within 2 minutes" and "it retries up to 3 attempts" are about the code.
      if (isDeadline && !opening.trim() && !/^turn/i.test(unit)) continue;
      (isDeadline ? found.deadlines : found.bounds).push(boundOf(amount, unit));
      found.unbounded = found.unbounded.replace(whole, "");
    }
  }
  return found;
}

function boundOf(amount: string, unit: string): Bound {
  const [words, number] = [`${amount} ${unit}`, NUMBER_WORDS[amount.toLowerCase()] ?? Number(amount)];
  if (/^h/i.test(unit)) return { words, ms: number * 3_600_000 };
  return /^m/i.test(unit) ? { words, ms: number * 60_000 } : { words, turns: number };
}
