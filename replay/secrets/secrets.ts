// All that is printed, written for sharing or sent to a model is masked here.

import process from "node:process";
import { isObject, parseJson } from "../files/json.ts";
import { withoutEscapes } from "../wording/phrases.ts";
import { spansByContext } from "./context.ts";
import { isSecretName } from "./names.ts";
import { isPlaceholder } from "./placeholders.ts";
import { secretsOfProject, valuesOfAllProjects } from "./project-secrets.ts";
import { randomSpans } from "./random.ts";
import { passwordsIn } from "./settings.ts";
import { shapedSpans } from "./shapes.ts";
import { Marks, type Span } from "./span.ts";
import { HARMLESS, SETTING, SHORTEST_KNOWN, STOCK_PASSWORD, WORDS } from "./values.ts";

/** Fields that hold a format's own words, ids and times. */
const ID_FIELD = /^(?:type|id|calls|task|session|footprint|base|at|startedAt)$/;
/** Fields that name a file which a masked name would not find. */
const FILE_FIELD = /^(?:branch|path|files|folder|cwd|project|recording|transcript|baseline)$/;
/** A tool's `path` may as well be that of a URL. */
const FILE_NAME = /^[^?=]*\.\w{1,8}(?:#\w+)?$/;

/** The secrets of one session. What is a secret in one place is masked in every other. */
export class Secrets {
  /** Each text that gives a secret away, and how much of its start is only a name. */
  readonly #known = new Map<string, number>(ownKeys().map(([, key]) => [key, 0]));
  readonly #harmless: string;
  readonly #marks = new Marks();

  /** The secrets in the files of the project at `cwd` are known from the start. What looks random in `cwd` is left. */
  constructor(cwd = "") {
    this.#harmless = cwd;
    for (const value of secretsOfProject(cwd).values) this.#know(value);
  }

  /** It grows as secrets are learnt. */
  get size(): number {
    return this.#known.size;
  }

  learn(given: string): void {
    const text = withoutEscapes(given);
    this.#marks.avoidThoseIn(text);
    const values = spansByContext(text).map((span) => text.slice(...span));
    for (const value of values) {
      if (!WORDS.test(value) && !HARMLESS.test(value) && !/\s/.test(value)) this.#know(value);
    }
    if (!values.some((value) => WORDS.test(value))) return;
    for (const password of passwordsIn(text)) if (!STOCK_PASSWORD.test(password)) this.#know(password);
  }

  /** Takes every value in a file of secrets for one. In `isMixed` text, only lines that look like a part of such a file. */
  learnAll(text: string, isMixed: boolean): void {
    for (const line of withoutEscapes(text).split("\n")) {
      const { name = "", value: quoted = "" } = SETTING.exec(line.trimEnd().replace(/,$/, ""))?.groups ?? {};
      const value = /^(["'])(.*)\1/.exec(quoted)?.[2] ?? quoted;
      const isOthers = isMixed && (name ? !name.endsWith("=") : /\s/.test(value) || WORDS.test(value));
      if (isOthers || isPlaceholder(value) || (HARMLESS.test(value) && !(value && isSecretName(name)))) continue;
      if (name) this.#known.set(name + quoted, name.length);
      const isWorthKnowing = !name || isSecretName(name) ? !STOCK_PASSWORD.test(value) : !WORDS.test(value);
      if (isWorthKnowing) this.#know(value);
    }
  }

  /** Masks what is known to be secret, and what only looks random. */
  mask(text: string): string {
    return this.#replace(text, (plain) => randomSpans(plain, this.#harmless));
  }

  /** For feedback to the agent, which can read the same output itself, and needs the ids and hashes in it. */
  maskKnown(text: string): string {
    return this.#replace(text, () => []);
  }

  /** Colours go too, as one could stand between a name and its value. */
  #replace(given: string, suspectedIn: (text: string) => Span[]): string {
    const text = withoutEscapes(given);
    const spans = [...certainSpans(text, this.#known), ...suspectedIn(text)];
    return spans.length === 0 ? given : this.#marks.replace(text, spans);
  }

  /** A copy of an entry or a report, with its text masked. */
  masked<T>(value: T, field = ""): T {
    if (typeof value === "string") return this.#maskField(field, value) as T;
    if (Array.isArray(value)) return value.map((each) => this.masked(each, field)) as T;
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, this.masked(each, name)])) as T;
  }

  #maskField(field: string, text: string): string {
    if (field === "input") return this.#maskJson(text);
    const isOwn = field === "path" ? FILE_NAME.test(text) : ID_FIELD.test(field) || FILE_FIELD.test(field);
    return isOwn ? text : this.mask(text);
  }

  /** A tool's arguments stay JSON, and stay as they were written unless they hold a secret. */
  #maskJson(json: string): string {
    const input = parseJson(json);
    if (input === undefined) return this.mask(json);
    const masked = JSON.stringify(input, (name, value: unknown) => {
      if (isObject(value))
        return Object.fromEntries(Object.entries(value).map(([key, each]) => [this.mask(key), each]));
      const isPassword = /pass(?:word|code)$/i.test(name) && /^\d+$/.test(`${value}`);
      if (isPassword) return this.#marks.of(`${value}`);
      if (typeof value !== "string") return value;
      return isSecretName(name) && !isPlaceholder(value) ? this.#marks.of(value) : this.mask(value);
    });
    return masked === JSON.stringify(input) ? json : masked;
  }

  #know(value: string): void {
    if (value.length < SHORTEST_KNOWN || this.#harmless.includes(value)) return;
    const spellings = [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())];
    for (const spelling of spellings) this.#known.set(spelling, 0);
  }
}

function certainSpans(text: string, known: Iterable<[string, number]>): Span[] {
  const spans = [...shapedSpans(text), ...spansByContext(text)];
  for (const [secret, kept] of known) {
    for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length)) {
      spans.push([at + kept, at + secret.length]);
    }
  }
  return spans;
}

/** The last guard, for text that belongs to no session. Our own ids and paths look random, so that alone is no cause. */
export function maskKeys(text: string): string {
  const values = [...ownKeys().map(([, key]) => key), ...valuesOfAllProjects()];
  const known = values.map((value): [string, number] => [value, 0]);
  return new Marks().replace(text, certainSpans(text, known));
}

/** A replacer for `JSON.stringify`. */
export function maskingKeys(field: string, value: unknown): unknown {
  return typeof value === "string" && !FILE_FIELD.test(field) ? maskKeys(value) : value;
}

/** For text that must work again later: this process's own keys are stored as the names of their variables. */
export function stowOwnKeys(text: string): string {
  return ownKeys().reduce((stowed, [name, key]) => stowed.replaceAll(key, `[key in ${name}]`), text);
}

export function restoreOwnKeys(text: string): string {
  return ownKeys().reduce((restored, [name, key]) => restored.replaceAll(`[key in ${name}]`, () => key), text);
}

export function ownKeysIn(text: string): string[] {
  return ownKeys().flatMap(([, key]) => (text.includes(key) ? [key] : []));
}

const SHORTEST_OWN_KEY = 12;
let keyVariables: string[] | undefined;

function ownKeys(): [variable: string, key: string][] {
  keyVariables ??= [
    ...new Set(["ANTHROPIC_API_KEY", "OPENAI_API_KEY", ...Object.keys(process.env).filter(isSecretName)]),
  ];
  return keyVariables
    .map((name): [string, string] => [name, process.env[name] ?? ""])
    .filter(([, key]) => key.length >= SHORTEST_OWN_KEY && !HARMLESS.test(key));
}
