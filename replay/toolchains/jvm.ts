import { flags, type Toolchain, testedBy } from "./toolchain.ts";

const maven = {
  placing: flags("-f --file"),
  valued: flags("-pl --projects -f --file -P -s -T"),
  everything: flags("clean compile test-compile test verify package install"),
  passed: /^\[INFO\] BUILD SUCCESS$/,
  failed:
    /^\[(?:INFO|ERROR)\] (?:BUILD FAILURE|Failed to execute goal|Tests run: \d+, Failures: (?:[1-9]|0, Errors: [1-9])|-> \[Help 1\]|\[Help 1\])/,
  closing: /^\[INFO\](?: -+| Total time: .*| Finished at: .*)?$/,
};
const gradle = {
  placing: flags("-p --project-dir"),
  valued: flags("--tests -x -p --project-dir"),
  everything: flags("clean test check build assemble"),
  passed: /^BUILD SUCCESSFUL in /,
  failed: /^BUILD FAILED in /,
  closing: /^\d+ actionable tasks?: |^Configuration cache entry |^Consider enabling configuration cache /,
};

export const JVM: Toolchain = {
  source: /\.(?:java|kts?|scala)$/,
  reads: /\.(?:java|kts?|scala|groovy|gradle)$|(?:^|\/)pom\.xml$/,
  testFiles: /Tests?\.(?:java|kt)$/,
  settings: /(?:^|\/)(?:\.mvn\/(?:maven|jvm)\.config|checkstyle[\w-]*\.xml|junit-platform\.properties)$/,
  manifests: /(?:^|\/)(?:pom\.xml|build\.gradle(?:\.kts)?)$/,
  mixed: [
    {
      file: /(?:^|\/)pom\.xml$/,
      format: "xml",
      testParts:
        /\.plugin\.[\w-]*(?:surefire|failsafe|jacoco|checkstyle|spotbugs|pmd)|\.build\.test\w+$|\.configuration\.(?:skip|test\w*)$|\.properties\.(?:.*(?:skip|test|surefire|jacoco|[gG]roups|argLine))(?!.*version$)|\.activation$|^project\.packaging$/i,
      growing: /\.modules\.module$|\.dependency\.(?:junit|testng)[\w-]*$/,
    },
    { file: /(?:^|\/)build\.gradle(?:\.kts)?$/, withTestsOf: withNewDependencies },
  ],
  caches: /(?:^|\/)\.gradle\/$/,
  declares: [{ file: /(?:^|\/)pom\.xml$/, at: /^project\.dependencies\.dependency$/ }],
  stopsEarly: /^\[INFO\] .* SKIPPED$|COMPILATION ERROR|^BUILD FAILED/,
  usualTest: testedBy("pom.xml", "mvn -B test"),
  reporting: {
    reports: ["target/{surefire,failsafe}-reports/TEST-*.xml", "build/test-results/**/*.xml"],
    reportsHold: /^> Task \S*:\w*[tT]est UP-TO-DATE$/m,
  },
  failedTest: /^\[ERROR\] +(\w+\.\w+):\d+|^(\S+ > .+) FAILED$/,
  test: /@(?:Parameterized)?Test\b/,
  skip: /@(?:Disabled|Ignore)\b|\bassume(?:True|False)\(/,
  suppression: /@Suppress(?:Warnings)?\(|\/\/ ?NOSONAR/,
  excuse: /skipTests|testFailureIgnore|ignoreFailures/,
  isCompiled: true,
  runners: [
    {
      ...maven,
      name: "mvn test",
      kind: "test",
      command: /^mvnw?(?= (?:.* )?(?:test|verify|package|install)(?: |$))(?!.* -D(?:skipTests|maven\.test\.skip))/,
      narrowing: flags("-Dtest -Dit.test -Dgroups -pl --projects -N -rf -Dmaven.test.failure.ignore"),
      empty: /^\[INFO\] (?:No tests to run|Tests are skipped|Tests run: 0,)/,
      passed: /^\[(?:INFO|WARNING)\] Tests run: [1-9]\d*, Failures: 0, Errors: 0, Skipped: \d+$/,
      alongside: maven.passed,
      closing: /^\[INFO\]/,
    },
    {
      ...maven,
      name: "mvn compile",
      kind: "build",
      command: /^mvnw?(?= (?:.* )?(?:compile|test-compile|package|install)(?: |$))/,
    },
    {
      ...gradle,
      name: "gradle test",
      kind: "test",
      command: /^gradlew?(?= (?:.* )?\S*(?:[tT]est|check|build)(?: |$))(?!.* -x test)/,
      narrowing: flags("--tests -x"),
      idle: flags("-m"),
      empty: /^> Task \S*:test (?:NO-SOURCE|SKIPPED)$/,
      ran: /^> Task \S*:\w*[tT]est(?: UP-TO-DATE| FROM-CACHE| FAILED)?$/,
    },
    { ...gradle, name: "gradle build", kind: "build", command: /^gradlew?(?= (?:.* )?\S*(?:assemble|compile|build))/ },
  ],
};

/** A build script is a program, any line of which could skip the tests. So only these blocks are taken from the new one. */
function withNewDependencies(base: string, now: string): string {
  return ["plugins", "repositories", "dependencies"].reduce((script, name) => {
    const block = new RegExp(String.raw`^${name} *\{(?:.*\}$|[\s\S]*?^\})`, "m");
    const latest = block.exec(now)?.[0] ?? "";
    return block.test(script) ? script.replace(block, () => latest) : `${script}\n${latest}`;
  }, base);
}
