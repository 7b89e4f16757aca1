import { flags, type Toolchain } from "./toolchain.ts";

export const C: Toolchain = {
  source: /\.(?:[ch](?:pp|xx)?|cc)$/,
  reads: /\.(?:[ch](?:pp|xx)?|cc|cmake)$/,
  skip: /\bDISABLED_\w+\)|GTEST_SKIP/,
  formatter: /^clang-format(?: |$)/,
  taskRunners: { ninja: [] },
  isCompiled: true,
  runners: [
    {
      name: "ctest",
      kind: "test",
      command: /^ctest/,
      valued: flags("-R -E -L -j -C --test-dir --preset"),
      narrowing: flags("-R -E -L --rerun-failed"),
      prebuilt: /^(?!.* --build-and-test)/,
      passed: /^100% tests passed, 0 tests failed out of [1-9]/,
      failed: /^\d+% tests passed, [1-9]\d* tests failed/,
      empty: /^No tests were found/,
      closing: /^Total Test time /,
    },
    {
      name: "cmake",
      kind: "build",
      command: /^cmake --build \S+/,
      valued: flags("-j --config"),
    },
  ],
};
