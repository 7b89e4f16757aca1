import process from "node:process";
import { appendText } from "../files/write-text.ts";
import { verify } from "../jobs/verify.ts";
import { renderVerify, verifyMarkdown } from "../report/verify.ts";
import { command } from "./command.ts";
import { CHECK_TIMEOUT_FLAG, durationMs, JSON_FLAG } from "./flags.ts";
import { interruptible } from "./interrupt.ts";
import { listener, screen, show } from "./terminal.ts";

export default command({
  name: "verify",
  description: "Compare each test's result before and after the work on a branch",
  args: {
    since: {
      type: "string",
      valueHint: "ref",
      description: "The commit to compare with (default: where this branch left the default branch)",
    },
    check: {
      type: "string",
      valueHint: "command",
      description: "The command that runs the tests (default: the project's checks)",
    },
    ...CHECK_TIMEOUT_FLAG,
    "allow-test-changes": { type: "boolean", description: "Exit 0 if the work passes only with its changed tests" },
    ...JSON_FLAG,
  },
  examples: ["verify", 'verify --since HEAD~3 --check "pytest -q"'],
  run({ since, check, json, "check-timeout": timeout, "allow-test-changes": allowTestChanges }) {
    const checkTimeoutMs = durationMs("check-timeout", timeout);
    return interruptible("Interrupted. Nothing was verified.", async (signal) => {
      const report = await verify({ ...listener, since, check, checkTimeoutMs, allowTestChanges, signal });
      await show(json, report, () => renderVerify(report, screen));
      if (process.env.GITHUB_STEP_SUMMARY) appendText(process.env.GITHUB_STEP_SUMMARY, verifyMarkdown(report));
      return report.accepted ? 0 : 1;
    });
  },
});
