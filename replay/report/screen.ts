import { withoutEscapes } from "../wording/phrases.ts";

export type Tone = "good" | "bad" | "warn" | "info" | "dim" | "bold";

/** Where text is going. Reports ask this, never the process. */
export interface Screen {
  width: number;
  paint(tone: Tone, text: string): string;
}

const CODES: Record<Tone, number> = { good: 32, bad: 31, warn: 33, info: 36, dim: 2, bold: 1 };

export function screenOf(width: number, hasColour: boolean): Screen {
  return { width, paint: (tone, text) => (hasColour && text ? `\u001b[${CODES[tone]}m${text}\u001b[0m` : text) };
}

export function widthOf(text: string): number {
  return withoutEscapes(text).length;
}

/** Lines up cells that may be coloured. `rightAligned` lists column indexes. */
export function table(rows: string[][], rightAligned: number[] = []): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, widthOf(cell));
  const pad = (cell: string, index: number): string => {
    const gap = " ".repeat((widths[index] ?? 0) - widthOf(cell));
    return rightAligned.includes(index) ? gap + cell : cell + gap;
  };
  return rows.map((row) => `  ${row.map(pad).filter(Boolean).join("  ")}`.trimEnd());
}

/** Joins paragraphs of lines, leaving out the empty ones. */
export function page(...paragraphs: string[][]): string {
  return `${paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}
