import type { RequestVersion } from "./request.ts";
import { VERSION_1 } from "./v1.ts";
import { VERSION_4 } from "./v4.ts";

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
