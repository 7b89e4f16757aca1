// Where each folder that was copied has gone, so that whatever names the original can be made to name the copy.

import { isInside } from "../disk.ts";

export type Move = [from: string, to: string];

export class Moves {
  /** The longest first, since a worktree may lie inside its main checkout. */
  readonly all: Move[];
  readonly #pattern: RegExp;

  constructor(moves: Move[]) {
    this.all = moves.toSorted(([a], [b]) => b.length - a.length);
    const originals = this.all.map(([from]) => from.replace(/[^\w/]/g, "\\$&")).join("|");
    // A whole path, which may follow a short flag, as in -I/home/app.
    this.#pattern = new RegExp(String.raw`(?<=^|[^\w.-]|\s-\w)(?:${originals})(?![\w.-])`, "g");
  }

  /** Undefined for a path that lies in none of the originals. */
  ofPath(path: string): string | undefined {
    const move = this.all.find(([from]) => isInside(path, from));
    return move && move[1] + path.slice(move[0].length);
  }

  inText(text: string): string {
    return text.replace(this.#pattern, (original) => this.ofPath(original) ?? original);
  }
}
