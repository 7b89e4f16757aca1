// What a file is to a check, by its name, and whether an edit of it touches more than comments.

import { CLIENTS } from "../transcripts/clients/table.ts";
import { inAnyLanguage, TOOLCHAINS } from "./table.ts";
import { anyOf } from "./toolchain.ts";

const SOURCE = inAnyLanguage("source");
const TEST = inAnyLanguage("testFiles");
const HOLDS_TESTS = inAnyLanguage("holdsTests");
const SETTINGS = inAnyLanguage("settings");
const MANIFEST = inAnyLanguage("manifests");
const LEFTOVER = inAnyLanguage("leftovers");
const GENERATED = inAnyLanguage("generated");
const GENERATORS_HEADING = /^\W*.{0,60}(?:@generated|(?:auto-?|automatically |code |file )generated)/im;
const DEPENDENCIES = inAnyLanguage("dependencies");
const INSTALLERS_FILE = inAnyLanguage("installersFiles");
const CACHE = inAnyLanguage("caches");
const CLIENTS_FILES = anyOf(...CLIENTS.map(({ ownFiles }) => ownFiles));
const FIXTURE = /(?:^|\/)(?:testdata|fixtures?|__fixtures__|__snapshots__|golden)\//;
const PROSE =
  /\.(?:mdx?|rst|adoc|png|jpe?g|gif|svg|pdf)$|(?:^|\/)(?:(?:README|LICEN[CS]E|NOTICE|CHANGELOG|CHANGES|AUTHORS|NOTES|TODO)(?:\.txt)?|CODEOWNERS|\.gitignore|\.gitattributes|\.editorconfig)$|\.env\.(?:example|sample)$|^(?:docs?|notes|plans)(?:\/|$)|(?:^|\/)(?:notes|todo|progress|plan)\.txt$|^(?:changelog\.d|newsfragments)\/|(?:^|\/)\.(?:github|vscode|idea)\/|^\.(?!cargo|mvn|config|yarn|bundle|mise|ci)[\w-]+\//i;
const BUILD_INPUT = /(?:^|\/)(?:requirements|constraints|CMakeLists)[^/]*\.txt$/;

export function isSource(path: string): boolean {
  return SOURCE.test(path);
}

export function isTestFile(path: string): boolean {
  return TEST.test(path);
}

/** It lies in a folder of the tests' data. */
export function isFixture(path: string): boolean {
  return FIXTURE.test(path);
}

export function holdsTests(path: string): boolean {
  return TEST.test(path) || HOLDS_TESTS.test(path);
}

/** It only says how a check runs. */
export function isSettings(path: string): boolean {
  return SETTINGS.test(path);
}

/** It says how a check runs, and much else. */
export function isManifest(path: string): boolean {
  return MANIFEST.test(path);
}

/** Documentation, pictures, and the hidden folders of editors, agents and other tools. A .txt file may be data. */
export function isProse(path: string): boolean {
  const isAside = PROSE.test(path) || CLIENTS_FILES.test(path);
  const isPage =
    /(?:^|\/)(?:src|app|pages|templates?)\/|^prompts\//.test(path) &&
    !/(?:README|CHANGELOG|AGENTS|CLAUDE)[^/]*$|\/docs?\//i.test(path);
  return isAside && !isPage && !BUILD_INPUT.test(path) && !FIXTURE.test(path) && !isSource(path);
}

/** What running things leaves behind. */
export function isLeftover(path: string): boolean {
  return LEFTOVER.test(path) && !FIXTURE.test(path) && !/expected|golden|^patches\//.test(path);
}

/** Of the files that git ignores, what a build makes: by its name, or by what it says of itself if it is source. */
export function isGenerated(path: string, textOf: () => string): boolean {
  return GENERATED.test(path) || (isSource(path) && GENERATORS_HEADING.test(textOf().slice(0, 300)));
}

/** An escaped quote opens none, or a string that is never closed would be searched again from each. */
export const STRING = String.raw`(?<!\\)(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')`;
/** An edit may show only the middle of a block. Its lines have words, which `* 2` or `* rate;` has not. */
const INSIDE_A_COMMENT = String.raw`^[ \t]*\*(?:\/| (?=@|\W*[A-Z]\w+\W*$|.*\w\w,? \w).*)?$`;
const DIRECTIVE = inAnyLanguage("directive");
const SLASHES = new RegExp(
  String.raw`(${STRING}|\x60[^\x60]*\x60|\\.|:\/\/)|\/\/.*|\/\*[\s\S]*?\*\/|${INSIDE_A_COMMENT}`,
  "gm",
);
const HASHES = new RegExp(
  String.raw`(?<=(?:^|:\n)[ \t]*)"""[\s\S]*?"""(?=[ \t]*$)|("""[\s\S]*?"""|${STRING})|(?<=^|\s)#.*`,
  "gm",
);

const ANY_STRING = String.raw`(${STRING}|\x60[^\x60]*\x60)`;
/** What a formatter changes as it wraps a line: space inside brackets and beside punctuation, and a last comma. */
const LAYOUT = new RegExp(
  String.raw`${ANY_STRING}|^\s+|\s+$|(?<=[([{,;>=])\s+|(?:,\s*|(?<!\s)\s+)(?=[)\]}])|(?<!\s)\s+(?=[<>.]|\/>)`,
  "g",
);
const WORD_GAP = new RegExp(String.raw`${ANY_STRING}|(?<!\breturn)\s+`, "g");

/** Or only in how its lines are wrapped. */
export function differsOnlyInComments(path: string, before: string, after: string): boolean {
  const usesHashes =
    /\.(?:sh|ya?ml|toml)$/.test(path) ||
    TOOLCHAINS.some(({ source, hasHashComments }) => hasHashComments && source.test(path));
  if (!usesHashes && !isSource(path)) return false;
  const [old = "", now = ""] = [before, after].map((text) =>
    text.replace(usesHashes ? HASHES : SLASHES, (match, string) => (string || DIRECTIVE.test(match) ? match : "")),
  );
  // Most edits are told apart by this, which is quick.
  if (old.replace(/[\s,]+/g, "") !== now.replace(/[\s,]+/g, "")) return false;
  const codeOf = (code: string): string => {
    // Where comments begin with "#", indentation may be syntax.
    if (usesHashes) return code.replace(/\s*\n/g, "\n").replace(/^\n|\s+$/g, "");
    return code.replace(LAYOUT, (_, string = "") => string).replace(WORD_GAP, (_, string = " ") => string);
  };
  return codeOf(old) === codeOf(now);
}

/** These two take a folder with a slash at its end. */
export function isDependencies(path: string): boolean {
  return DEPENDENCIES.test(path);
}

export function isCache(path: string): boolean {
  return CACHE.test(path);
}

/** Besides build state, such a folder may hold generated files that a check needs. */
export function isBuildFolder(path: string): boolean {
  return /(?:^|\/)_?build\/$/.test(path);
}

export function isInstallersFile(path: string): boolean {
  return INSTALLERS_FILE.test(path);
}
