// Generated sessions in the proportions of real ones. docs/benchmarks.md gives those, and where they were measured.
import { closeSync, mkdirSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { session } from "../support/session.ts";

/** For each tool call of a turn, the lines in its result. Most are short, and a few are whole files. */
const RESULT_LINES = [3, 30, 8, 400, 60, 5, 300, 120];
const THOUGHTS = "Looking at how the cart rounds its totals before I change anything else. ".repeat(12);

/** As dense in escapes as real output. A long listing has the arrows that make it more than ASCII. */
function listing(lines, seed) {
  const line = (index) =>
    `${index + 1}${lines > 100 ? "→" : ":"}\ttotal${seed % 997} = round(cart.line${index}, "cent");`;
  return Array.from({ length: lines }, (_, index) => line(index)).join("\n");
}

function addTurn(story, turn, isLight) {
  for (const [call, lines] of isLight ? [] : RESULT_LINES.entries()) {
    const stdout = listing(lines, turn + call);
    story.assistant({ type: "thinking", thinking: THOUGHTS, signature: "c2ln".repeat(150) }, null, 2);
    story.record("progress", { data: { type: "bash_progress", output: listing(8, call) } });
    if (call % 3 === 0) story.record("progress", { data: { type: "agent_progress", output: listing(170, call) } });
    const toolUseResult = { stdout, stderr: "", interrupted: false, isImage: false };
    story.tool("Bash", { command: `cat src/cart/part-${call}.ts` }, stdout, { toolUseResult });
  }
  story.bash("npm test", `Tests: 1 failed, ${turn} passed`, 1).say(`One test still fails after attempt ${turn}.`);
  story.notMet(`1 test fails in attempt ${turn}`);
}

/** Adds the fields that the client writes and a story leaves out: they are parsed too, and real records average 30. */
function asTheClientWrites(line) {
  const { parentUuid, isSidechain, uuid, timestamp, toolUseResult, ...record } = JSON.parse(line);
  if (record.type === "assistant") {
    const cache_creation = { ephemeral_5m_input_tokens: 700, ephemeral_1h_input_tokens: 0 };
    Object.assign(record.message.usage, { cache_creation_input_tokens: 700, cache_creation, service_tier: "standard" });
    Object.assign(record.message, { model: "claude-opus-5-6", type: "message", stop_sequence: null });
    record.requestId = `req_${uuid.slice(-24)}`;
  }
  const result = toolUseResult && { toolUseResult, sourceToolAssistantUUID: parentUuid };
  const setting = { userType: "external", version: "2.1.358", gitBranch: "main", slug: "round-the-cart" };
  return JSON.stringify({ parentUuid, isSidechain, ...setting, ...record, uuid, timestamp, ...result });
}

/** Writes one session with a goal. Given `megabytes` its turns are of real size; given `turns`, of one call each. */
function writeSession(path, { turns = 0, megabytes = 0, id = "be9c" }) {
  const file = openSync(path, "w");
  let bytes = 0;
  const write = (line) => {
    bytes += writeSync(file, `${asTheClientWrites(line)}\n`);
  };
  const story = session({ id, write }).goal("npm test exits 0").say(`Starting on ${id}.`).notMet("nothing was run");
  for (let turn = 1; turn < turns - 1 || bytes < megabytes * 1e6; turn += 1) addTurn(story, turn, turns > 0);
  story.bash("npm test", "Tests: 48 passed, 48 total").say("Done.").met("48 tests pass");
  closeSync(file);
}

export function writeHistory(folder, files, size) {
  for (let index = 0; index < files; index += 1) {
    const project = join(folder, `project-${index % 10}`);
    mkdirSync(project, { recursive: true });
    writeSession(join(project, `${index}.jsonl`), { ...size, id: index.toString(16).padStart(4, "0") });
  }
  return folder;
}

const [files] = process.argv.slice(2);
if (import.meta.main && files) writeHistory(`history-${files}`, Number(files), { megabytes: 0.95 });
else if (import.meta.main) {
  writeHistory("history", 300, { megabytes: 0.95 });
  writeSession("large.jsonl", { megabytes: 500 });
}
