import { addsDependency, flags, type Toolchain } from "./toolchain.ts";

export const RUBY: Toolchain = {
  source: /\.rb$/,
  reads: /\.(?:rb|rake|erb)$/,
  settings: /(?:^|\/)(?:\.rspec|\.rubocop\.yml|Rakefile)$/,
  hasHashComments: true,
  directive: /frozen_string_literal/,
  test: /^[ \t]*(?:it|test) ["']/,
  skip: /^[ \t]*(?:skip|pending)(?: ["']|$)/,
  failedTest: /^rspec \S+ # (.+)$/,
  launcher: /^bundle exec /,
  taskRunners: { rake: [] },
  rewriter: addsDependency("bundle"),
  runners: [
    {
      name: "rspec",
      kind: "test",
      command: /^rspec/,
      valued: flags("-e --example -t --tag -f --format"),
      narrowing: flags("-e --example -t --tag --only-failures"),
      passed: /^[1-9]\d* examples?, 0 failures(?!.*error)/,
      failed: /^\d+ examples?, (?:[1-9]\d* failures?|.*errors? occurred)/,
      empty: /^0 examples/,
      closing: /^Randomized with seed|^Coverage report generated/,
    },
    {
      name: "minitest",
      kind: "test",
      command: /^(?:rails test|ruby(?: -I\S+)*(?= \S*(?:_test|test_\w+)\.rb))/,
      narrowing: flags("-n --name"),
      passed: /^[1-9]\d* runs, \d+ assertions, 0 failures, 0 errors/,
      failed: /^\d+ runs, \d+ assertions, (?:[1-9]|0 failures, [1-9])/,
    },
    {
      name: "rubocop",
      kind: "lint",
      command: /^rubocop/,
      passed: /inspected, no offenses detected/,
      failed: /inspected, [1-9]\d* offenses? detected(?:$|, \d+ offenses? auto-?correctable)/,
    },
  ],
};
