import { secretsOfProject } from "./project-secrets.ts";
import { maskKeys, ownKeysIn } from "./secrets.ts";
import { markedKeysIn } from "./shapes.ts";
import { isSecretFile } from "./sources.ts";

/** As often as not, these hold only settings or a public certificate. */
const MAY_BE_PUBLIC = /\.(?:npmrc|pem)$/;

/**
 * What must stay out of a commit in a file of the project at `root`. For a file of secrets, that is its name and text.
 * In source only a key that is certain counts, since tests are full of passwords.
 */
export function secretsIn(root: string, path: string, text: string): string[] {
  const keys = [
    ...markedKeysIn(text).map((span) => text.slice(...span)),
    ...ownKeysIn(text),
    ...secretsOfProject(root).certain.filter((value) => text.includes(value)),
  ];
  const isPublic = MAY_BE_PUBLIC.test(path) && (text.includes("BEGIN CERTIFICATE") || maskKeys(text) === text);
  return isSecretFile(path) && !isPublic ? [...keys, `${path}: ${text}`] : keys;
}
