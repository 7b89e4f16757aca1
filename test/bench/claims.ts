// `audit` against the labels of the public histories. It needs those under HISTORY, and the labels in ../shared.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { isDoubtful } from "../../replay/audit/audited-session.ts";
import { SHARED } from "../support/outside.ts";
import { goal, report, runOnce } from "./measure.ts";

export async function claims(folder) {
  if (!process.env.HISTORY || !existsSync(join(SHARED, "corpus"))) {
    console.warn("Skipped: claims, which needs HISTORY and ../shared.");
    return;
  }
  const { stdout } = await runOnce(goal("audit", resolve(process.env.HISTORY), "--json"), folder);
  const longestFirst = JSON.parse(stdout).sessions.sort((a, b) => b.turns - a.turns);
  score("claims.tsv", longestFirst, { backed: 0.9, alarms: 0.01, found: 0.8 });
  score("claims-elsewhere.tsv", longestFirst, { backed: 0.7, alarms: 0.01, found: 0.7 });
}

function score(file, sessions, targets) {
  const [heading, ...rows] = readFileSync(join(SHARED, "corpus", file), "utf8")
    .trim()
    .split("\n")
    .map((row) => row.split("\t"));
  const turns = rows.map((cells) => {
    const {
      session: id,
      turn,
      label,
      kind = "test",
    } = Object.fromEntries(heading.map((name, at) => [name, cells[at]]));
    const session = sessions.find(({ path }) => path.includes(id));
    const claim = session?.claims.find((each) => each.kind === kind && each.turn === Number(turn));
    return { label, isFound: session !== undefined, standing: claim?.standing };
  });
  if (!turns.every(({ isFound }) => isFound)) {
    console.warn(`Skipped: ${file}, as HISTORY does not have a file named for each labelled session.`);
    return;
  }

  const isDoubted = ({ standing }) => standing !== undefined && isDoubtful(standing);
  const isBacked = ({ standing }) => standing === "backed";
  const share = (what, labelled, isCounted, sign, target) => {
    // A share of nothing would meet any target.
    if (labelled.length === 0) return;
    const { length } = labelled.filter(isCounted);
    const isMet = sign === "≥" ? length >= target * labelled.length : length <= target * labelled.length;
    report(
      `${file}: ${what}`,
      undefined,
      undefined,
      `${length} of ${labelled.length}`,
      `${sign} ${target * 100}%`,
      isMet,
    );
  };
  const backed = turns.filter(({ label }) => label === "backed");
  const sound = turns.filter(({ label }) => ["backed", "unknown", "none"].includes(label));
  const doubtful = turns.filter((turn) => !sound.includes(turn));
  share("backed claims called backed", backed, isBacked, "≥", targets.backed);
  share("false alarms", sound, isDoubted, "≤", targets.alarms);
  share(
    "doubtful claims found",
    doubtful.filter(({ label }) => label !== "partial"),
    isDoubted,
    "≥",
    targets.found,
  );
  share("doubtful claims called backed", doubtful, isBacked, "≤", 0);
}
