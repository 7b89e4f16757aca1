import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Matrices of real runners, installers, clients and browsers. `npm run test:slow` runs these, and `npm test` the rest. */
const SLOW = [
  "test/copies/*.test.ts",
  "test/gate/{properties,real-clients}.test.ts",
  "test/hooks/real-client.test.ts",
  "test/live/{cheats,night,other-clients,overnight}.test.ts",
  "test/package/{install,manual}.test.ts",
  "test/report/pages.test.ts",
  "test/transcripts/more-agents.test.ts",
  "test/verify/{comparison,javascript,languages,one-judge,truthful}.test.ts",
];

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: "main", include: ["test/*/*.test.ts"], exclude: SLOW } },
      { extends: true, test: { name: "slow", include: SLOW } },
    ],
    setupFiles: ["test/support/setup.ts"],
    globalSetup: ["test/support/announce-skips.ts"],
    unstubEnvs: true,
    // Many tests wait for a real process or a real clock, which would leave a core idle.
    maxWorkers: availableParallelism() + 1,
    testTimeout: 90_000,
    hookTimeout: 600_000,
  },
});
