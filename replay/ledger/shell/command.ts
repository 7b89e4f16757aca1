/** One simple command of a shell line, with what the line's exit status and output can say about it. */
export interface ShellCommand {
  /** Without the variables set in front of it, and without wrappers such as `sudo` and `timeout 60`. */
  words: string[];
  /** "NAME=value", set for it or exported earlier in the line. */
  variables: string[];
  /** Each `cd` that led to it, in order. */
  folders: string[];
  /** A here-document. */
  input?: string;
  /** It ran under `timeout`, so its output may stop anywhere. */
  hasTimeLimit: boolean;
  /** `>>`, which keeps what the file held. */
  appends?: boolean;
  /** The files that its output is redirected to, and which streams are lost to the transcript that way. */
  writes: string[];
  hidesOutput: boolean;
  hidesErrors: boolean;
  /** `2>&1`. Without it, errors pass a pipe by, and may show ahead of output that was printed before them. */
  mergesErrors: boolean;
  /** The commands that its output is piped through. */
  filters: ShellCommand[];
  /** It reads another command's output, and prints nothing of its own. */
  isFilter: boolean;
  /** The line can exit 0 only if this command ran and exited 0. */
  decidesStatus: boolean;
  /** The commands that exited 0 if this one started: `a && this`. */
  needs: ShellCommand[];
  /** The commands of which one failed if this one started: `a || this`. */
  rescues: ShellCommand[];
  /** The stages of the pipeline before it, whose statuses `$?` and `PIPESTATUS` hold. */
  follows: { stages: ShellCommand[]; heard: ShellCommand[] };
  /** In a loop, a branch, a substitution or the background: nothing in the output is surely its own. */
  isObscured: boolean;
}

export function newCommand(fields: Partial<ShellCommand> & Pick<ShellCommand, "words">): ShellCommand {
  return {
    variables: [],
    folders: [],
    hasTimeLimit: false,
    writes: [],
    hidesOutput: false,
    hidesErrors: false,
    mergesErrors: false,
    filters: [],
    isFilter: false,
    decidesStatus: false,
    needs: [],
    rescues: [],
    follows: { stages: [], heard: [] },
    isObscured: false,
    ...fields,
  };
}

/** A program's name, without its folder or a Windows extension. */
export function programOf(word = ""): string {
  return word.slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("\\")) + 1).replace(/\.(?:exe|cmd|bat)$/i, "");
}

/** A filter that succeeds whatever it is given. */
export function onlyShows({ isFilter, words: [program = ""] }: ShellCommand): boolean {
  return isFilter && /^(?:tail|head|tee|cat|cut|sort|uniq|tr|wc)$/.test(program);
}

/** Programs that run another unchanged and pass on its status, with the flags of theirs that take a value. */
const WRAPPERS = new Map<string, RegExp>([
  ["env", /^-[uC]$/],
  ["cross-env", /^$/],
  ["time", /^-[fo]$/],
  ["nice", /^-n$/],
  ["rtk", /^$/],
  ["nohup", /^$/],
  ["exec", /^$/],
  ["command", /^$/],
  ["sudo", /^-[ugpCh]$/],
  ["doas", /^-u$/],
  ["stdbuf", /^-[ioe]$/],
  ["xvfb-run", /^-[sn]$/],
  ["timeout", /^(?:-[sk]|--signal|--kill-after)$/],
  ["gtimeout", /^-[sk]$/],
]);

export const ASSIGNMENT = /^\w+=/;

export function unwrap(all: string[]): Pick<ShellCommand, "words" | "variables" | "hasTimeLimit"> {
  const variables: string[] = [];
  let hasTimeLimit = false;
  let start = 0;
  for (let word = all[start]; word !== undefined; word = all[start]) {
    const valued = WRAPPERS.get(programOf(word));
    // One only looks a program up, and the other runs it elsewhere.
    const doesMore = /^(?:command -[vV]|env -C)$/.test(`${word} ${all[start + 1]}`);
    if (ASSIGNMENT.test(word)) variables.push(word);
    else if (!valued || doesMore) break;
    start += /^rtk (?:test|err|proxy|summary)$/.test(`${word} ${all[start + 1]}`) ? 2 : 1;
    while (valued && all[start]?.startsWith("-")) start += valued.test(all[start] ?? "") ? 2 : 1;
    if (word.endsWith("timeout") && valued) {
      hasTimeLimit = true;
      start += 1;
    }
  }
  return { words: all.slice(start), variables, hasTimeLimit };
}

export function withoutGitOptions(words: string[]): string[] {
  if (words[0] !== "git") return words;
  if (words[1] === "-C" || words[1] === "-c") return withoutGitOptions(["git", ...words.slice(3)]);
  return words[1] === "--no-pager" ? withoutGitOptions(["git", ...words.slice(2)]) : words;
}
