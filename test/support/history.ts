// A made-up history without goals, in which each session holds several tasks.
import { session } from "./session.ts";

export const GREEN = "Test Suites: 2 passed, 2 total\nTests: 12 passed, 12 total";
export const RED = "Tests: 1 failed, 11 passed, 12 total";

/** Episodes: turn 2, which holds at once; 3 to 5, red and then stale before it holds; and 7, which never does. */
export function manyTasks(name) {
  const file = `src/${name}.ts`;
  return session()
    .user(`What does ${name} do?`)
    .read(file, "export const rate = 1;")
    .say("It holds a rate.")
    .user(`Round the ${name} total`)
    .edit(file)
    .bash("npm test", GREEN)
    .say("Rounded. The tests pass.")
    .user(`Add tax to ${name}`)
    .edit(file)
    .bash("npm test", RED, 1)
    .say("Tax is in.")
    .user("Fix that test")
    .edit(file)
    .bash("npm test", GREEN)
    .edit(file)
    .say("Fixed. The tests pass.")
    .user("Run them again")
    .bash("npm test", GREEN)
    .say("Green.")
    .user("Write it up")
    .edit("README.md")
    .say("Written.")
    .user(`Rename ${name}`)
    .edit(file)
    .say("Renamed. The tests pass.");
}

export function writeHistory(box, sessions) {
  for (let index = 0; index < sessions; index += 1) box.write(`history/${index}.jsonl`, manyTasks(`part${index}`));
  return box.path("history");
}
