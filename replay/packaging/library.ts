// What the single file gives to whoever imports it.

export * from "../../goal.ts";
export * from "../index.ts";
