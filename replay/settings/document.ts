import { type Document, isMap, isScalar, LineCounter, parseDocument } from "yaml";
import type * as z from "zod/mini";
import { readText } from "../files/read-text.ts";
import { clip, either } from "../wording/phrases.ts";
import { option, UserError } from "../wording/user-error.ts";

export type FieldPath = readonly PropertyKey[];

/** The page that describes each kind of file. */
const PAGES = {
  suite: "docs/formats.md",
  baseline: "docs/formats.md",
  policy: "docs/rules.md",
  "project file": "docs/config.md",
};
type DocumentKind = keyof typeof PAGES;

export interface Loaded<T> {
  value: T;
  /** "suite.yaml:14", for an error that shows only after loading. */
  locate(field: FieldPath): string;
}

/** Reads a YAML or JSON file that people write by hand. A mistake is named by file, line and field. */
export function loadDocument<T>(
  path: string,
  kind: DocumentKind,
  schema: z.ZodMiniType<T>,
  text = readText(path),
): Loaded<T> {
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), {
    lineCounter,
    prettyErrors: false,
    merge: true,
  });
  const place = (offset: number): string => `${path}:${lineCounter.linePos(offset).line}`;
  const [syntax] = document.errors;
  const conflict = syntax && /^<{7} /m.exec(text);
  if (conflict) {
    const remedy = kind === "baseline" ? `Keep either side, or write it anew with ${option("update")}` : "Resolve it";
    throw new UserError(`${place(conflict.index)}: a merge conflict is marked here. ${remedy}.`);
  }
  if (syntax) throw new UserError(`${place(syntax.pos[0])}: ${clip(syntax.message, 160)}. Fix the YAML or JSON there.`);
  if (document.contents === null) throw new UserError(`${path}: the file is empty. See ${PAGES[kind]} for a ${kind}.`);

  const locate = (field: FieldPath): string => place(offsetOf(document, field));
  const parsed = schema.safeParse(toValue(document, path), { reportInput: true });
  if (parsed.success) return { value: parsed.data, locate };
  const issue = mostTelling(parsed.error.issues);
  const field = issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
  throw new UserError(`${locate(field)}: ${explain(issue, field, kind)}`);
}

function toValue(document: Document, path: string): unknown {
  try {
    return document.toJS({ maxAliasCount: 10_000 });
  } catch (error) {
    throw new UserError(`${path}: ${error instanceof Error ? error.message : error}. Check its aliases and nesting.`);
  }
}

/** A mistyped name also leaves a field missing, and a union fails once for each branch: pick the real cause. */
function mostTelling(issues: readonly z.core.$ZodIssue[]): z.core.$ZodIssue {
  const issue =
    issues.find(({ path }) => path[0] === "version") ??
    issues.find(({ code }) => code === "unrecognized_keys") ??
    (issues[0] as z.core.$ZodIssue);
  if (issue.code !== "invalid_union") return issue;
  const branch = issue.errors.find((errors) => errors.some(({ path }) => path.length > 0));
  if (!branch) return issue;
  const inner = mostTelling(branch);
  return { ...inner, path: [...issue.path, ...inner.path] };
}

function explain(issue: z.core.$ZodIssue, field: FieldPath, kind: DocumentKind): string {
  const key = field.findLast((part) => typeof part === "string");
  const each = typeof field.at(-1) === "number" ? "each of " : "";
  const name = key === undefined ? `a ${kind}` : `${each}"${key}"`;
  if (issue.code === "unrecognized_keys") return `unknown field ${name}. Check its spelling against ${PAGES[kind]}.`;
  if (issue.input === undefined) return `${name} is missing. Add it.`;
  const got = typeof issue.input === "object" ? "" : ` (got ${clip(JSON.stringify(issue.input), 60)})`;
  if (field[0] === "version" && Number(issue.input) > 1)
    return `this release reads version 1 of a ${kind}${got}. Upgrade goal.ts.`;
  return `${name} must be ${requirement(issue)}${got}. See ${PAGES[kind]}.`;
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
};

function requirement(issue: z.core.$ZodIssue): string {
  const unit = "origin" in issue && issue.origin === "string" ? " characters long" : "";
  switch (issue.code) {
    case "invalid_value":
      return either(issue.values.map(String));
    case "invalid_type":
      return TYPE_NAMES[issue.expected] ?? "a set of fields";
    case "too_small":
      return issue.origin === "number" ? `at least ${issue.minimum}` : "not empty";
    case "too_big":
      return `at most ${issue.maximum}${unit}`;
    default:
      return issue.message;
  }
}

/** Where a field starts, or failing that, the nearest thing that holds it. */
function offsetOf(document: Document, field: FieldPath): number {
  if (field.length === 0) return document.contents?.range?.[0] ?? 0;
  const parent = document.getIn(field.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === field.at(-1))?.key
    : document.getIn(field, true);
  return ((isScalar(node) || isMap(node)) && node.range?.[0]) || offsetOf(document, field.slice(0, -1));
}
