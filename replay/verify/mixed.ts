// Files that hold both tests and source: the base's test parts, put together with the new rest.

import { isDeepStrictEqual } from "node:util";
import { XMLBuilder, XMLParser } from "fast-xml-parser";
import * as jsonc from "jsonc-parser";
import * as toml from "smol-toml";
import * as yaml from "yaml";
import { asObject, isObject, stringsIn } from "../files/json.ts";
import { isTestFile } from "../toolchains/files.ts";
import { TOOLCHAINS } from "../toolchains/table.ts";
import type { Mixed } from "../toolchains/toolchain.ts";

type Structured = Extract<Mixed, { format: string }>;

const MIXED = TOOLCHAINS.flatMap(({ mixed = [] }) => mixed);
const XML = { ignoreAttributes: false, parseTagValue: false };
/** A rule or a variable of a Makefile, or a section of an INI file. */
const HEADING = /^(?:\[.+\]|@?([^\s:=#]+)[^:=\n]*(?:[:=]|$))/;

const FORMATS: Record<Structured["format"], { read(text: string): unknown; write(value: unknown): string }> = {
  json: { read: (text) => structuredClone(jsonc.parse(text)), write: (value) => `${JSON.stringify(value, null, 2)}\n` },
  toml: { read: (text) => structuredClone(toml.parse(text)), write: (value) => toml.stringify(value) },
  yaml: { read: (text) => yaml.parse(text), write: (value) => yaml.stringify(value) },
  xml: {
    read: (text) =>
      new XMLParser({ ...XML, isArray: (name) => /^(?:plugin|dependency|module|profile)$/.test(name) }).parse(text),
    write: (value) => new XMLBuilder({ ...XML, format: true }).build(value),
  },
  sections: { read: sectionsOf, write: (value) => Object.values(asObject(value)).join("") },
};

export function mixedOf(path: string): Mixed | undefined {
  return MIXED.find(({ file }) => file.test(path));
}

/** The tasks that a file defines, each with its text. */
export function tasksIn(path: string, text: string): { name: string; text: string }[] {
  const mixed = mixedOf(path);
  if (!mixed || !("format" in mixed) || !mixed.tasks) return [];
  const below = (value: unknown, parent: string): { name: string; text: string }[] =>
    Object.entries(asObject(value)).flatMap(([name, part]) =>
      mixed.tasks?.test(parent + name)
        ? [{ name, text: stringsIn(part).join("\n") }]
        : below(part, `${parent}${name}.`),
    );
  return below(read(mixed, text), "");
}

/** The packages that a manifest names, each with what it says of its version. */
export function dependenciesIn(path: string, text: string): Map<string, string> {
  const { at, line } = TOOLCHAINS.flatMap(({ declares = [] }) => declares).find(({ file }) => file.test(path)) ?? {};
  const mixed = mixedOf(path);
  if (line) return new Map([...text.matchAll(line)].map(([, name = "", version = ""]) => [name, version.trim()]));
  if (!at || !mixed || !("format" in mixed)) return new Map();
  const entryOf = (item: unknown): [string, string] => {
    const [, name = "", version = ""] = /^([\w.-]*)(.*)/.exec(`${asObject(item).artifactId ?? item}`) ?? [];
    return [name, version];
  };
  const below = (value: unknown, place: string): [string, string][] => {
    if (at.test(place) && Array.isArray(value)) return value.map(entryOf);
    return Object.entries(asObject(value)).flatMap(([name, part]): [string, string][] =>
      at.test(place) ? [[name, JSON.stringify(part)]] : below(part, place ? `${place}.${name}` : name),
    );
  };
  return new Map(below(read(mixed, text), ""));
}

type IsReached = (task: string) => boolean;

/** It gives `now` itself if the test parts are the same. */
export function withBaseTests(mixed: Mixed, base: string, now: string, isReached: IsReached): string {
  if (!("format" in mixed)) return mixed.withTestsOf(base, now);
  const latest = read(mixed, now);
  // What cannot be read cannot be taken apart.
  if (latest === undefined) return base;
  const merged = merge({ mixed, isReached, path: "", name: "" }, read(mixed, base) ?? {}, latest) ?? {};
  return isDeepStrictEqual(merged, latest) ? now : FORMATS[mixed.format].write(merged);
}

/** A value's place in a file: its dotted `path`, whose last key is `name`. */
interface Place {
  mixed: Structured;
  isReached: IsReached;
  path: string;
  name: string;
}

/** The base's value where it belongs to the tests, and otherwise the latest. Undefined leaves the key out. */
function merge(place: Place, old: unknown, latest: unknown): unknown {
  const { mixed, path } = place;
  if (isTaskOfCheck(place, old)) {
    const isSameBuild = typeof old === "string" && withoutSourceNames(old) === withoutSourceNames(`${latest}`);
    return isSameBuild ? latest : old;
  }
  if (mixed.testParts?.test(path)) return old;

  const oldItems = Array.isArray(old) ? old : [];
  const latestItems = Array.isArray(latest) ? latest : [];
  if (mixed.growing?.test(path)) {
    const removed = oldItems.filter((item) => !latestItems.includes(item));
    return Array.isArray(old) ? [...latestItems, ...removed] : (latest ?? old);
  }
  if (oldItems.some(isObject) || latestItems.some(isObject)) {
    const items = Object.values(asObject(merge(place, byName(oldItems), byName(latestItems))));
    return items.length > 0 || latest ? items : undefined;
  }
  return isObject(old) || isObject(latest) ? mergeKeys(place, old, latest) : latest;
}

/** A task that is new excuses nothing, unless it runs by itself around one that was there. */
function isTaskOfCheck({ mixed, isReached, path, name }: Place, old: unknown): boolean {
  return mixed.tasks?.test(path) === true && isReached(name) && (old !== undefined || /^(?:pre|post)/.test(name));
}

function mergeKeys(place: Place, old: unknown, latest: unknown): unknown {
  const [before, after] = [asObject(old), asObject(latest)];
  const parts = Object.keys({ ...after, ...before }).flatMap((name) => {
    const path = place.path ? `${place.path}.${name}` : name;
    const part = merge({ ...place, path, name }, before[name], after[name]);
    return part === undefined ? [] : [[name, part]];
  });
  if (parts.length > 0 || isDeepStrictEqual(latest, {})) return Object.fromEntries(parts);
  return isObject(latest) ? undefined : latest;
}

function read({ format }: Structured, text: string): unknown {
  try {
    return FORMATS[format].read(text.replace(/^\ufeff/, "")) ?? {};
  } catch {
    return undefined;
  }
}

function byName(items: unknown[]): Record<string, unknown> {
  const named: Record<string, unknown> = {};
  for (const [index, item] of items.entries()) {
    const name = `${asObject(item).artifactId ?? asObject(item).name ?? asObject(item).id ?? `#${index}`}`;
    named[name in named ? `${name}#${index}` : name] = item;
  }
  return named;
}

/** A build may come to name another source file, and still be the same build. */
function withoutSourceNames(text: string): string {
  const isSourceName = (word: string): boolean => !isTestFile(word) && /\.(?:[cho]|cc|[ch]pp)$/.test(word);
  return text
    .split(/\s+/)
    .filter((word) => !isSourceName(word))
    .join(" ");
}

function sectionsOf(text: string): Record<string, string> {
  const isIni = /^\[.+\]\s*$/m.test(text) && !/^\t/m.test(text);
  const sections: Record<string, string> = {};
  let name = "#";
  for (const line of text.split("\n")) {
    const heading = HEADING.exec(line.trimEnd());
    if (heading && (!isIni || !heading[1])) name = heading[1] ?? heading[0];
    sections[name] = `${sections[name] ?? ""}${line}\n`;
  }
  return sections;
}
