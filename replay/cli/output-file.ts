import { writeText } from "../files/write-text.ts";
import { log } from "./terminal.ts";

export function writeReport(path: string, text: string): void {
  writeText(path, text);
  log.info(`Wrote ${path}`);
}
