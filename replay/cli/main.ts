// The script that `goal.ts`, the bundle and an installed hook all start.
void import("./dispatch.ts");
