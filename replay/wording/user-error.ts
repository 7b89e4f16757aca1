/** A mistake in the input or the usage. Its message is all that the user sees: what is wrong, where, and what to do. */
export class UserError extends Error {
  override name = "UserError";
}

/** Names an option in a message as the library spells it. The command line respells it as its flag. */
export function option(name: string): string {
  return `the option \`${name}\``;
}

export function respellOptions(message: string, spell: (name: string) => string): string {
  return message.replace(/the option `(\w+)`/g, (_, name: string) => spell(name));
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
  EDQUOT: "the disk quota is used up. Free some space",
  EFBIG: "the file has reached the largest size allowed. Raise the limit, or choose another disk",
  EIO: "the disk reported an error. Check it",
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

export function notUtf8(path: string): UserError {
  return new UserError(`${path}: not UTF-8 text (UTF-16, a legacy encoding, or binary). Save it as UTF-8.`);
}

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** A file may go, or be closed to us, at any moment. */
export function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The exit code after Ctrl+C. */
export const INTERRUPTED = 130;
