// Joins the project file and the options, which stand above it, into the rules by which every ledger is read.

import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { checksOf, kindOf } from "../ledger/checks.ts";
import { ledgerOf } from "../ledger/keeper.ts";
import type { Ledger, LedgerRules } from "../ledger/ledger.ts";
import { asOneStep, type ProofStep, ProofTracker, parseProof, stepsOfProof } from "../ledger/proof.ts";
import { type Patterns, patternOf } from "../ledger/results.ts";
import type { Kind } from "../toolchains/toolchain.ts";
import type { Session } from "../transcripts/transcript.ts";
import { option, UserError } from "../wording/user-error.ts";
import { partialScriptsIn } from "./check-steps.ts";
import { findProjectFile, projectRoot } from "./identity.ts";
import type { ProjectCheck, ProjectFile } from "./project-file.ts";

export interface ProofOptions {
  /** A command whose passing shows that the goal holds. By default, the checks in goal.config.yaml. */
  proof?: string;
  /** Regular expressions for the output of a runner that is not known here. */
  proofPass?: string;
  proofFail?: string;
}

/** A session's ledger is built once, and again only for a check that it could not have known by itself. */
const ledgers = new WeakMap<Session["entries"], Map<string, Ledger>>();
const KEPT_LEDGERS = 4;
const partsByCheckout = new Map<string, string[]>();
const FILES_SAMPLED = 10;

export class Project {
  readonly file: ProjectFile;
  /** Undefined if neither the options nor the file name a check. */
  readonly proof: string | undefined;
  readonly #options: ProofOptions;
  readonly #rules: LedgerRules;

  /** Checks the options at once, before any session is read. */
  static async open(options: ProofOptions = {}, cwd = process.cwd()): Promise<Project> {
    const path = findProjectFile(cwd);
    if (!path) return new Project({}, options);
    const [{ loadProjectFile }, { matcherOf }] = await Promise.all([import("./project-file.ts"), import("./globs.ts")]);
    const file = loadProjectFile(path);
    return new Project(file, options, matcherOf(file.ignore ?? []));
  }

  constructor(file: ProjectFile, options: ProofOptions, isIgnored?: LedgerRules["isIgnored"]) {
    const { checks = [], strict } = file;
    this.file = file;
    this.#options = options;
    this.proof = options.proof || proofOfChecks(checks);
    const patterns = { pass: this.#patternOption("proofPass"), fail: this.#patternOption("proofFail") };
    const ofFile = checks.flatMap((check) => {
      const own = { pass: patterns.pass ?? patternOf(check.pass), fail: patterns.fail ?? patternOf(check.fail) };
      return namedChecks(proofOfChecks([check]), own, check.kind);
    });
    const hasOwnPatterns = patterns.pass ?? patterns.fail;
    const ofOptions = namedChecks(options.proof, patterns);
    this.#rules = {
      named: hasOwnPatterns ? [...ofOptions, ...ofFile] : [...ofFile, ...ofOptions],
      isStrict: strict,
      isIgnored,
    };
  }

  /** The same project, where these commands are checks too. */
  withProof(proof: string): Project {
    return new Project(this.file, { ...this.#options, proof }, this.#rules.isIgnored);
  }

  /** The same project, with these checks in place of its file's. */
  withChecks(checks: ProjectCheck[]): Project {
    return new Project({ ...this.file, checks }, this.#options, this.#rules.isIgnored);
  }

  /** A command, or any that the project takes for the same. */
  orAlternatives(command: string): string {
    return proofOfChecks(this.file.checks?.filter((check) => check.command === command) ?? []) ?? command;
  }

  ledgerOf(session: Session): Ledger {
    const { named = [], isStrict } = this.#rules;
    const key = JSON.stringify([
      session.entries.length,
      session.turns.length,
      isStrict,
      this.file.ignore,
      named.map(keyOfNamed),
    ]);
    const kept = ledgers.get(session.entries) ?? new Map<string, Ledger>();
    const ledger = kept.get(key) ?? ledgerOf(session, { ...this.#rules, parts: partsAt(checkoutOf(session)) });
    // A live session grows, and its earlier ledgers are of no more use.
    if (kept.size >= KEPT_LEDGERS) kept.clear();
    ledgers.set(session.entries, kept.set(key, ledger));
    return ledger;
  }

  trackerOf(session: Session, ledger?: Ledger): ProofTracker | undefined {
    return this.proof === undefined
      ? undefined
      : new ProofTracker(this.proof, ledger ?? this.ledgerOf(session), session.cwd);
  }

  #patternOption(name: "proofPass" | "proofFail"): RegExp | undefined {
    const source = this.#options[name];
    if (source === undefined) return undefined;
    if (!this.proof) throw new UserError(`To use ${option(name)}, add ${option("proof")}.`);
    const pattern = patternOf(source);
    if (pattern) return pattern;
    throw new UserError(
      `The value of ${option(name)} is not a regular expression (got "${source}"). Escape its special characters.`,
    );
  }
}

/** Where the session's project is on this machine: in its own folder, or in the current one if that has its files. */
export function checkoutOf({ cwd = "", entries }: Pick<Session, "cwd" | "entries">): string | undefined {
  if (cwd.startsWith("/") && existsSync(cwd)) return cwd;
  const named = entries.flatMap((entry) =>
    entry.type === "call" && entry.path?.startsWith(`${cwd}/`) ? entry.path.slice(cwd.length + 1) : [],
  );
  const deep = [...new Set(named.filter((path) => path.includes("/")))].slice(0, FILES_SAMPLED);
  const here = deep.length > 0 ? projectRoot(process.cwd()) : "";
  return deep.filter((path) => existsSync(join(here, path))).length * 2 > deep.length ? here : undefined;
}

function partsAt(checkout: string | undefined): string[] {
  if (checkout && !partsByCheckout.has(checkout)) partsByCheckout.set(checkout, partialScriptsIn(checkout));
  return partsByCheckout.get(checkout ?? "") ?? [];
}

/** Every check, each by any of its commands. */
export function proofOfChecks(checks: ProjectCheck[]): string | undefined {
  const parts = checks.map(({ command, alternatives = [] }) => {
    const commands = [command, ...alternatives].map(asOneStep);
    return alternatives.length > 0 && checks.length > 1 ? `(${commands.join(" || ")})` : commands.join(" || ");
  });
  return parts.join(" && ") || undefined;
}

type Named = NonNullable<LedgerRules["named"]>;

/** A command of a known kind needs no rule: its runs are in every ledger, and are picked out when it is asked about. */
function namedChecks(proof: string | undefined, patterns: Patterns, kind?: Kind): Named {
  const isKnown = ({ invocation }: ProofStep): boolean =>
    !patterns.pass &&
    !patterns.fail &&
    kindOf(invocation) !== undefined &&
    (!kind || (kind === kindOf(invocation) && checksOf(invocation, [], []).every(({ isWhole }) => isWhole)));
  const steps = proof ? stepsOfProof(parseProof(proof)) : [];
  return steps.filter((step) => !isKnown(step)).map(({ invocation }) => ({ invocation, kind, patterns }));
}

function keyOfNamed({ invocation: { program, targets, isFiltered }, kind, patterns }: Named[number]): unknown[] {
  return [program, targets, isFiltered, kind, patterns.pass?.source, patterns.fail?.source];
}
