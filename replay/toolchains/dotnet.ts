import { flags, type Toolchain } from "./toolchain.ts";

const solution = /\.slnx?$/;

export const DOTNET: Toolchain = {
  source: /\.[cf]s$/,
  reads: /\.(?:[cf]s|[cf]sproj|sln|razor)$/,
  testFiles: /Tests?\.cs$/,
  test: /\[(?:Fact|Theory|Test)\]/,
  suppression: /#pragma warning disable/,
  skip: /\(Skip ?=/,
  formatter: /^dotnet format(?: |$)/,
  isCompiled: true,
  runners: [
    {
      name: "dotnet test",
      kind: "test",
      command: /^dotnet test/,
      valued: flags("--filter -c --configuration -v --verbosity -l --logger -f --framework"),
      narrowing: flags("--filter"),
      prebuilt: / --no-build\b/,
      everything: solution,
      passed: /^Passed! +- Failed: +0, Passed: +[1-9]/,
      failed: /^Failed! +- Failed:/,
      empty: /^Skipped! +- Failed:|^No test (?:is available|matches)/,
      // A project's failure is not told again at the end.
      opening: /^Determining projects to restore/,
      isPiecemeal: true,
    },
    {
      name: "dotnet build",
      kind: "build",
      command: /^dotnet build/,
      valued: flags("-c --configuration -v --verbosity"),
      everything: solution,
      passed: /^0 Error\(s\)$/,
      failed: /^[1-9]\d* Error\(s\)$/,
      closing: /^Time Elapsed /,
    },
  ],
};
