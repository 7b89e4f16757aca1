import { extname, join } from "node:path";

/** The single-file build defines this, as it has no folder of fixtures beside it. */
declare const EMBEDDED_FILES: Record<string, string> | undefined;

const embedded = typeof EMBEDDED_FILES === "undefined" ? undefined : EMBEDDED_FILES;
const EMBEDDED_FOLDER = "(bundled)/";

/** The files under fixtures/ that commands fall back on. */
export const SHIPPED = {
  example: "sessions/overnight.jsonl",
  history: "history/shop.jsonl",
  prompt: "prompts/v1.md",
  promptV2: "prompts/v2.md",
  suite: "suites/starter.suite.yaml",
  cassette: "suites/starter.cassette.jsonl",
  baseline: "suites/starter.baseline.json",
} as const;

export function shippedPath(name: keyof typeof SHIPPED): string {
  if (embedded) return EMBEDDED_FOLDER + SHIPPED[name];
  return join(import.meta.dirname, "../../fixtures", SHIPPED[name]);
}

/** The starter suite's own files, in whichever copy of the package. No command writes to them. */
export function isOfStarter(path: string): boolean {
  return /(?:^|\/)(?:fixtures|\(bundled\))\/suites\/starter\.[\w.]+$/.test(path.replaceAll("\\", "/"));
}

export function embeddedText(path: string): string | undefined {
  const portable = path.replaceAll("\\", "/");
  return portable.startsWith(EMBEDDED_FOLDER) ? embedded?.[portable.slice(EMBEDDED_FOLDER.length)] : undefined;
}

/** The script that starts this copy's command line: the bundle itself, or the source or its build. */
export function commandLinePath(): string {
  const filename = import.meta.filename;
  return embedded ? filename : join(import.meta.dirname, `../cli/main${extname(filename)}`);
}
