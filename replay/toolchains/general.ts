import { anyOf, type Toolchain } from "./toolchain.ts";

/** The shell, the conventions that many languages share, and the languages of which little else is known. */
export const GENERAL: Toolchain = {
  source: /\.(?:zig|lua)$/,
  reads: /\.(?:ba)?sh$/,
  // In Python, Go and Rust, a "spec" is a specification.
  testFiles:
    /(?:^|\/)(?:tests?|__tests__|e2e|testdata|(?:__)?snapshots(?:__)?|(?:__)?fixtures?(?:__)?|goldens?|expected)\/|[._-]tests?\.\w+$|(?:(?:^|\/)specs?\/|[._-]specs?\.(?=\w+$))(?!.*\b(?:py|go|rs)$)|\.(?:snap|golden|expected|bats)$|\.(?:approved|expected|golden)\.\w+$/,
  manifests: /(?:^|\/)(?:(?:GNUm|[Mm])akefile|\.?[Jj]ustfile|\.?mise\.toml|Taskfile\.ya?ml)$/,
  leftovers:
    /\.(?:log|out|tmp|bak|orig|rej|diff|patch|pid|prof|cov|exe|lcov|db|sqlite3?|db-(?:wal|shm|journal))$|(?:^|\/)(?:\.git|\.cache|\.DS_Store)(?:\/|$)|^(?:dist|build|target|out|coverage|\.?te?mp|scratch)(?:\/|$)|(?:^|\/)(?:dist|coverage|\.(?:sandbox|scratch|te?mp))(?:$|(?<=\.\w+)\/)/,
  generated: /(?:^|\/)(?:dist|_?build|out|(?:__)?generated(?:__)?)\/|\.(?:[ao]|class|gen\.\w+|generated\.\w+)$/,
  mixed: [
    {
      file: /(?:^|\/)(?:(?:GNUm|[Mm])akefile|\.?[Jj]ustfile)$/,
      format: "sections",
      testParts: /^(?:SHELL|MAKEFLAGS|\.IGNORE|\.SHELLFLAGS|-?include|export|set)$/,
      tasks: /^/,
    },
    { file: /(?:^|\/)\.?mise\.toml$/, format: "toml", tasks: /^tasks\./ },
    { file: /(?:^|\/)Taskfile\.ya?ml$/, format: "yaml", tasks: /^tasks\./ },
  ],
  dependencies: /(?:^|\/)(?:vendor|deps)\/$/,
  // These hold compiled tests, and paths into the real tree.
  caches: /(?:^|\/)(?:target|_?build|obj|\.cache|coverage)\/$/,
  stopsEarly: /--fail-fast|^make\S*: \*\*\* /,
  directive: /^#!/,
  assertion: /\b[aA]ssert\w*(?:!?\s*\(|\.\w+\(| (?![=}]|from\b))/,
  // make ignores the status of a line that starts with a dash.
  excuse: /\|\| *(?:true|exit 0|:)|^\t@?-(?!rm )(?:[a-z]+ (?:run )?)?\w*test\b/,
  launcher: /^mise (?:exec|x)(?: --)? /,
  taskRunners: { mise: ["run", "r"], make: [], just: [], task: [] },
  formatter: /^(?:shfmt|stylua|(?:terraform|zig) fmt)(?: |$)/,
  formatCheck: / --?(?:check|diff|dry-run|list-different|verify-no-changes)\b|check$/,
  harmless: anyOf(
    /^(?:cat|bat|tac|nl|ls|ll|dir|tree|head|tail|less|more|wc|[ef]?grep|rg|ag|fd|find|stat|file|du|df|diff|cmp|comm|sort|uniq|cut|tr|rev|paste|column|fold|seq|expand|join|expr|bc|md5|tokei|cloc|jq|g?awk|g?sed|xxd|od|hexdump|strings|iconv|base64|\w+sum|readlink|realpath|basename|dirname|xargs|mktemp|mkdir|rmdir|chmod)(?: |$)/,
    /^(?:echo|printf|cd|pushd|popd|pwd|true|false|:|test|\[|export|set|unset|local|read|shift|break|continue|return|exit|wait|jobs|sleep|source|\.|alias|type|which|where|whereis|command|hash|printenv|date|whoami|id|uname|hostname|nproc|uptime|free|man|clear|history|tput|groups|top|sysctl|sw_vers|ip|ifconfig)(?: |$)/,
    /^(?:ps|pgrep|p?kill|killall|taskkill|tasklist|lsof|netstat|ss|ping|dig|nslookup|nc|open|xdg-open|code|say|notify-send|pbcopy|cygpath|curl|psql|mysql|redis-cli|vale|actionlint|yq(?!.* -i))(?: |$)/,
    /^git(?:$| (?:status|diff|log|show|add|commit|push|fetch|branch|tag|remote|config|rev-\w+|ls-\w+|cat-file|blame|grep|describe|shortlog|reflog|merge-base|merge-tree|show-ref|for-each-ref|symbolic-ref|check-[\w-]+|hash-object|count-objects|range-diff|diff-\w+|cherry|name-rev|notes|worktree|reset|stash|checkout|switch|clean|apply|gc|fsck|whatchanged|verify-\w+|format-patch|archive|bundle|update-ref|init)(?: |$))/,
    /^(?:gh|glab)(?! (?:repo clone|(?:run|release) download))\b|^(?:docker|podman)(?: compose)? (?:ps|logs|images|inspect|info|stop|down|pull|rm)\b|^kubectl (?:get|logs|describe)\b/,
    /^(?:(?:Get|Group|Select|Where|ForEach|Sort|Measure|Format|Test|Resolve|Split|Join|Compare|ConvertFrom|ConvertTo|Stop|Wait|Write|Push|Pop)-\w+|Set-Location|Start-Sleep|Out-(?:Null|String|Host))(?: |$)/,
    /^(?:(?:select|where|foreach|sort|measure)-(?:object|string)|\$(?:null|_\.\w+)|wslpath|(?:ba|z)?sh -n|tmux (?:list|capture|has|kill)-\w+|bd|jscpd|pip[_-]audit)(?: |$)/,
    /^[\w-]+ (?:status|st|diff|list|ls|show|info|logs?|view|describe|plan)(?: |$)/,
    /^tar -?\w*[tc]\w* |^unzip -[lp]|^\S+(?: \S+){0,3} (?:--help|-h|--version|version)$|^(?:node|npm|pnpm|yarn|bun|ruby|php|python[\d.]*) -[vV]$| --dry-run\b/,
  ),
  runners: [
    { name: "shellcheck", kind: "lint", command: /^shellcheck/, isSilent: true },
    {
      name: "pre-commit",
      kind: "test",
      reads: /./,
      command: /^(?:pre-commit|prek) run (?:py)?tests?/,
      passed: /^(?:[Rr]un |[Uu]nit |py|go[ -]|cargo )?[Tt]ests?\.{3,}Passed$/,
      failed: /^(?:[Rr]un |[Uu]nit |py|go[ -]|cargo )?[Tt]ests?\.{3,}Failed$/,
      closing: /\.{3}(?:Passed|\(no files to check\)Skipped)$/,
    },
  ],
};
