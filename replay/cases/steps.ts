import { toCall } from "../transcripts/content.ts";
import { toTranscript } from "../transcripts/read.ts";
import type { Entry, Transcript } from "../transcripts/transcript.ts";
import { stopAt } from "../transcripts/turns.ts";
import type { StepFile } from "./suite-schema.ts";

/** A transcript that is written out in a suite. */
export function transcriptOfSteps(steps: StepFile[]): Transcript {
  const entries = [...steps.flatMap((step, index) => entriesOf(step, `${index}`)), stopAt(0)];
  return toTranscript("(inline)", { format: "goal.ts", entries, lacks: ["times"] });
}

function entriesOf({ user, agent, run, edit, read, was, output = "", exit = 0 }: StepFile, id: string): Entry[] {
  const at = 0;
  if (user) return [stopAt(at), { type: "prompt", at, text: user }];
  if (agent) return [{ type: "say", at, text: agent, final: true }, stopAt(at)];
  const result = { type: "result", at, id, output, status: exit ? "error" : "ok" } as const;
  if (run) return [toCall(at, id, "Bash", { command: run }), { ...result, exitCode: exit }];
  if (read) return [toCall(at, id, "Read", { file_path: read }), result];
  return [
    toCall(at, id, "Edit", { file_path: edit, old_string: was, new_string: output }),
    { ...result, output: `Updated ${edit}` },
  ];
}
