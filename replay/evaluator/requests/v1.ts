// Frozen: test/released/v1/requests holds these requests to the letter.

import type { Progress } from "../../playback/questions.ts";
import { withoutMarkedKeys } from "../../secrets/shapes.ts";
import { escapeText, progressOf } from "./render.ts";
import { keyOf, type RequestVersion } from "./request.ts";

export const VERSION_1: RequestVersion = {
  builtInPrompt: "prompt",
  build({ model, prompt }, given) {
    const question = { ...given, conversation: given.conversation.withoutMarkedKeys() };
    const { conversation, formerProgress } = question;
    const keyAt = (progress: Progress): string => keyOf({ model, prompt }, question, progress);
    const condition = `<condition>${escapeText(withoutMarkedKeys(question.condition))}</condition>`;
    const closing = `<question>\n<progress>${progressOf(question)}</progress>\n${condition}\nIs the condition met?\n</question>`;
    const formerKey = formerProgress && keyAt(formerProgress);
    return { key: keyAt(question), formerKey, model, prompt, conversation, closing, question };
  },
};
