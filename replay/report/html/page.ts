import { createHash } from "node:crypto";
import { html, Markup } from "./markup.ts";

const STYLE = `
:root { color-scheme: light dark; --page: #fff; --panel: #f5f6f8; --line: #d8dce2; --text: #1b1f26; --dim: #5a6370;
  --good: #17753a; --bad: #c02a2a; --warn: #8f5b00; --info: #1b62c4; }
@media (prefers-color-scheme: dark) { :root { --page: #12151a; --panel: #1b2028; --line: #323a46; --text: #e5e9ef;
  --dim: #9aa5b4; --good: #56c77c; --bad: #ff8078; --warn: #e5b04c; --info: #77b2ff; } }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 1.5rem 1rem 4rem; max-width: 72rem; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; line-height: 1.25; margin: .25rem 0; }
h2 { font-size: 1.15rem; margin: 2rem 0 .25rem; }
h3 { font-size: 1rem; margin: 1.5rem 0 .5rem; }
h4 { font-size: .8rem; margin: .75rem 0 .25rem; color: var(--dim); }
p { margin: .25rem 0; }
a { color: var(--info); }
code, pre, blockquote, time { font: 13px/1.5 ui-monospace, monospace; }
pre, blockquote { margin: .25rem 0; padding: .5rem .75rem; background: var(--panel); border-radius: 4px; white-space: pre-wrap; }
blockquote { border-left: 3px solid var(--line); }
:focus-visible { outline: 2px solid var(--info); outline-offset: -2px; }
.good { color: var(--good); } .bad { color: var(--bad); } .warn { color: var(--warn); } .info { color: var(--info); }
.dim { color: var(--dim); }
.lead { font-size: 1.1rem; font-weight: 600; }
.caveat { margin: .75rem 0; padding: .5rem .75rem; border-left: 3px solid var(--warn); background: var(--panel); }
.scroll { overflow-x: auto; margin: .75rem 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th, td { padding: .35rem .75rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
thead th { color: var(--dim); font-size: .85rem; font-weight: 500; vertical-align: bottom; }
tbody th { font-weight: 500; }
.controls { display: flex; flex-wrap: wrap; gap: .25rem 1.5rem; margin-top: 1rem; color: var(--dim); font-size: .85rem; }
.controls input { vertical-align: middle; }
.chart { border: 1px solid var(--line); border-radius: 6px; background: var(--panel); }
.lanes { width: calc(100% * var(--zoom, 1)); padding: .5rem 0; }
.lane { display: flex; min-height: 1.5rem; }
.lane > b { position: sticky; left: 0; z-index: 2; flex: 0 0 5.75rem; padding-left: .6rem; background: var(--panel);
  color: var(--dim); font-size: .75rem; font-weight: 500; line-height: 1.5rem; }
.track { position: relative; flex: 1; margin: 0 .9rem 0 .4rem; }
.track > * { position: absolute; top: .25rem; height: 1rem; }
.bar { min-width: 2px; border-radius: 2px; background: linear-gradient(90deg, #0000 clamp(0px, 100% - 3px, 1px), currentColor 0); }
.wait { opacity: .4; }
.pin { translate: -50%; font-size: .8rem; font-weight: 700; line-height: 1rem; text-decoration: none; white-space: nowrap; }
.pin.good { z-index: 1; padding: 0 2px; background: var(--panel); }
.tick { color: var(--dim); font-size: .7rem; white-space: nowrap; translate: -50%;
  opacity: calc(var(--zoom, 1) - var(--from) + 1); }
.tick:first-child { translate: none; } .tick:last-child { translate: -85%; }
.rows { margin-top: .75rem; border-top: 1px solid var(--line); }
.row { border-bottom: 1px solid var(--line); scroll-margin: 30vh; }
.row:target { background: var(--panel); }
.line { display: grid; grid-template-columns: 1rem 4.25rem 5rem 13rem 7.5rem 1fr; gap: 0 .5rem; padding: .3rem 0; align-items: baseline; }
.line.wide { grid-template-columns: 1rem 1fr auto; }
.line > * { min-width: 0; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.line::before { content: ""; color: var(--dim); }
summary { cursor: pointer; } summary.line::before { content: "▸"; } [open] > summary.line::before { content: "▾"; }
.badge { padding: 0 .3rem; border: 1px solid; border-radius: 3px; font-size: .75rem; font-style: normal; }
.flag { margin: .75rem 0; padding-left: .75rem; border-left: 3px solid var(--line); }
.typed { white-space: pre-wrap; }
.more { padding: 0 0 .75rem 1.5rem; }
section:has(.filter:checked) .routine:not(:target) { display: none; }
.strip { display: flex; gap: 2px; margin: .15rem 0; }
.strip > * { flex: 0 0 2.1rem; border: 1px solid var(--line); border-radius: 3px; font-size: .8rem; line-height: 1.6rem;
  text-align: center; text-decoration: none; overflow-wrap: normal; }
.strip > b { position: sticky; left: 0; flex-basis: 3rem; border-color: var(--page); background: var(--page); text-align: left; }
.strip { width: max-content; } .strip > * { width: 2.1rem; } .strip > b { width: 3rem; }
.strip .blank { border-color: transparent; } .strip .held { border-color: var(--good); background: var(--panel); font-weight: 700; }
.shares { display: flex; min-width: 10rem; height: .9rem; margin: .3rem 0; } .shares > i { background: currentColor; }
footer { margin-top: 2rem; color: var(--dim); font-size: .85rem; }
@media (max-width: 48rem) {
  th, td { padding-inline: .35rem; }
  .line { grid-template-columns: 1rem 3.75rem 4.5rem 1fr; }
  .line > .mark { grid-column: 2 / 4; } .line > :empty { display: none; }
  .line > .mark:empty + * { grid-column: 2 / 5; } .line > :last-child:has(.badge) { white-space: normal; }
  .line.between > .mark { grid-column: 3 / 5; } .line.between > :last-child { grid-column: 2 / 5; }
  .line.wide { grid-template-columns: 1rem 1fr; } .line.wide > * { grid-column: 2; white-space: normal; }
}`;

/** The page works without it. It opens the row that a link points to, and zooms the charts. */
const SCRIPT = `
function reveal() {
  const row = document.getElementById(location.hash.slice(1));
  for (let each = row; each; each = each.parentElement) if (each.tagName === "DETAILS") each.open = true;
  row?.querySelector("summary")?.focus();
}
addEventListener("hashchange", reveal);
addEventListener("click", ({ target }) => {
  if (target.closest("a")?.hash === location.hash) reveal();
});
reveal();
addEventListener("input", ({ target }) => {
  if (target.type !== "range") return;
  const chart = target.closest("section").querySelector(".chart");
  const centre = (chart.scrollLeft + chart.clientWidth / 2) / chart.scrollWidth;
  chart.style.setProperty("--zoom", 2 ** target.value);
  chart.scrollLeft = centre * chart.scrollWidth - chart.clientWidth / 2;
});`;

/** One self-contained document. Its policy lets nothing load and no other script run, should an escape ever fail. */
export function htmlPage(command: string, title: string, body: Markup, footer: string[]): string {
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${createHash("sha256").update(SCRIPT).digest("base64")}'`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>${title} · goal.ts ${command}</title><style>${new Markup(STYLE)}</style></head>
<body><main><p class="dim">goal.ts ${command}</p><h1>${title}</h1>${body}</main>
<footer>${footer.map((line) => html`<p>${line}</p>`)}</footer><script>${new Markup(SCRIPT)}</script></body></html>
`.text;
}

export function caveatBoxes(lines: string[]): Markup {
  return html`${lines.map((line) => html`<p class="caveat">${line}</p>`)}`;
}
