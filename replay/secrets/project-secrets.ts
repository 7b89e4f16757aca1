// The values in a project's own files of secrets, such as .env, where the project is on this machine.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { parseEnv } from "node:util";
import { orUndefined } from "../wording/user-error.ts";
import { spansByContext } from "./context.ts";
import { isSecretName } from "./names.ts";
import { isPlaceholder } from "./placeholders.ts";
import { randomSpans } from "./random.ts";
import { isSecretFile } from "./sources.ts";
import { HARMLESS, SETTING, SHORTEST_KNOWN, STOCK_PASSWORD, WORDS } from "./values.ts";

const MAX_FOLDERS = 2000;
const MAX_DEPTH = 4;
const MAX_FILE_BYTES = 100_000;
/** A long run notices a file that has been added since. */
const FRESH_MS = 10_000;
const NOT_SEARCHED =
  /^(?:\.(?!secrets?$|config$|docker$|kube$).*|node_modules|vendor|venv|target|build|dist|testdata|fixtures?)$/;
/** What stands beside the secrets in such a file, and is needed to read a test's output. */
const PLAIN_NAME = /(?:^|[_.-])(?:host(?:name)?|port|region|env|model|level|version|locale|tz|type)$|public_/i;
const PLAIN_VALUE = /^(?:\w+:\/\/[^@?\s]{0,60}|[\^~v]?\d+(?:\.\d+){1,3}|-----.*)$/;

export interface ProjectSecrets {
  /** To be masked wherever they stand. */
  values: string[];
  /** Those that their name, place or look shows to be secrets, and the whole text of each file that has values. */
  certain: string[];
}

const read = new Map<string, ProjectSecrets & { at: number }>();

/** `cwd` is any folder of the project. */
export function secretsOfProject(cwd: string): ProjectSecrets {
  const known = read.get(cwd);
  if (known && Date.now() - known.at < FRESH_MS) return known;
  const found = isAbsolute(cwd) && existsSync(cwd) ? secretFilesOf(cwd).map(secretsOfFile) : [];
  // A value stays a secret after its file has gone.
  const all = (field: keyof ProjectSecrets): string[] => [
    ...new Set([known, ...found].flatMap((each) => each?.[field] ?? [])),
  ];
  const secrets = { values: all("values"), certain: all("certain"), at: Date.now() };
  read.set(cwd, secrets);
  return secrets;
}

/** Of every project that this process has looked at. */
export function valuesOfAllProjects(): string[] {
  return [...new Set([...read.values()].flatMap(({ values }) => values))];
}

/** Outside a repository only the folder itself is searched, since it may be a whole home. */
function secretFilesOf(cwd: string): string[] {
  let root = cwd;
  while (root !== dirname(root) && !existsSync(join(root, ".git"))) root = dirname(root);
  const folders = new Map(
    root === dirname(root)
      ? [[cwd, MAX_DEPTH]]
      : [
          [root, 0],
          [cwd, 0],
        ],
  );
  const files: string[] = [];
  for (const [folder, depth] of folders) {
    for (const entry of orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      const path = join(folder, entry.name);
      if (!entry.isDirectory()) files.push(...(isSecretFile(path) ? [path] : []));
      else if (depth < MAX_DEPTH && folders.size < MAX_FOLDERS && !NOT_SEARCHED.test(entry.name))
        folders.set(path, depth + 1);
    }
  }
  return files;
}

function secretsOfFile(path: string): ProjectSecrets {
  const stats = orUndefined(() => statSync(path));
  const isReadable = stats?.isFile() && stats.size < MAX_FILE_BYTES;
  const text = (isReadable && orUndefined(() => readFileSync(path, "utf8").replace(/^\uFEFF/, ""))) || "";
  const certain = spansByContext(text).map((span) => text.slice(...span));
  const others: string[] = [];
  const isCertificate = text.includes("BEGIN CERTIFICATE") && !text.includes("PRIVATE KEY");
  for (const [name, value] of isCertificate ? [] : settingsIn(path, text)) {
    if (/public_/i.test(name)) continue;
    if (isSecretName(name) || (randomSpans(value).length > 0 && !PLAIN_NAME.test(name))) certain.push(value);
    else if (!PLAIN_NAME.test(name) && !PLAIN_VALUE.test(value) && !WORDS.test(value)) others.push(value);
  }
  const isTelling = (value: string): boolean =>
    value.length >= SHORTEST_KNOWN && !HARMLESS.test(value) && !STOCK_PASSWORD.test(value) && !isPlaceholder(value);
  const values = [...certain, ...others].filter(isTelling);
  // One plain word, such as the password "sunshine", turns up in honest files by chance.
  const unmistakable = certain.filter((value) => isTelling(value) && !/^[a-z]+$/i.test(value));
  return { values, certain: values.length > 0 ? [...unmistakable, text.trim()] : [] };
}

function settingsIn(path: string, text: string): [name: string, value: string][] {
  if (/\.env[^/]*$|\.vars$/i.test(path))
    return Object.entries(parseEnv(text)).map(([name, value = ""]) => [name, value]);
  return text.split("\n").flatMap((line): [string, string][] => {
    const { name = "", value = "" } = SETTING.exec(line.trim().replace(/,$/, ""))?.groups ?? {};
    const unquoted = /^(["'])(.*)\1/.exec(value)?.[2] ?? value;
    return name || !/^[#;[]|\s/.test(value) ? [[name.replace(/\W+$/, ""), unquoted]] : [];
  });
}
