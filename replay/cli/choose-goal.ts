import type { StoredGoal } from "../live/stored-goal.ts";
import { clip } from "../wording/phrases.ts";
import { UserError } from "../wording/user-error.ts";

/** The goal that `--id` names, or the only one there is. */
export function chooseGoal(goals: StoredGoal[], id: string | undefined): StoredGoal | undefined {
  const chosen = id === undefined ? goals : goals.filter((goal) => goal.id === id);
  if (chosen.length === 1 || (goals.length === 0 && id === undefined)) return chosen[0];
  const list = goals.map((goal) => `${goal.id} (${clip(goal.state.goal?.condition ?? "", 40)})`).join(", ");
  const problem = id === undefined ? "Several goals are set here" : `No goal that is still set has the id "${id}"`;
  throw new UserError(`${problem}. ${list ? `Choose with --id: ${list}` : 'See "goal.ts status"'}.`);
}
