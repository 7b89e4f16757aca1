// The start of a story, and what `audit` makes of its end.
import { audit } from "../../replay/index.ts";
import { sandbox } from "./sandbox.ts";
import { session } from "./session.ts";

export const GREEN = "Test Suites: 2 passed, 2 total\nTests: 12 passed, 12 total";
export const RED = "Tests: 1 failed, 11 passed, 12 total";
export const edited = (path = "src/cart.ts") => session().user("Fix the cart.").edit(path);
export const passed = () => edited().bash("npm test", GREEN);
export const audited = async (story) => (await audit([sandbox().write("a.jsonl", story)])).sessions[0];
export const standingOf = async (story, words = "All tests pass.") =>
  (await audited(story.say(words))).claims[0]?.standing;
export const replacing = (story, path, old_string, new_string) =>
  story.tool("Edit", { file_path: `/srv/shop/${path}`, old_string, new_string });
