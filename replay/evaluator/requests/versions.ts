// Every layout of a request. Each is frozen once released: test/released/ holds its requests to the letter.

import type { Progress } from "../../playback/questions.ts";
import { withoutMarkedKeys } from "../../secrets/shapes.ts";
import { escapeText, progressOf } from "./render.ts";
import { keyOf, type RequestVersion } from "./request.ts";

const VERSION_1: RequestVersion = {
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

/** The answer's form is also asked for in words, since some servers drop a schema in silence. */
const FORM = 'Answer with one JSON object that has "evidence", "reason" and "verdict".';

/** It adds the ledger's facts. The key is taken before any mask, so a better mask costs no answer. */
const VERSION_4: RequestVersion = {
  builtInPrompt: "promptV2",
  build({ model, prompt }, question) {
    const { conversation } = question;
    const element = (tag: string, text: string): string => `<${tag}>${escapeText(text)}</${tag}>`;
    const facts = question.facts?.join("\n");
    const closing = [
      "<question>",
      element("progress", progressOf(question)),
      element("condition", question.condition),
      ...(facts ? [element("facts", facts)] : []),
      `Is the condition met? ${FORM}`,
      "</question>",
    ].join("\n");
    const key = keyOf({ model, prompt }, question, question, facts);
    return { key, model, prompt, conversation, closing, question };
  },
};

/** Versions 2 and 3 are laid out as 4 is. Their keys are taken over a conversation without its marked keys. */
const VERSION_2: RequestVersion = {
  ...VERSION_4,
  build: (judging, question) =>
    VERSION_4.build(judging, { ...question, conversation: question.conversation.withoutMarkedKeys() }),
};

export const REQUEST_VERSIONS = { 1: VERSION_1, 2: VERSION_2, 3: VERSION_2, 4: VERSION_4 };
export type RequestNumber = keyof typeof REQUEST_VERSIONS;

/** For a new cassette or goal. One that exists keeps the version that it began with. */
export const LATEST_REQUEST: RequestNumber = 4;

export function isRequestNumber(value: unknown): value is RequestNumber {
  return typeof value === "number" && Object.hasOwn(REQUEST_VERSIONS, value);
}
