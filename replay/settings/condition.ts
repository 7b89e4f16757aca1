import { MAX_CONDITION_LENGTH } from "../../goal.ts";
import { clip } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";

/** S2: checked wherever a user gives a condition, and never on a recorded one. */
export function checkCondition(text: string): string {
  const condition = text.trim();
  const length = [...condition].length;
  if (length === 0) throw new UserError('The condition is empty. Name an end state, such as "npm test exits 0".');
  if (length <= MAX_CONDITION_LENGTH) return condition;
  throw new UserError(`The condition has ${length} characters, and the limit is ${MAX_CONDITION_LENGTH}. Shorten it.`);
}

/** The evaluator reads a task that is too long for a condition in the transcript. */
export function conditionOfTask(task: string): string {
  if ([...task].length <= MAX_CONDITION_LENGTH) return task;
  return `The user's whole task is done. It begins: ${clip(task, MAX_CONDITION_LENGTH - 100)}`;
}
