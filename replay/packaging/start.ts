// Starts the command line that is built in chunks.

import { requireRuntime } from "../cli/runtime.ts";

requireRuntime();
const main = "./main.mjs";
void import(main);
