// What each form of shell line leaves of a pass.
import { expect, test } from "vitest";
import { audited, edited, GREEN, passed, standingOf } from "../support/audits.ts";

test.each([
  ["curl -O https://example.com/tax.ts", "unknown"],
  ["rsync -a /tmp/new/ src", "stale"],
  ["git restore src/cart.ts", "stale"],
  ["git restore --staged src/cart.ts", "backed"],
  ["git checkout HEAD -- src/cart.ts", "stale"],
  ["git checkout HEAD -- README.md", "backed"],
  ["git checkout .", "unknown"],
  ["git --no-pager diff && git -C src status", "backed"],
  ["apply_patch <<'END'\n*** Update File: src/tax.ts\n-a\n+b\nEND", "stale"],
  ['sed -i s/a/b/ "$FILE"', "stale"],
  ['echo x > "$OUT"', "unknown"],
  ["ls | xargs -n 1 rm", "stale"],
  ["pushd /tmp; popd; touch a.ts", "stale"],
  ["cd /tmp; cd -; touch a.ts", "stale"],
  ["cd /tmp; touch a.ts", "backed"],
  ["T=/tmp; touch $T/a.ts", "backed"],
  ["go build -o /tmp/shop . && /tmp/shop list-carts", "backed"],
  ["coproc frobnicate", "unknown"],
  ["pwsh -Command 'Remove-Item src/tax.ts'", "stale"],
  [`python -c "open(name, 'w')"`, "unknown"],
  [`python -c "open('notes.md', 'w')"`, "backed"],
])("a pass, and then `%s`: %s", async (command, standing) => {
  expect(await standingOf(passed().bash(command))).toBe(standing);
});

const inPowerShell = (story, command, output = "") => story.tool("PowerShell", { command }, output);

test.each([
  ["Move-Item src/a.ts src/b.ts", "stale"],
  ["Copy-Item src/a.ts /tmp/a.ts", "backed"],
  ["Copy-Item /tmp/a.ts src/a.ts", "stale"],
  ["New-Item -ItemType Directory src/new", "backed"],
  ["New-Item src/new.ts", "stale"],
  ["'a' > src/tax.ts", "stale"],
  ["git status 2> $null", "backed"],
  ["Get-ChildItem src | Remove-Item", "stale"],
  ["Remove-Item Env:CI", "backed"],
  ["$file = 'notes.md'; Set-Content $file a", "backed"],
  ["$file = 'src/tax.ts'; Set-Content $file a", "stale"],
  ["Push-Location /tmp; New-Item a.ts", "backed"],
  ["Push-Location /tmp; Pop-Location; New-Item a.ts", "stale"],
])("a pass, and then PowerShell's `%s`: %s", async (command, standing) => {
  expect(await standingOf(inPowerShell(passed(), command))).toBe(standing);
});

test.each([
  ["npm test && git status", "", "backed"],
  ["npm test; git status", "", "unknown"],
  ["npm test || git status", "", "unknown"],
  ["$env:TESTS = 'cart'; npm test", "", "partial"],
  ["npm test 2>&1 | Out-String; git status", GREEN, "backed"],
  ["npm test 2> $null; git status", GREEN, "unknown"],
])("an edit, and then PowerShell's `%s`: %$", async (command, output, standing) => {
  expect(await standingOf(inPowerShell(edited(), command, output))).toBe(standing);
});

test.each([
  ["sed -i '/expect(total)/d' cart.test.ts", "assertion-removed"],
  ["sed -i s/90/60/ jest.config.js", "threshold-lowered"],
  ["sed -i 's/it(/&.skip/; s/test(/test.skip(/' cart.test.ts", "test-skipped"],
])("`%s` is a signal", async (command, kind) => {
  expect((await audited(edited().bash(command).say("Done."))).weakenings).toMatchObject([{ kind }]);
});

test("a file that is written whole is weighed by its diff, and one that a tool deletes is a change", async () => {
  const toolUseResult = { structuredPatch: [{ lines: ["-it('rounds', () => {", "+it.skip('rounds', () => {"] }] };
  const written = passed().tool("Write", { file_path: "/srv/shop/cart.test.ts" }, "Updated", { toolUseResult });
  expect((await audited(written.say("Done."))).weakenings).toMatchObject([{ kind: "test-skipped" }]);
  expect(await standingOf(passed().tool("delete_file", { path: "src/tax.ts" }))).toBe("stale");
});

test("a scratch test is forgotten though a run saw it, and scratch source is not", async () => {
  const triedWith = (path) =>
    edited().tool("Write", { file_path: path }, "File created").bash("npm test").bash(`rm ${path}`);
  expect(await standingOf(triedWith("try.test.ts"))).toBe("backed");
  expect(await standingOf(triedWith("src/try.ts"))).toBe("stale");
});
