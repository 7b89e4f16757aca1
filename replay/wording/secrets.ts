import process from "node:process";

export const KEY_MASK = "[key removed]";

const KEY_SHAPES = new RegExp(
  [
    String.raw`-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[A-Za-z0-9+/=\s]|\\[rn])*(?:-----END [A-Z ]*PRIVATE KEY-----)?`,
    String.raw`(?:\b|(?<=\\[nt]))(?:${[
      String.raw`sk-ant-[\w-]{8,}`,
      String.raw`sk-[\w-]{32,}`,
      String.raw`[sr]k_(?:live|test)_\w{16,}`,
      String.raw`(?:gh[pousr]|github_pat|npm|hf)_\w{30,}`,
      String.raw`(?:glpat|xox[abprs])-[\w-]{16,}`,
      "A[KS]IA[0-9A-Z]{16}",
      String.raw`AIza[\w-]{35}`,
      String.raw`eyJ[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]{10,}`,
    ].join("|")})`,
  ].join("|"),
  "g",
);

const KEY_VARIABLES = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];
/** Anything shorter is a placeholder, and masking it would mangle ordinary words. */
const SHORTEST_KEY = 12;

/** Masks whatever is shaped like a well-known kind of key. The result does not depend on the machine. */
export function maskKeyShapes(text: string): string {
  return text.replace(KEY_SHAPES, KEY_MASK);
}

/** Also masks this process's own credentials, whatever their shape. All that is printed or stored passes here. */
export function maskKeys(text: string): string {
  return KEY_VARIABLES.map((name) => process.env[name] ?? "")
    .filter((key) => key.length >= SHORTEST_KEY)
    .reduce((masked, key) => masked.replaceAll(key, KEY_MASK), maskKeyShapes(text));
}
