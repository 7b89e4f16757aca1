// Each row of the tables that find secrets carries an example. Here the row is held to it.
import { expect, test } from "vitest";
import { isSecretName, PLACES_AFTER_A_NAME, SECRET_WORDS } from "../../replay/secrets/names.ts";
import { PLACEHOLDERS } from "../../replay/secrets/placeholders.ts";
import { PLACES } from "../../replay/secrets/places.ts";
import { READABLE_PLACES } from "../../replay/secrets/readable.ts";
import { Secrets } from "../../replay/secrets/secrets.ts";

/** It looks neither random nor like a password, so only its place can give it away. */
const SECRET = "marigold9";

test.each([...PLACES_AFTER_A_NAME, ...PLACES])("a secret is found in $name", ({ example, patterns }) => {
  const text = example.replace("§", SECRET);
  const found = patterns.flatMap((pattern) => [...text.matchAll(new RegExp(pattern, "gim"))]);
  expect(found.map(({ groups }) => groups.secret).join()).toContain(SECRET);
  expect(new Secrets().mask(text)).not.toContain(SECRET);
});

test.each(SECRET_WORDS)("$name is a secret's name", ({ example, pattern }) => {
  expect([new RegExp(pattern, "i").test(example), isSecretName(example)]).toEqual([true, true]);
  expect(new Secrets().mask(`${example.replace("=…", "")}=${SECRET}`)).not.toContain(SECRET);
});

test.each(PLACEHOLDERS)("$name is no secret", ({ example, pattern }) => {
  expect(example).toMatch(pattern);
  expect(new Secrets().mask(`TOKEN="${example}"`)).toBe(`TOKEN="${example}"`);
});

test.each(READABLE_PLACES)("$name stays readable", ({ example, pattern }) => {
  expect(example).toMatch(new RegExp(pattern));
  expect(new Secrets().mask(example)).toBe(example);
  const withSecret = `${example} DB_PASSWORD=${SECRET}`;
  expect(new Secrets().mask(withSecret)).toBe(`${example} DB_PASSWORD=[key removed]`);
});
