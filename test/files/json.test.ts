import { expect, test } from "vitest";
import { asTime } from "../../replay/files/json.ts";

test.each([
  ["2026-01-02 03:04:05", Date.UTC(2026, 0, 2, 3, 4, 5)],
  [-1, NaN],
  [9e15, NaN],
  ["soon", NaN],
])("the time %j is read as %d", (value, time) => {
  expect(asTime(value)).toBe(time);
});
