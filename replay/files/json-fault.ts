import { printParseErrorCode, visit } from "jsonc-parser";

export interface JsonFault {
  line: number;
  what: string;
}

/** Where a JSON text goes wrong. Nothing is found in one nested too deep to walk. */
export function faultsIn(text: string): JsonFault[] {
  const faults: JsonFault[] = [];
  const onError = (code: number, _offset: number, _length: number, line: number): void => {
    const what = printParseErrorCode(code)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    if (faults.length === 0) faults.push({ line: line + 1, what });
  };
  try {
    visit(text, { onError }, { disallowComments: true });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return faults;
}
