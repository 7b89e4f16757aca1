import { describe, expect, test } from "vitest";
import { transcriptOf } from "../support/sandbox.ts";
import { session } from "../support/session.ts";

const ofType = ({ entries }, type) => entries.filter((entry) => entry.type === type);
const prompts = (transcript) => ofType(transcript, "prompt").map(({ text }) => text);
const endings = ({ turns }) => turns.map(({ ending }) => ending);

describe("turns", () => {
  test("end at a stop, an interrupt or an error, and the last may be unfinished", async () => {
    const story = session()
      .user("1")
      .say("A.")
      .user("2")
      .bash("ls")
      .interrupt()
      .user("3")
      .apiError("server_error", 500, "API Error: 500");
    expect(endings(await transcriptOf(story.user("4").bash("ls")))).toEqual([
      "stop",
      "interrupt",
      "error",
      "unfinished",
    ]);
  });

  test("of older releases, with no stop reason, go on through words between calls and a prompt typed meanwhile", async () => {
    const words = (story) => story.assistant({ type: "text", text: "Next." }, null);
    const story = words(words(session().user("Go.")).bash("ls").user("And hurry.").bash("ls"));
    expect(await transcriptOf(story)).toMatchObject({ toolCalls: 2, turns: [{ ending: "stop" }] });
  });

  test("count the usage of a message once, though it is written a block at a time", async () => {
    const part = (block, output_tokens) => ({
      message: { id: "m1", content: [block], usage: { input_tokens: 100, output_tokens } },
    });
    const story = session()
      .user("Go.")
      .record("assistant", part({ type: "thinking" }, 1))
      .record("assistant", part({ type: "text", text: "Hi." }, 20));
    expect((await transcriptOf(story)).turns).toMatchObject([{ tokens: 120 }]);
  });

  test("of a killed process are not joined to the next one's", async () => {
    const stock = { message: { model: "<synthetic>", content: [{ type: "text", text: "No response requested." }] } };
    const story = session().user("Go.").bash("sleep 9").record("assistant", stock).user("Go on.").say("Done.");
    expect(endings(await transcriptOf(story))).toEqual(["unfinished", "stop"]);
  });
});

describe("branches", () => {
  test("a rewind leaves out what it undid, and says so", async () => {
    const story = session().user("first").bash("ls").say("A.");
    const point = story.point();
    const transcript = await transcriptOf(
      story.user("second").bash("rm x").say("B.").rewindTo(point).user("instead").say("C."),
    );
    expect(prompts(transcript)).toEqual(["first", "instead"]);
    expect(transcript).toMatchObject({ toolCalls: 1, warnings: [expect.stringContaining("rewound: 1 prompt")] });
  });

  test("a session may go back to a branch that it had left, or to its very start", async () => {
    const story = session().user("first").say("A.");
    const fork = story.point();
    const left = story.user("left").say("B.").point();
    story.rewindTo(fork).user("right").say("C.").rewindTo(left).user("left again").say("D.");
    expect(prompts(await transcriptOf(story))).toEqual(["first", "left", "left again"]);
    expect(prompts(await transcriptOf(story.rewindTo(null).user("afresh").say("E.")))).toEqual(["afresh"]);
  });

  test("a fork that repeats the history counts it once", async () => {
    const story = session().user("Go.").bash("ls").say("Done.");
    expect(await transcriptOf(`${story}${story}`)).toMatchObject({ toolCalls: 1, turns: [{}] });
  });

  test("a subagent's records are left out of a session, and read where they are the whole file", async () => {
    const side = `${session({ id: "5" }).user("Sub.").bash("ls").say("Done.")}`.replaceAll(
      '"isSidechain":false',
      '"isSidechain":true',
    );
    expect(await transcriptOf(side)).toMatchObject({ isSubagent: true, toolCalls: 1 });
    expect(await transcriptOf(`${session().user("Go.").say("Done.")}${side}`)).toMatchObject({
      toolCalls: 0,
      turns: [{}],
    });
  });
});

describe("the user's words", () => {
  test("include a command's arguments", async () => {
    const story = session().command("review", "only src/<b> & never push").say("Done.");
    expect(prompts(await transcriptOf(story))).toEqual(["/review only src/<b> & never push"]);
  });

  test("keep an image's place, but not its bytes", async () => {
    const story = session()
      .user([
        { type: "image", source: { data: "AAAA" } },
        { type: "text", text: "This." },
      ])
      .say("Seen.");
    expect(prompts(await transcriptOf(story))).toEqual(["[image]\nThis."]);
  });

  test("are not taken for the client's when they quote it", async () => {
    const transcript = await transcriptOf(
      session().goal("done").user("Why did I get Goal check-in: «done» deferred for 5 min?").say("Well."),
    );
    expect([prompts(transcript).length, ofType(transcript, "mark")]).toEqual([1, []]);
  });
});

describe("background work ends", () => {
  const notification = (inner) => `<task-notification>\n<task-id>b1</task-id>\n${inner}\n</task-notification>`;

  test.each([
    [
      "with a notification in mid-turn",
      true,
      (story) =>
        story.record("attachment", {
          attachment: { type: "queued_command", prompt: notification("<status>failed</status>") },
        }),
    ],
    ["when it is stopped", true, (story) => story.tool("TaskStop", {}, "", { toolUseResult: { task_id: "b1" } })],
    [
      "when it is collected",
      true,
      (story) => story.tool("TaskOutput", {}, "", { toolUseResult: { task: { task_id: "b1", status: "completed" } } }),
    ],
    [
      "not when it is looked at",
      false,
      (story) => story.tool("TaskOutput", {}, "", { toolUseResult: { task: { task_id: "b1", status: "running" } } }),
    ],
    ["not with a monitor's event", false, (story) => story.user(notification("<event>a line</event>"))],
  ])("%s", async (_, ends, tell) => {
    const transcript = await transcriptOf(tell(session().user("Go.").background("b1", "make")).say("Done."), "outline");
    expect(ofType(transcript, "task-end").map(({ id }) => id)).toEqual(ends ? ["b1"] : []);
  });
});

test("a damaged line is skipped by its number, even the one that set the goal", async () => {
  const lines =
    `${session().user("Hi.").say("Hi.").goal("done").system("local_command", "<local-command-stdout>Goal set: done</local-command-stdout>").say("Done.").met("yes")}`.split(
      "\n",
    );
  const transcript = await transcriptOf(lines.with(2, lines[2].slice(0, 80)).join("\n"));
  expect(transcript.warnings).toEqual(["line 3 skipped: not a JSON record"]);
  expect([ofType(transcript, "set").length, ofType(transcript, "verdict").length]).toEqual([1, 1]);
});

test("a tool's input that only looks like a progress record is read", async () => {
  const call = {
    message: {
      content: [{ type: "tool_use", id: "t", name: "Write", input: { type: "progress", data: "x".repeat(2000) } }],
    },
  };
  expect(
    (
      await transcriptOf(
        session()
          .user("Go.")
          .raw({ ...call, type: "assistant" }),
      )
    ).toolCalls,
  ).toBe(1);
});

test("a message that compaction relinks to an earlier one is no rewind", async () => {
  const story = session().user("One.").say("First.");
  const kept = story.point();
  story.user("Two.").say("Second.").system("compact_boundary", "Compacted").rewindTo(kept).user("Three.").say("Third.");
  expect(await transcriptOf(story)).toMatchObject({ turns: { length: 3 }, warnings: [] });
});
