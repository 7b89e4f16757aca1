import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";

// No test may reach the developer's own account, or be steered by their settings.
for (const name of Object.keys(process.env))
  if (/^(?:ANTHROPIC_|CLAUDE|OPENAI_|CODEX_|GOAL_TS_(?!MODEL_DIR))/.test(name)) delete process.env[name];

// A hook that is replayed in this process gets a copy of the client's settings.
process.env.CLAUDE_CONFIG_DIR = join(tmpdir(), "goal.ts-no-settings");

fc.configureGlobal({ seed: Number(process.env.SEED ?? 20_260_105), numRuns: Number(process.env.RUNS ?? 300) });
