import type { ProjectAnswer } from "../../history/review.ts";
import { projectNotes, projectsWorthShowing, projectTitle } from "../projects.ts";
import { html, type Markup } from "./markup.ts";

export function projectSections(projects: ProjectAnswer[]): Markup[] {
  return projectsWorthShowing(projects).map((each) => {
    const { condition, why } = each.recommendation;
    return html`<p><b>${projectTitle(each)}</b></p>${condition && html`<pre>/goal ${condition}</pre>`}${[why, ...projectNotes(each)].map((line) => html`<p>${line}</p>`)}`;
  });
}
