import { C } from "./c.ts";
import { DART } from "./dart.ts";
import { DOTNET } from "./dotnet.ts";
import { ELIXIR } from "./elixir.ts";
import { GENERAL } from "./general.ts";
import { GO } from "./go.ts";
import { JAVASCRIPT } from "./javascript.ts";
import { JVM } from "./jvm.ts";
import { PHP } from "./php.ts";
import { PYTHON } from "./python.ts";
import { RUBY } from "./ruby.ts";
import { RUST } from "./rust.ts";
import { SWIFT } from "./swift.ts";
import { anyOf, type Runner, type Toolchain } from "./toolchain.ts";

export const TOOLCHAINS: Toolchain[] = [
  JAVASCRIPT,
  PYTHON,
  GO,
  RUST,
  JVM,
  RUBY,
  DOTNET,
  PHP,
  ELIXIR,
  SWIFT,
  DART,
  C,
  GENERAL,
];

/** The first whose `command` matches is taken. */
export const RUNNERS: Runner[] = TOOLCHAINS.flatMap(({ source, reads = source, isCompiled, runners }) =>
  runners.map((runner) => ({ reads, isCompiled, ...runner })),
);

type PatternField = {
  [Field in keyof Toolchain]-?: Toolchain[Field] extends RegExp | undefined ? Field : never;
}[keyof Toolchain];

/** Matches what any language's pattern does. */
export function inAnyLanguage(field: PatternField, flags = ""): RegExp {
  return new RegExp(anyOf(...TOOLCHAINS.map((toolchain) => toolchain[field])), flags);
}
