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

export function projectParagraphs(projects: ProjectAnswer[], { paint }: Screen, verbose: boolean): string[][] {
  const shown = verbose ? projects : projectsWorthShowing(projects).slice(0, PROJECTS_SHOWN);
  const hidden = projects.length - shown.length;
  const paragraphs = shown.map((each) => {
    const { condition, why } = each.recommendation;
    const goal = condition ? [paint("info", `/goal ${plainLine(condition)}`)] : [];
    const [title, reason] = [plainLine(projectTitle(each)), plainLine(why)];
    return projects.length > 1
      ? [paint("bold", title), ...goal, reason]
      : [...goal, reason, paint("dim", `Project: ${title}`)];
  });
  return hidden > 0 ? [...paragraphs, [`⋮ ${count(hidden, "more project")}; --verbose shows them`]] : paragraphs;
}
