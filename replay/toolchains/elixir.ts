import { flags, type Toolchain, testedBy } from "./toolchain.ts";

export const ELIXIR: Toolchain = {
  source: /\.exs?$/,
  hasHashComments: true,
  skip: /@(?:module)?tag :skip/,
  usualTest: testedBy("mix.exs", "mix test"),
  formatter: /^mix format(?: |$)/,
  runners: [
    {
      name: "mix test",
      kind: "test",
      command: /^mix test/,
      narrowing: flags("--only --failed --stale"),
      passed: /^(?:\d+ doctests?, )?[1-9]\d* tests?, 0 failures(?!.* invalid)/,
      failed: /^(?:\d+ doctests?, )?\d+ tests?, (?:[1-9]\d* failures?|.* invalid)/,
      closing: /^Randomized with seed/,
    },
  ],
};
