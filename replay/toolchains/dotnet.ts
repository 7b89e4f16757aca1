import { flags, type Toolchain } from "./toolchain.ts";

const solution = /\.slnx?$/;

export const DOTNET: Toolchain = {
  source: /\.[cf]s$/,
  reads: /\.(?:[cf]s|[cf]sproj|sln|razor)$/,
  testFiles: /Tests?\.cs$/,
  suite: /(?<![\w.*])[A-Z][\w.]*\.\w*Tests?(?=\/|\.[cf]sproj|\s|$)/,
  leftovers: /(?:^|\/)(?:obj|bin)\/(?:Debug|Release)(?:\/|$)/,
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
      // It speaks the user's language, in which the counts keep their order.
      passed: /^[^:!]+! +[-–] [^:]+: +0, [^:]+: +[1-9]\d*, [^:]+: +\d+, /,
      failed: /^Failed! +- Failed:|^[^:!]+! +[-–] [^:]+: +[1-9]\d*, [^:]+: +\d+, /,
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
      passed: /^0 (?:Erro\w*|Erreur|Fehler)(?:\(s\))?$/,
      failed: /^[1-9]\d* (?:Erro\w*|Erreur|Fehler)(?:\(s\))?$/,
      closing: /^\D+ \d\d:\d\d:\d\d\.\d\d$/,
    },
  ],
};
