/** A mistake in the input or the usage. Its message is all that the user sees: what is wrong, where, and what to do. */
export class UserError extends Error {
  override name = "UserError";
}

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: "no such file or folder. Check the path",
  ENOTDIR: "part of this path is a file, not a folder. Check the path",
  EEXIST: "a file is in the way. Choose another path",
  EISDIR: "this is a folder. Name a file",
  EACCES: "permission denied. Check who owns it",
  EPERM: "permission denied. Check who owns it",
  EROFS: "the file system is read-only. Choose another path",
  ENOSPC: "the disk is full. Free some space",
  ELOOP: "its links form a loop. Check the path",
  ENAMETOOLONG: "the name is too long. Check the path",
};

/** Runs a file operation, turning the failures that a user can mend into a `UserError`. */
export function withPath<T>(path: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    const problem = FILE_PROBLEMS[errorCode(error) ?? ""];
    throw problem ? new UserError(`${path}: ${problem}.`) : error;
  }
}

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}
