// The conversation, then the question with the ledger's facts. The answer's form is also asked for in words,
// since some servers drop a schema in silence. The key is taken before any mask, so a better mask costs no answer.

import { escapeText, progressOf } from "./render.ts";
import { keyOf, type RequestVersion } from "./request.ts";

const FORM = 'Answer with one JSON object that has "evidence", "reason" and "verdict".';

export const VERSION_4: RequestVersion = {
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
