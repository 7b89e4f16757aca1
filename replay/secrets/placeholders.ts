// What stands where a secret would, and is none.

/** A test runs each example. */
export const PLACEHOLDERS = [
  { name: "a shell's variable", example: "$API_KEY", pattern: /^\$(?:[{(]|[A-Z_][A-Z\d_]*$|[a-z_]+$)/ },
  { name: "a gap in a template", example: "<your key>", pattern: /^(?:<[\w -]+>?$|\{\{|\{\w+\}$|%(?:\w+%|[svq])$)/ },
  { name: "a mask", example: "***", pattern: /^(?:\[key(?:$| in | removed[ \d]*\]$)|[*.…]+$)/ },
  { name: "a count", example: "4096", pattern: /^\d{1,5}$/ },
  { name: "a constant", example: "None", pattern: /^(?:[Tt]rue|[Ff]alse|null|[Nn]one|nil|undefined|string)$/ },
  {
    name: "a version, or a range of them",
    example: "^9.0.2",
    pattern:
      /^(?:(?:[\^~]|[<>=]=? ?)\d{1,4}(?:\.[\dx*]{1,4}){0,2}(?:-[a-z]+\.?\d*)?(?:,? ?(?:\|\| )?[\^~<>=]+[\d.]+)*|\d{1,3}(?:\.\d{1,3}){1,2}|workspace:\S+|catalog:\w*|latest)$/,
  },
  {
    name: "a word of a permission or a mode",
    example: "same-origin",
    pattern: /^(?:read|write|inherit|include|omit|same-origin|Bearer)$/,
  },
  {
    name: "code that reads a value",
    example: "self.token",
    pattern: /^(?:process\.env|os\.environ|(?:self|this)\.\w+$)/,
  },
  { name: "a call", example: "readToken()", pattern: /^[a-z_]{3,}(?:[.A-Z][a-z_]{2,})*[([](?:\W|[a-z_.]*\W?$)/ },
];

export function isPlaceholder(value: string): boolean {
  return PLACEHOLDERS.some(({ pattern }) => pattern.test(value));
}
