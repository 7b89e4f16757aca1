// The single file: the loop and the library to whoever imports it, and the command line to whoever runs it.

import { isRun } from "./started.ts";

export * from "../../goal.ts";
export * from "../index.ts";

if (isRun) void import("../cli/main.ts");
