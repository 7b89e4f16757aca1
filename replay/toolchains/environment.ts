// What a language's tools keep outside the project, and how a copy of the project gets its own.

export type Variables = Record<string, string | undefined>;

/** A project that uses the language. */
export interface Site {
  root: string;
  /** Those that hold one of its manifests, from the root. */
  folders: string[];
  env: Variables;
}

export interface NewCopy {
  copy: string;
  /** A folder that only this copy uses. */
  own: string;
  /** Copies an outside folder into `own`, and returns the new path. Variables that name it will name that. */
  adopt(folder: string): Promise<string>;
  /** The text with the copy's paths in place of the checkout's. */
  moved(text: string): string;
}

export interface Environment {
  /** Returns the variables that keep the tools inside the copy. */
  isolate(site: Site, target: NewCopy): Promise<Record<string, string>>;
  /** Whether a check here could load code from a path of another worktree. */
  borrows?(site: Site, isOthers: (path: string) => boolean): boolean;
}

export type LoadEnvironment = () => Promise<Environment>;
