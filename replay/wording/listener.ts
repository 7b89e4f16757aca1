/** Hears what a command has to say besides its result. A library call is silent without one. */
export interface Listener {
  onWarning?(message: string): void;
  onNotice?(message: string): void;
  onProgress?(done: number, total: number): void;
}
