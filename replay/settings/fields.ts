// Parts of the schemas of files that people write by hand.

import * as z from "zod/mini";

export function described<Schema extends z.ZodMiniType>(
  schema: Schema,
  description: string,
): z.ZodMiniOptional<Schema> {
  const optional = z.optional(schema);
  z.globalRegistry.add(optional, { description });
  return optional;
}

/** Takes "Not met" and "NOT_MET" for "not-met". */
export function word<const Words extends readonly [string, ...string[]]>(words: Words) {
  const respell = (value: unknown): unknown => {
    const spelled =
      typeof value === "string"
        ? value
            .trim()
            .toLowerCase()
            .replace(/[\s_]+/g, "-")
        : "";
    return words.includes(spelled) ? spelled : value;
  };
  return z.pipe(z.transform(respell), z.enum(words));
}

export const text = z.string().check(z.trim(), z.minLength(1));
