import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { writeText } from "../files/write-text.ts";
import { PROMPT_EVENT } from "../live/hook/input.ts";
import { hookGroupOf, PLUGIN_NAME, STOP_EVENTS } from "../live/hook/install.ts";

export function buildPlugin(folder: string, program: string): void {
  const write = (path: string, value: object): void =>
    writeText(join(folder, path), `${JSON.stringify(value, null, 2)}\n`);
  const description = "Holds each turn that changes code to the project's checks";
  const owner = { name: manifest.name };
  const command = `sh "$CLAUDE_PLUGIN_ROOT/${program}" hook --always`;

  write(".claude-plugin/marketplace.json", {
    name: PLUGIN_NAME,
    owner,
    metadata: { description: manifest.description },
    plugins: [{ name: PLUGIN_NAME, source: "./", description }],
  });
  write(".claude-plugin/plugin.json", {
    name: PLUGIN_NAME,
    version: manifest.version,
    description,
    author: owner,
    license: manifest.license,
  });
  write("hooks/hooks.json", {
    hooks: Object.fromEntries(
      [PROMPT_EVENT, ...STOP_EVENTS.claude].map((event) => [event, [hookGroupOf(command, event)]]),
    ),
  });
}
