// The goal that is recommended for each project of a history.

import type { ProjectAnswer } from "../history/review.ts";
import { count } from "../wording/phrases.ts";
import { plainLine } from "./plain.ts";
import type { Screen } from "./screen.ts";

const PROJECTS_SHOWN = 6;

export function projectTitle({ project, sessions }: Pick<ProjectAnswer, "project" | "sessions">): string {
  return `${project || "Sessions that name no folder"} (${count(sessions, "session")})`;
}

/** The first, and each other that has a goal. */
export function projectsWorthShowing(projects: ProjectAnswer[]): ProjectAnswer[] {
  return projects.filter(({ recommendation }, index) => index === 0 || recommendation.condition);
}

export function projectNotes({ seldomRun, unfamiliar }: ProjectAnswer): string[] {
  const seldom = seldomRun.map(({ command, runs }) => `\`${command}\` (${runs > 0 ? count(runs, "run") : "never"})`);
  const unknown = unfamiliar.map(({ command, turns }) => `\`${command}\` (${count(turns, "turn")})`);
  const declare = "If one is a check, declare it in goal.config.yaml: checks: [{ kind: test, command: … }]";
  return [
    ...(seldom.length > 0 ? [`Its CI runs checks that the agent seldom or never did: ${seldom.join(", ")}.`] : []),
    ...(unknown.length > 0 ? [`Turns are unknown because of these commands: ${unknown.join(", ")}. ${declare}`] : []),
  ];
}

export function projectParagraphs(projects: ProjectAnswer[], { paint }: Screen, verbose: boolean): string[][] {
  const shown = verbose ? projects : projectsWorthShowing(projects).slice(0, PROJECTS_SHOWN);
  const hidden = projects.length - shown.length;
  const paragraphs = shown.map((each) => {
    const { condition, why } = each.recommendation;
    const goal = condition ? [paint("info", `/goal ${plainLine(condition)}`)] : [];
    const [title, reason] = [plainLine(projectTitle(each)), plainLine(why)];
    const notes = projectNotes(each).map((line) => plainLine(line));
    return projects.length > 1
      ? [paint("bold", title), ...goal, reason, ...notes]
      : [...goal, reason, ...notes, paint("dim", `Project: ${title}`)];
  });
  return hidden > 0 ? [...paragraphs, [`⋮ ${count(hidden, "more project")}; --verbose shows them`]] : paragraphs;
}
