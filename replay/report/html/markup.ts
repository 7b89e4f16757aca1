import { escapeMarkup } from "../plain.ts";

/** HTML that is already safe. Anything else that goes into a template is escaped. */
export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Content = Markup | string | number | false | null | undefined | readonly Content[];

export function html(template: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(template.reduce((text, part, index) => text + render(values[index - 1]) + part));
}

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (typeof content === "string" || typeof content === "number") return escapeMarkup(`${content}`);
  return content ? content.map(render).join("") : "";
}

/** A table with a heading for each column and row, which scrolls by itself on a narrow screen. */
export function dataTable(label: string, [heading = [], ...rows]: Content[][]): Markup {
  const body = rows.map(
    ([first, ...cells]) => html`<tr><th scope="row">${first}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`,
  );
  return html`<div class="scroll" role="region" tabindex="0" aria-label="${label}"><table>
    <thead><tr>${heading.map((cell) => html`<th scope="col">${cell}</th>`)}</tr></thead><tbody>${body}</tbody></table></div>`;
}

/** One line of a list, which opens to more. */
export function foldedRow(name: Content, aside: Content, more: Content, id?: string): Markup {
  return html`<details class="row"${id && html` id="${id}"`}><summary class="line wide"><span>${name}</span>${aside}</summary><div class="more">${more}</div></details>\n`;
}

export function rowList(heading: string, rows: Markup[]): Markup {
  return html`${rows.length > 0 && html`<h2>${heading}</h2><div class="rows">${rows}</div>`}`;
}

export function quotes(evidence: string[], unverified: string[] = []): Markup {
  const item = (quote: string): Markup =>
    html`<blockquote>${quote}${unverified.includes(quote) && html` <b class="bad">not in any tool output</b>`}</blockquote>`;
  return html`${evidence.length > 0 && html`<h4>Evidence quoted</h4>`}${evidence.map(item)}`;
}
