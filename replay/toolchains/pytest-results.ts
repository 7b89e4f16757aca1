// Has pytest name each test, through a plugin that it finds by itself.
// A plugin named in PYTEST_PLUGINS would fail the run wherever a command sets its own PYTHONPATH. This one is then just not found.

import { delimiter } from "node:path";
import type { TestReporting } from "./test-results.ts";

const PLUGIN = `import json, os, time

# A worker's results reach its controller, and a pytest that a test starts is that test's own business.
def pytest_configure(config):
    if not hasattr(config, "workerinput") and "PYTEST_CURRENT_TEST" not in os.environ:
        config.pluginmanager.register(Results())

class Results:
    def __init__(self):
        self.results = {}
        self.path = os.path.join(os.path.dirname(__file__), "results", "%d-%d.json" % (time.time() * 1000, os.getpid()))

    def pytest_collectreport(self, report):
        if not report.passed:
            self.results[report.nodeid] = {"name": report.nodeid + "::", "status": report.outcome, "isGroup": True}

    def pytest_runtest_logreport(self, report):
        earlier = self.results.get(report.nodeid, {}).get("status")
        decides = report.outcome != "rerun" and (report.when == "call" or not report.passed)
        if decides and earlier != "failed":
            self.results[report.nodeid] = {"name": report.nodeid, "status": report.outcome}

    def pytest_sessionfinish(self):
        try:
            with open(self.path, "w") as file:
                json.dump(list(self.results.values()), file)
        except OSError:
            pass
`;

export const PYTEST_REPORTING: TestReporting = {
  files: {
    // As code of no file, it does not count towards the project's coverage.
    "goal_ts_results.py": `exec(compile(${JSON.stringify(PLUGIN)}, "<goal.ts>", "exec"))\n`,
    "goal_ts_results-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: goal-ts-results\nVersion: 1\n",
    "goal_ts_results-1.dist-info/entry_points.txt": "[pytest11]\ngoal_ts_results = goal_ts_results\n",
  },
  variables: ({ folder, env }) => ({ PYTHONPATH: [env.PYTHONPATH, folder].filter(Boolean).join(delimiter) }),
};
