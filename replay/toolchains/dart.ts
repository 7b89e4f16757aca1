import { flags, type Toolchain } from "./toolchain.ts";

export const DART: Toolchain = {
  source: /\.dart$/,
  skip: /, skip: ["']/,
  formatter: /^dart format(?: |$)/,
  runners: [
    {
      name: "flutter test",
      kind: "test",
      command: /^(?:flutter|dart) test/,
      narrowing: flags("--name --plain-name -n"),
      passed: /\+[1-9]\d*(?: ~\d+)?: All tests passed!$/,
      failed: /: Some tests failed\.$/,
    },
  ],
};
