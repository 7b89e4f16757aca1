import picomatch from "picomatch";

/** As in .gitignore, a glob without a slash matches at any depth, and a folder stands for all that is in it. */
export function matcherOf(globs: string[]): (path: string) => boolean {
  const patterns = globs.flatMap((glob) => {
    const bare = glob.replace(/\/$/, "");
    const placed = bare.includes("/") ? bare.replace(/^\.?\//, "") : `**/${bare}`;
    return [placed, `${placed}/**`];
  });
  const isMatch = picomatch(patterns, { dot: true });
  return (path) => isMatch(path);
}
