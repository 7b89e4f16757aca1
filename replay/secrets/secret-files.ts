import { holdsOwnKey, maskKeys } from "./secrets.ts";
import { holdsMarkedKey } from "./shapes.ts";
import { isSecretFile } from "./sources.ts";

/** As often as not, these hold only settings or a public certificate. */
const MAY_BE_PUBLIC = /\.(?:npmrc|pem)$/;

/** Whether a file must stay out of a commit. In source, only a key that is certain counts, since tests are full of passwords. */
export function holdsSecret(path: string, text: string): boolean {
  if (holdsMarkedKey(text) || holdsOwnKey(text)) return true;
  if (!isSecretFile(path)) return false;
  return !MAY_BE_PUBLIC.test(path) || (!text.includes("BEGIN CERTIFICATE") && maskKeys(text) !== text);
}
