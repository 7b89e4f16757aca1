import { addsDependency, flags, type Toolchain } from "./toolchain.ts";

export const PHP: Toolchain = {
  source: /\.php$/,
  testFiles: /Tests?\.php$/,
  settings: /(?:^|\/)phpunit\.xml(?:\.dist)?$/,
  mixed: [{ file: /(?:^|\/)composer\.json$/, format: "json", tasks: /^scripts\./ }],
  declares: [{ file: /(?:^|\/)composer\.json$/, at: /^require(?:-dev)?$/ }],
  packages: { manifests: /(?:^|\/)composer\.json$/, locks: { "composer.lock": "composer install --no-interaction" } },
  installersFiles: /\/vendor\/(?:autoload\.php$|bin\/|composer\/)/,
  directive: /@(?:test|dataProvider|depends)\b/,
  skip: /markTest(?:Skipped|Incomplete)/,
  taskRunners: { composer: ["run", "run-script"] },
  rewriter: addsDependency("composer"),
  runners: [
    {
      name: "phpunit",
      kind: "test",
      command: /^(?:phpunit|pest|php artisan test)/,
      valued: flags("--filter --testsuite --group -c"),
      narrowing: flags("--filter --testsuite --group"),
      passed: /^OK \([1-9]\d* tests?, /,
      failed: /^(?:FAILURES|ERRORS)!$/,
    },
  ],
};
