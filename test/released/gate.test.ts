// Version 1 of the gate's state, stored in the middle of a turn that had been sent back twice.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BREAK, gated, hear } from "../support/gate.ts";
import { shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";

test("the turn keeps its base and its count", async () => {
  const box = await gated(sandbox());
  await hear(box, "UserPromptSubmit");
  const state = "../.local/state/goal.ts";
  const path = join(state, readdirSync(box.path(state))[0], "gate-hook-one.gate");
  const { tree } = JSON.parse(box.read(path)).places[0].seen;
  box.write(path, { ...JSON.parse(readFileSync(join(import.meta.dirname, "gate-1.gate"), "utf8")), root: box.cwd, tree });

  const decisions = [];
  for (const script of [BREAK, "echo >> src/add.js"]) {
    await shell(box, script);
    decisions.push((await hear(box, "Stop")).decision);
  }
  expect(decisions).toEqual(["block", undefined]);
});
