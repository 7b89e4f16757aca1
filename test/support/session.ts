// Writes Claude Code session files, as a story: session().goal("…").bash("npm test").say("Done.").met("…")

const NOTICES = {
  stall: "A hook blocked the turn from ending 9 consecutive times",
  retry: "Goal still active · the API was unavailable · retrying in 1 min (1/3)",
};

export function session({
  entrypoint = "cli",
  start = "2026-01-05T22:00:00Z",
  id = "5e55",
  write = undefined,
  cwd = "/srv/shop",
} = {}) {
  const lines = [];
  let [now, serial, parent, condition, context] = [Date.parse(start), 0, null, "", 14_000];
  const emit = write ?? ((line) => lines.push(line));
  const nextId = () => `${id.padEnd(8, "0")}-0000-4000-8000-${`${++serial}`.padStart(12, "0")}`;

  const story = {
    raw(record) {
      emit(typeof record === "string" ? record : JSON.stringify(record));
      return story;
    },
    record(type, fields, seconds = 0) {
      now += seconds * 1000;
      const uuid = nextId();
      const common = { uuid, timestamp: new Date(now).toISOString(), entrypoint, cwd, sessionId: id };
      story.raw({ parentUuid: parent, isSidechain: false, type, ...common, ...fields });
      parent = uuid;
      return story;
    },
    wait(minutes) {
      now += minutes * 60_000;
      return story;
    },
    /** Remembers this point, for `rewindTo`. */
    point: () => parent,
    rewindTo(point) {
      parent = point;
      return story;
    },
    user: (content, fields = {}) => story.record("user", { message: { role: "user", content }, ...fields }),
    assistant(block, stop_reason, seconds) {
      context = (context + 700) % 160_000;
      const usage = { input_tokens: 4, cache_read_input_tokens: context, output_tokens: 180 };
      const message = { id: `msg_${id}_${serial}`, role: "assistant", content: [block], stop_reason, usage };
      return story.record("assistant", { message }, seconds);
    },
    system: (subtype, content) => story.record("system", { subtype, content }),
    status: (fields) => story.record("attachment", { attachment: { type: "goal_status", condition, ...fields } }, 1),
    command: (name, args = "") =>
      story.user(`<command-name>/${name}</command-name>\n<command-args>${args}</command-args>`),

    goal(text) {
      condition = text;
      return story.status({ met: false, sentinel: true }).command("goal", text);
    },
    clear: (word = "clear") => story.status({ met: true, sentinel: true }).command("goal", word),
    say: (text) => story.assistant({ type: "text", text }, "end_turn", 9),
    tool(name, input, content = "ok", { toolUseResult = {}, is_error = false, seconds = 20 } = {}) {
      const call = `toolu_${id}_${serial}`;
      story.assistant({ type: "tool_use", id: call, name, input }, "tool_use", 11);
      const message = { role: "user", content: [{ tool_use_id: call, type: "tool_result", content, is_error }] };
      return story.record("user", { message, toolUseResult }, seconds);
    },
    bash: (command, output = "", exit = 0) =>
      story.tool("Bash", { command }, exit ? `Exit code ${exit}\n${output}` : output, { is_error: exit !== 0 }),
    read: (path, text) => story.tool("Read", { file_path: `${cwd}/${path}` }, text),
    edit: (path) => story.tool("Edit", { file_path: `${cwd}/${path}` }, `Updated ${path}`),
    background: (task, command) =>
      story.tool("Bash", { command, run_in_background: true }, `Started ${task}`, {
        toolUseResult: { backgroundTaskId: task },
      }),
    finished: (task, exit = 0) => story.user(notification(task, exit)),
    /** The task ends, but the client starts no turn. */
    finishedUnseen: (task) =>
      story.raw({
        type: "queue-operation",
        operation: "enqueue",
        timestamp: new Date(now).toISOString(),
        content: notification(task, 0),
      }),
    wakeUpIn: (minutes) =>
      story.tool("ScheduleWakeup", {}, "Scheduled", { toolUseResult: { scheduledFor: now + minutes * 60_000 } }),
    checkIn: () => story.user(`Goal check-in: «${condition}» has been deferred for a while.`, { isMeta: true }),

    notMet: (reason) =>
      story
        .user(`Stop hook feedback:\n[${condition}]: ${reason}`, { isMeta: true, goalNotMet: true })
        .status({ met: false, reason }),
    met: (reason) => story.status({ met: true, reason }),
    impossible: (reason) => story.status({ met: false, failed: true, reason }),
    evaluatorError: (stderr) =>
      story.record("attachment", { attachment: { type: "hook_non_blocking_error", command: condition, stderr } }),
    apiError(error, apiErrorStatus, text) {
      const message = { model: "<synthetic>", role: "assistant", content: [{ type: "text", text }] };
      return story.record("assistant", { message, error, apiErrorStatus, isApiErrorMessage: true }, 3);
    },
    clearedByClient: () => story.status({ met: true, sentinel: true }),
    notice: (kind) => story.system("informational", NOTICES[kind]),
    interrupt: () => story.user([{ type: "text", text: "[Request interrupted by user]" }]),
    exit: () => story.raw({ type: "cost-state", sessionId: id }),
    compact() {
      parent = null;
      return story
        .system("compact_boundary", "Compacted")
        .user("A summary.", { isCompactSummary: true })
        .status({ met: false, sentinel: true });
    },
    times(count, tell) {
      for (let index = 0; index < count; index += 1) tell(story, index);
      return story;
    },
    toString: () => `${lines.join("\n")}\n`,
  };
  return story;
}

function notification(task, exit) {
  const summary = `<summary>Background command completed (exit code ${exit})</summary>`;
  return `<task-notification>\n<task-id>${task}</task-id>\n<status>completed</status>\n${summary}\n</task-notification>`;
}
