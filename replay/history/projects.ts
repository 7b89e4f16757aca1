// Which sessions belong to one project. Its worktrees, clones and subfolders count as one.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { withinWorktree } from "../ledger/paths.ts";
import { mainCheckoutOf, tryGit } from "../project/git.ts";
import { projectRoot } from "../project/identity.ts";
import { sum } from "../wording/lists.ts";

/** What a session shows of its project. */
export interface Traces {
  folder: string;
  /** The files that it changed, from that folder. */
  files: string[];
  commands: string[];
  /** How much work it holds. */
  weight: number;
}

/** Where tools keep worktrees: inside the project, or in a folder of their own under the project's name. */
const WORKTREE_PLACES = [
  /^(.+?)(?:\/\.[\w-]+\/|\/\.|[.-])worktrees\/[^/]+(?:\/.*)?$/,
  /^(.*\/conductor\/workspaces\/[^/]+)\/.+$/,
];
/** A tool's own folder of worktrees, and the first name in it. */
const TOOLS_WORKTREES = /^(?:[a-z]:)?\/(?:(?:home|Users)\/[^/]+|root)\/\.[\w-]+\/worktrees\/([^/]*)/i;
/** Two folders of different names in which so many of the same files were changed are one project. */
const SHARED_FILES = { inAll: 5, deepWithACheck: 2 };
const USUAL_FILE = /^[^/]+$|^src\/[^/]+$/;

interface Place<Session> {
  folder: string;
  /** For a repository on this machine: its first commit, which its clones share. */
  origin?: string;
  name: string;
  files: Set<string>;
  commands: Set<string>;
  sessions: Session[];
}

/** The project with the most work first. Each is named by the folder that holds the most of it. */
export function groupByProject<Session extends Traces>(
  sessions: Session[],
): { project: string; folders: string[]; sessions: Session[] }[] {
  const homes = new Map([...new Set(sessions.map(({ folder }) => folder))].map((folder) => [folder, homeOf(folder)]));
  const places = [...Map.groupBy(sessions, ({ folder }) => homes.get(folder) ?? "")].map(([folder, own]) =>
    placeOf(folder, own),
  );
  const weightOf = (some: Session[]): number => sum(some, ({ weight }) => weight + 0.001);

  let groups: Place<Session>[][] = [];
  for (const place of places.sort((a, b) => weightOf(b.sessions) - weightOf(a.sessions))) {
    const related = groups.filter((group) => group.some((other) => areOneProject(place, other)));
    groups = [...groups.filter((group) => !related.includes(group)), [...related.flat(), place]];
  }
  return groups
    .map((group) => ({
      project:
        (
          group.find(({ origin }) => origin) ??
          group.find(({ folder }) => folder && !TOOLS_WORKTREES.test(folder)) ??
          group[0]
        )?.folder ?? "",
      folders: group.map(({ folder }) => folder),
      sessions: group.flatMap((place) => place.sessions),
    }))
    .sort((a, b) => weightOf(b.sessions) - weightOf(a.sessions));
}

/** Git knows it for a folder on this machine. For any other, the path must tell. */
function homeOf(folder: string): string {
  if (folder.startsWith("/") && existsSync(folder) && existsSync(join(projectRoot(folder), ".git")))
    return mainCheckoutOf(folder);
  const slashed = folder.replaceAll("\\", "/");
  const home = TOOLS_WORKTREES.test(slashed)
    ? undefined
    : WORKTREE_PLACES.map((each) => each.exec(slashed)?.[1]).find(Boolean);
  return home ? folder.slice(0, home.length) : folder;
}

function placeOf<Session extends Traces>(folder: string, sessions: Session[]): Place<Session> {
  const isRepository = folder.startsWith("/") && existsSync(join(folder, ".git"));
  return {
    folder,
    origin: isRepository ? (tryGit(folder, "rev-list", "--max-parents=0", "HEAD") ?? folder) : undefined,
    name: folder.split(/[\\/]/).at(-1)?.toLowerCase() ?? "",
    files: new Set(sessions.flatMap(({ files }) => files.map(withinWorktree))),
    commands: new Set(sessions.flatMap(({ commands }) => commands)),
    sessions,
  };
}

function areOneProject<Session>(one: Place<Session>, other: Place<Session>): boolean {
  if (one.origin && other.origin) return one.origin === other.origin;
  if (liesIn(one, other) || liesIn(other, one)) return true;
  const files = [...one.files].filter((file) => other.files.has(file));
  const sharesCheck = [...one.commands].some((command) => other.commands.has(command));
  // A tool keeps each worktree below the project's name, or under that name below an id.
  const [ours, theirs] = [one, other].map(({ folder }) => TOOLS_WORKTREES.exec(folder)?.[1]?.toLowerCase());
  const isNamedAlike = one.name.replace(COPY_SUFFIX, "") === other.name.replace(COPY_SUFFIX, "");
  if (isNamedAlike || (ours ?? one.name) === (theirs ?? other.name)) {
    return sharesCheck || files.length > 0 || one.commands.size === 0 || other.commands.size === 0;
  }
  const telling = files.filter((file) => !USUAL_FILE.test(file));
  const deep = telling.filter((file) => file.split("/").length > 3);
  return telling.length >= SHARED_FILES.inAll || (sharesCheck && deep.length >= SHARED_FILES.deepWithACheck);
}

/** A folder in which checks ran is a project, and not a folder of projects, unless it is a home. */
function liesIn<Session>(inner: Place<Session>, outer: Place<Session>): boolean {
  const isProject = outer.commands.size > 0 && !/^(?:\/|\/(?:home|Users)\/[^/]+|\/root)?$/.test(outer.folder);
  return isProject && !inner.origin && ["/", "\\"].some((slash) => inner.folder.startsWith(outer.folder + slash));
}

/** As in shop-2 and shop.clone. */
const COPY_SUFFIX = /[-_. ](?:\d+|copy|clone)$/;
