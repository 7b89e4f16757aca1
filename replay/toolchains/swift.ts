import { flags, type Toolchain } from "./toolchain.ts";

export const SWIFT: Toolchain = {
  source: /\.swift$/,
  testFiles: /Tests?\.swift$/,
  skip: /\bXCTSkip/,
  isCompiled: true,
  runners: [
    {
      name: "swift test",
      kind: "test",
      command: /^(?:swift test|xcodebuild(?= (?:.* )?test(?: |$)))/,
      valued: flags("--filter -scheme -project -workspace -destination -configuration -sdk"),
      narrowing: flags("--filter"),
      prebuilt: / --skip-build\b/,
      passed: /^Executed [1-9]\d* tests?, with 0 failures/,
      failed: /^Executed \d+ tests?, with [1-9]\d* failures?|Test run with \d+ tests? .*failed after/,
    },
    { name: "swift build", kind: "build", command: /^swift build/, passed: /^Build complete!/ },
  ],
};
