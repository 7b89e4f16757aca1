import type { Fault } from "../evaluator/faults.ts";
import type { Evaluator } from "../evaluator/question.ts";
import type { Proof } from "../ledger/proof.ts";
import { type Judge, play, type SessionReport } from "../playback/play.ts";
import { type NamedPolicy, preset } from "../settings/policy.ts";
import type { Transcript } from "../transcripts/transcript.ts";

export interface TrialOptions {
  condition?: string;
  policy?: NamedPolicy;
  proof?: Proof;
  /** Judges in place of the recording. */
  evaluator?: Evaluator;
  faults?: Map<number, Fault>;
  glimpses?: boolean;
}

/** A replay with whatever is being tried on it. Each part is loaded only if it is used, so a plain replay starts fast. */
export async function playTranscript(transcript: Transcript, options: TrialOptions): Promise<SessionReport> {
  const { condition, evaluator, faults, glimpses } = options;
  const proof = options.proof && (await import("../ledger/proof.ts")).readProof(transcript, options.proof);
  let judge: Judge | undefined;
  if (evaluator) {
    const [{ judgeWith }, { Conversation }] = await Promise.all([
      import("../evaluator/judge.ts"),
      import("../evaluator/requests/conversation.ts"),
    ]);
    judge = judgeWith(evaluator, new Conversation(transcript, true));
  }
  const faulty = faults?.size ? (await import("../evaluator/mocked-sdk.ts")).withFaults(faults, judge) : undefined;
  const policy = options.policy ?? (faulty && preset("default"));
  const report = await play(transcript, { condition, policy, judge: faulty ?? judge, proof, glimpses });
  const unreached = faulty?.unreached().map((number) => `there was no evaluation ${number} for --fault to fail`) ?? [];
  return { ...report, warnings: [...report.warnings, ...unreached] };
}
