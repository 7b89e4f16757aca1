// What stands where a secret would, and is none.

/** A test runs each example. */
export const PLACEHOLDERS = [
  { name: "a shell's variable", example: "$API_KEY", pattern: /^\$(?:[{(]|[A-Z_][A-Z\d_]*$|[a-z_]+$)/ },
  { name: "a gap in a template", example: "<your key>", pattern: /^(?:<[\w -]+>?$|\{\{|\{\w+\}$|%(?:\w+%|[svq])$)/ },
  { name: "a mask", example: "***", pattern: /^(?:\[key(?:$| in | removed[ \d]*\]$)|[*.…]+$)/ },
  { name: "a count", example: "4096", pattern: /^\d{1,5}$/ },
  { name: "a constant", example: "None", pattern: /^(?:[Tt]rue|[Ff]alse|null|[Nn]one|nil|undefined|string)$/ },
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
