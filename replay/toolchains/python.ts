import { PYTEST_REPORTING } from "./pytest-results.ts";
import { addsDependency, flags, type ProjectView, type Toolchain } from "./toolchain.ts";

export const PYTHON: Toolchain = {
  source: /\.pyi?$/,
  testFiles: /(?:^|\/)(?:test_[^/]*|tests?|conftest)\.py$/,
  settings:
    /(?:^|\/)(?:\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|(?:(?:site|user)customize|pytest|unittest)\.py|\.?pylintrc|\.coveragerc|\.?ruff\.toml|\.flake8|\.?mypy\.ini|pyrightconfig\.json)$|^(?:_?pytest|unittest)\/|\.dist-info\/entry_points\.txt$/,
  manifests: /(?:^|\/)(?:pyproject\.toml|setup\.(?:cfg|py))$/,
  leftovers: /\.pyc$|(?:^|\/)(?:__pycache__|\.pytest_cache|\.mypy_cache|\.venv|\.coverage|htmlcov)(?:\/|$)/,
  generated: /(?:^|\/)_version\.py$|\.egg-info\/|_pb2(?:_grpc)?\.pyi?$|\.(?:so|pyd)$/,
  mixed: [
    {
      file: /(?:^|\/)pyproject\.toml$/,
      format: "toml",
      testParts: /^tool\.(?:pytest|coverage|tox|mypy|(?:based)?pyright|ty|ruff|pylint|flake8)$|\.pytest11$/,
      tasks: /^tool\.(?:poe\.tasks|pdm\.scripts|hatch\.envs\.\w+\.scripts)\./,
    },
    { file: /(?:^|\/)setup\.cfg$/, format: "sections", testParts: /^\[(?:tool:pytest|coverage|flake8|mypy|tox)/ },
  ],
  dependencies: /(?:^|\/)(?:\.?venv[\w.-]*|\.[tn]ox)\/$/,
  caches: /(?:^|\/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.hypothesis)\/$|\.pyc$/,
  installersFiles: /\/bin\/[^/]+$|\.(?:pth|egg-link)$|\/(?:_+editable.*\.py|direct_url\.json|pyvenv\.cfg)$/,
  // Python takes cached bytecode for current if the source has the same size and was changed within the same second.
  checkVariables: { PYTHONDONTWRITEBYTECODE: "1" },
  environment: {
    signs: /(?:^|\/)(?:pyproject\.toml|setup\.(?:cfg|py)|requirements[\w.-]*\.txt|Pipfile|tox\.ini)$/,
    load: () => import("./python-environment.ts"),
  },
  usualTest,
  declares: [
    {
      file: /(?:^|\/)pyproject\.toml$/,
      at: /^(?:project\.dependencies|(?:project\.optional-dependencies|dependency-groups)\.[\w-]+|tool\.poetry\.(?:.*[.-])?dependencies)$/,
    },
    { file: /(?:^|\/)requirements[\w.-]*\.txt$/, line: /^(\w[\w.-]*)([^#\n]*)/gm },
  ],
  packages: {
    manifests: /(?:^|\/)(?:pyproject\.toml|requirements[\w.-]*\.txt)$/,
    locks: { "poetry.lock": "poetry sync", "pdm.lock": "pdm sync --clean", "uv.lock": "uv sync --frozen" },
    ownVersion: /^version = .*(?=\nsource = \{ (?:editable|virtual))/gm,
  },
  reporting: PYTEST_REPORTING,
  stopsEarly: /^!+ (?:stopping after \d+ failure|Interrupted)|--failfast/,
  failedTest: /^(?:FAILED|ERROR) (\S+\.py\S*)|^(?:FAIL|ERROR): (\w+ \(.+\))/,
  hasHashComments: true,
  directive: /type: ?ignore|pragma|>>> /,
  test: /\bdef test_?\w*/,
  assertion: /pytest\.raises/,
  skip: /\bmark\.(?:skip|xfail)|@(?:unittest\.)?(?:skip|expectedFailure)|\b(?:pytest\.(?:importor)?skip|skipTest)\(/,
  suppression:
    /#\s*(?:noqa|nosec|(?:type|pyright|ty): ?ignore|pylint: ?disable|pragma: ?no cover|(?:ruff|flake8): noqa|mypy: ignore)/,
  loosening: /^(?:strict|disallow_\w+) *= *[fF]alse|^ignore_\w+ *= *[tT]rue/,
  asksIfTested: /PYTEST_(?:CURRENT_TEST|VERSION)|["'](?:pytest|unittest)["'] in sys\.(?:modules|argv)/,
  excuse: /--exit-zero|--(?:ignore|deselect)\b| -[km] ["']not /,
  launcher:
    /^uvx(?: --?[\w-]+(?:=\S+)?)* |^(?:uv|poetry|pipenv|pdm|rye) run(?: --(?:with|extra|group|python|package) \S+| --[\w-]+)* (?!test\b)|^(?:python[\d.]*|py|coverage run) -m |^python[\d.]* (?=\S*manage\.py)/,
  taskRunners: { hatch: ["run"], poe: [], invoke: [] },
  formatter: /^(?:black|isort|ruff format)(?: |$)/,
  rewriter: addsDependency("uv|poetry"),
  harmless:
    /^(?:pip[\d.]*|uv pip) (?:list|show|freeze|check)\b|^(?:uv sync|poetry (?:install|show)|coverage (?:report|html|xml)|json\.tool|py_compile)\b/,
  runners: [
    {
      name: "pytest",
      kind: "test",
      command: /^py\.?test/,
      valued: flags(
        "-k -m -n -p -c -o -W --tb --maxfail --ignore --deselect --rootdir --timeout --cov --cov-report --cov-fail-under --durations --junitxml",
      ),
      narrowing: flags(
        String.raw`-k -m --lf --last-failed --deselect --ignore --ignore-glob --sw --testmon --picked --snapshot-update
        (?:-o|--override-ini)\s(?:testpaths|norecursedirs|python_\w+)=.*`,
      ),
      idle: flags("--collect-only --co --fixtures --markers"),
      passed: /^=* ?[1-9]\d* passed\b.* in [\d.]+s/,
      failed:
        /^=* ?(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)\b.* in [\d.]+s|^(?:ERROR: Coverage failure|FAIL Required test coverage)|^!{3,} .* !{3,}$|KeyboardInterrupt\b.*$(?<=Interrupt|trace\))/,
      empty: /^=* ?(?:no tests ran|\d+ (?:skipped|deselected)).* in [\d.]+s/,
    },
    {
      name: "unittest",
      kind: "test",
      command: /^(?:unittest(?: discover)?|manage\.py test)/,
      valued: flags("-k -s -p -t --settings"),
      narrowing: flags("-k -p --tag"),
      passed: /^Ran [1-9]\d* tests? in [\d.]+s$/,
      alongside: /^OK\b/,
      failed: /^FAILED \((?:failures|errors|unexpected)/,
      empty: /^Ran 0 tests/,
      closing: /^OK(?: \(.*\))?$|^Destroying test database/,
    },
    {
      name: "tox",
      drives: "pytest",
      kind: "test",
      command: /^(?:tox(?: run| r| p)?|nox)/,
      valued: flags("-e -s -c"),
      narrowing: flags("-e -s"),
      idle: flags("-l --list --notest"),
      passed: /^congratulations :\)/,
      failed: /^evaluation failed :\(|^[\w.-]+: FAIL code /,
      closing: /^[\w.-]+: OK \(/,
    },
    {
      name: "ruff",
      kind: "lint",
      command: /^ruff(?: check)?(?! format)/,
      valued: flags("--select --ignore --config --output-format"),
      narrowing: flags("--select --ignore --exit-zero"),
      idle: flags("--add-noqa --fix-only --show-settings --show-files"),
      passed: /^All checks passed!$|^Found \d+ errors? \(\d+ fixed, 0 remaining/,
      failed: /^Found [1-9]\d* errors?(?:\.| \(\d+ fixed, [1-9].*)$/,
    },
    {
      name: "flake8",
      kind: "lint",
      command: /^(?:flake8|pylint|pre-commit run(?! (?:py)?test))/,
      narrowing: flags("--select --exit-zero"),
      isSilent: true,
    },
    {
      name: "mypy",
      wholeArguments: ".",
      kind: "types",
      command: /^(?:mypy|(?:based)?pyright|ty check)/,
      valued: flags("--config-file -p"),
      passed: /^Success: no issues found|^0 errors, \d+ warnings?/,
      failed: /^Found [1-9]\d* errors? in \d+ files?|^[1-9]\d* errors?, \d+ warnings?/,
    },
  ],
};

/** The project's own environment comes first, whether or not it is activated. */
function usualTest({ textOf, isOnDisk, isInstalled }: ProjectView): string | undefined {
  const has = (name: string): boolean => textOf(name) !== undefined;
  const usesPytest =
    has("pyproject.toml") || has("pytest.ini") || /pytest/.test(`${textOf("tox.ini")}${textOf("setup.cfg")}`);
  const usesTox = /^\[testenv\]/m.test(textOf("tox.ini") ?? "");
  if (!usesPytest) return usesTox ? "tox -e py" : undefined;
  if (has("uv.lock") && isInstalled("uv")) return "uv run pytest";
  const environment = [".venv", "venv"].find((folder) => isOnDisk(`${folder}/bin/python`));
  if (environment) return `${environment}/bin/python -m pytest`;
  if (has("poetry.lock") && isInstalled("poetry")) return "poetry run pytest";
  return usesTox && isInstalled("tox") ? "tox -e py" : "pytest";
}
