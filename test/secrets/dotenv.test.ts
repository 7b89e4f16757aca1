// What happens to a .env that Bun has loaded, on a system that does not keep the environment that a process was given.
import { expect, onTestFinished, test, vi } from "vitest";
import { forgetDotenv } from "../../replay/secrets/dotenv.ts";
import { sandbox } from "../support/sandbox.ts";

vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, existsSync: (path) => path !== "/proc/self/environ" && fs.existsSync(path) };
});

test("what came from the file is forgotten, and what was exported over it stays", () => {
  const box = sandbox();
  box.write(".env", "FROM_FILE=secret\nEXPANDED=$FROM_FILE-2\nEXPORTED=default\nPATH=$PATH:./bin\nURL=$FROM_FILE/x\n");
  const loaded = { FROM_FILE: "secret", EXPANDED: "secret-2", EXPORTED: "mine", PATH: process.env.PATH, URL: "own" };
  for (const [name, value] of Object.entries(loaded)) vi.stubEnv(name, value);
  const [cwd, versions] = [process.cwd(), { ...process.versions, bun: "1.3.0" }];
  const spy = vi.spyOn(process, "versions", "get").mockReturnValue(versions);
  process.chdir(box.cwd);
  onTestFinished(() => {
    process.chdir(cwd);
    spy.mockRestore();
    vi.unstubAllEnvs();
  });

  forgetDotenv();

  expect(Object.keys(loaded).map((name) => process.env[name])).toEqual([
    undefined,
    undefined,
    "mine",
    loaded.PATH,
    "own",
  ]);
});
