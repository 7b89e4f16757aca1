// A person, two sessions, their background subagents, pulls, interrupts and errors, in any order.
// Most edits are of a new file, and some are of one that all share. The last to write a file answers for it.
import { execSync } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { answerGate } from "../../replay/live/gate/gate.ts";
import { repositoryOf, shell } from "../support/repository.ts";
import { sandbox } from "../support/sandbox.ts";

const CHECK = `for file in src/*.js; do grep -q broken $file && { echo "error: $file" | tr / :; red=1; }; done; exit \${red:-0}\n`;
/** Longer than the slack that the gate allows between two clocks. */
const GAP_MS = 30;

const who = fc.constantFrom("a", "b");
const [isBroken, isShared] = [fc.boolean(), fc.boolean()];
const action = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      type: fc.constant("edit"),
      who,
      isBroken,
      isShared,
      by: fc.constantFrom("Write", "script", "subagent"),
    }),
  },
  { weight: 4, arbitrary: fc.record({ type: fc.constant("stop"), who }) },
  { weight: 2, arbitrary: fc.record({ type: fc.constant("person"), isBroken, isShared }) },
  fc.record({ type: fc.constantFrom("pull", "interrupt", "error", "subagentEnds"), who }),
);

class Session {
  isInTurn = false;
  hasSubagent = false;
  /** Its broken files that nobody has been told of. */
  untold = [];
  isGuilty = false;
  sentBack = 0;
  hasChanged = false;
  serial = 0;

  constructor(box, name) {
    Object.assign(this, { box, name, path: box.path(`../${name}.jsonl`) });
  }

  record(type, content, path = this.path) {
    const message = { role: type, content, stop_reason: content[0]?.type === "text" ? "end_turn" : "tool_use" };
    const record = { type, message, sessionId: this.name, cwd: this.box.cwd, isSidechain: path !== this.path };
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, `${JSON.stringify({ ...record, timestamp: new Date().toISOString() })}\n`);
  }

  hook(hook_event_name, fields = {}) {
    const input = { session_id: this.name, hook_event_name, transcript_path: this.path, ...fields };
    return answerGate(input, this.box.cwd);
  }

  async prompt(prompt = "Go.") {
    if (this.isInTurn) return;
    if (prompt === "Go.") this.sentBack = 0;
    this.isInTurn = true;
    await this.hook("UserPromptSubmit", { prompt });
    this.record("user", prompt);
  }

  call(name, input, work, path) {
    const id = `call${++this.serial}`;
    this.record("assistant", [{ type: "tool_use", id, name, input }], path);
    work();
    this.record("user", [{ type: "tool_result", tool_use_id: id, content: "ok" }], path);
  }

  async edit({ isBroken, by }, file) {
    if (by !== "subagent" || !this.hasSubagent) await this.prompt();
    const write = () =>
      writeFileSync(this.box.path(file), `${isBroken ? "broken" : "fine"} ${this.name} ${this.serial}`);
    if (by === "script") this.call("Bash", { command: "./codemod.sh" }, write);
    else {
      const path = by === "subagent" ? this.box.path(`../${this.name}/subagents/agent-1.jsonl`) : undefined;
      this.call("Write", { file_path: this.box.path(file) }, write, path);
    }
    this.hasSubagent ||= by === "subagent";
    this.hasChanged = true;
    this.isGuilty ||= isBroken;
    if (isBroken) this.untold.push(file);
  }

  async stop() {
    await this.prompt();
    this.record("assistant", [{ type: "text", text: "Done." }]);
    const background_tasks = this.hasSubagent ? [{ id: "1", type: "subagent", status: "running" }] : [];
    const { decision, systemMessage } = await this.hook("Stop", { background_tasks, last_assistant_message: "Done." });
    if (decision) {
      expect(this.isGuilty && !this.hasSubagent, "sent back for another's change, or too soon").toBe(true);
      expect(this.hasChanged || this.sentBack === 0, "sent back again with nothing changed").toBe(true);
      expect(++this.sentBack).toBeLessThanOrEqual(3);
    }
    if (this.untold.length > 0) expect(systemMessage, "its own breakage is passed over in silence").toBeDefined();
    this.isInTurn = decision !== undefined;
    this.hasChanged &&= this.hasSubagent;
    if (!this.hasSubagent) this.untold = [];
    if (!this.hasSubagent && !decision) this.isGuilty = false;
  }

  async subagentEnds() {
    if (!this.hasSubagent) return;
    this.hasSubagent = false;
    await this.prompt("<task-notification></task-notification>");
  }

  async pull(file) {
    await this.prompt();
    const git = (command, cwd) => execSync(command, { cwd: this.box.path(cwd), env: this.box.env });
    git(`echo broken > ${file}; git add -A; git commit -qm theirs`, "../theirs");
    this.call("Bash", { command: "git pull" }, () => git("git pull -q ../theirs main", "."));
  }

  interrupt() {
    if (this.isInTurn) this.record("user", "[Request interrupted by user]");
    this.isInTurn = false;
  }

  async error() {
    if (this.isInTurn) await this.hook("StopFailure", { error: "rate_limit" });
    this.isInTurn = false;
  }
}

test("a session is sent back only for its own breakage, never passes it in silence, and cannot spin", {
  timeout: 300_000,
}, async () => {
  const property = fc.asyncProperty(fc.array(action, { minLength: 6, maxLength: 14 }), async (actions) => {
    const config = "checks: [{ kind: lint, command: sh check.sh }]\n";
    const box = await repositoryOf(sandbox(), { "goal.config.yaml": config, "check.sh": CHECK, "src/first.js": "" });
    await shell(box, "git clone -q . ../theirs");
    vi.stubEnv("HOME", box.home);
    const sessions = { a: new Session(box, "a"), b: new Session(box, "b") };
    const ending = ["subagentEnds", "stop"].flatMap((type) => ["a", "b"].map((each) => ({ type, who: each })));
    for (const [index, each] of [...actions, ...ending].entries()) {
      const file = each.isShared ? "src/first.js" : `src/${"abcdefghijklmnopqrst"[index]}.js`;
      for (const one of Object.values(sessions)) one.untold = one.untold.filter((broken) => broken !== file);
      await sleep(GAP_MS);
      if (each.type === "person") box.write(file, `${each.isBroken ? "broken" : "fine"} ${index}`);
      else if (each.type === "edit") await sessions[each.who].edit(each, file);
      else await sessions[each.who][each.type](file);
    }
  });
  await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 20), endOnFailure: true });
});
