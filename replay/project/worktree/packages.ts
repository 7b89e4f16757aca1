// What the agent has done to a worktree's installed packages that no manifest on its branch would bring about.

import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isCache, isInstallersFile, isManifest, isSource } from "../../toolchains/files.ts";
import { filesUnder, orUndefined, statsOf } from "../disk.ts";
import { recordsOf, tryGit } from "../git.ts";

/** Lists of dependencies, besides the manifests. */
const NAMES_PACKAGES = /lock(?:\.\w+)?$|requirements[^/]*\.(?:txt|in)$|Pipfile$/i;

/** An installer makes a package's folder anew, so a file that has changed in an old folder has been edited. */
export function editedPackageFiles(root: string, packages: string, since: number): string[] {
  const isEdited = (path: string): boolean =>
    (statsOf(join(root, path))?.ctimeMs ?? 0) > since &&
    (statsOf(join(root, dirname(path)))?.birthtimeMs ?? Infinity) <= since &&
    !isInstallersFile(`/${path}`) &&
    !dirname(path).endsWith("site-packages");
  return (filesUnder(root, packages, Infinity, isCache) ?? []).filter((path) => isSource(path) && isEdited(path));
}

/** The packages that the checkout lacks, unless the project names one of them. Then the others may be its dependencies. */
export function undeclaredPackages(checkout: string, root: string, packages: string): string[] {
  const namesIn = (folder: string): string[] => orUndefined(() => readdirSync(join(root, folder))) ?? [];
  const homes = packages.endsWith("node_modules/")
    ? [packages, ...namesIn(packages).flatMap((name) => (name.startsWith("@") ? `${packages}${name}/` : []))]
    : namesIn(`${packages}lib`).map((version) => `${packages}lib/${version}/site-packages/`);
  const added = homes
    .flatMap((home) => namesIn(home).flatMap((name) => (/^[a-z\d]/i.test(name) ? home + name : [])))
    .filter((path) => !statsOf(join(checkout, path)));
  if (added.length === 0) return [];
  const files = recordsOf(tryGit(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard") ?? "");
  const lists = files.filter((path) => isManifest(path) || NAMES_PACKAGES.test(path));
  // Python writes a version after the name, and an underscore for a dash.
  const names = added.map((path) =>
    basename(path)
      .replace(/-\d.*|\.py$/, "")
      .replace(/[\W_]/g, "."),
  );
  const patterns = names.flatMap((name) => ["-e", name]);
  const isNamed = lists.length > 0 && tryGit(root, "grep", "--untracked", "-liw", ...patterns, "--", ...lists);
  return isNamed ? [] : added;
}
