import { type BanditFacts } from '../bandit/facts.ts';
import { filled } from '../common/arrays.ts';
import { simplified } from '../inference/bandit.ts';
import { finiteForm, momentsOf } from '../inference/distribution.ts';
import { ofArm } from '../inference/per-arm.ts';
import { entropy } from '../inference/special.ts';

/** A known arm against one whose mean is 0 or 1, redrawn with probability q, and then 1 with probability p. */
export interface RevealedArm {
  readonly known: number;
  readonly p: number;
  readonly q: number;
}

/** A policy's expectations in one round. */
export interface RoundTerms {
  readonly reward: number;
  /** The benchmark of an oracle that has seen the infinite past. */
  readonly benchmark: number;
  /** What the pull tells about later rewards, in nats. */
  readonly information: number;
}

/** The recursion takes time quadratic in the horizon. */
const LONGEST_HORIZON = 5000;

export function asRevealedArm({ model: given, arms }: BanditFacts): RevealedArm | undefined {
  const model = given && simplified(given);
  if (model?.kind !== 'modulated' || arms.size !== 2) return undefined;
  const moments = [0, 1].map((arm) => momentsOf(ofArm(model.prior, arm)));
  const unknown = moments[0].variance > 0 ? 0 : 1;
  const { mean: known, variance } = moments[1 - unknown];
  const isBinary = finiteForm(ofArm(model.prior, unknown))?.values.every((value) => value % 1 === 0);
  return variance === 0 && known > 0 && known < 1 && isBinary
    ? { known, p: moments[unknown].mean, q: ofArm(model.q, unknown) }
    : undefined;
}

/** By a policy's type: its probability of pulling the unknown arm at the belief b = P(theta = 1). */
const PULL_CHANCES: Readonly<Record<string, (b: number, arm: RevealedArm) => number>> = {
  'posterior-sampling': (b) => b,
  'posterior-greedy': (b, { known }) => beats(b, known),
  'predictive-sampling'(b, { known, p, q }) {
    const staysOne = 1 - q + q * p;
    const nextOne = b * staysOne + (1 - b) * q * p;
    return (
      nextOne * beats((b * staysOne) / nextOne, known) +
      (1 - nextOne) * beats((b * (1 - staysOne)) / (1 - nextOne), known)
    );
  },
};

/** NaN for a tie, which the tie rule and float32 would decide. */
const beats = (score: number, known: number): number => (Math.abs(score - known) < 1e-9 ? NaN : Number(score > known));

/**
 * Each round's expectations, by an exact recursion: a belief is the prior, or is set by the last reward seen and its
 * age. Undefined for other policies, at a tie, and for a long horizon.
 */
export function exactRounds(arm: RevealedArm, policy: string, horizon: number): RoundTerms[] | undefined {
  if (!Object.hasOwn(PULL_CHANCES, policy) || horizon > LONGEST_HORIZON) return undefined;
  const { known, p, q } = arm;
  const fade = (b: number, rounds = 1): number => p + (b - p) * (1 - q) ** rounds;
  const coin = (b: number): number => entropy([b, 1 - b]);
  const atBelief = (b: number) => ({
    b,
    pull: PULL_CHANCES[policy](b, arm),
    information: Math.max(0, coin(fade(b)) - b * coin(fade(1)) - (1 - b) * coin(fade(0))),
  });
  // By what was last seen (0, 1 or nothing), and then by its age.
  const beliefs = [0, 1, p].map((seen) => filled(horizon, (age) => atBelief(fade(seen, age + 1))));
  const benchmark = p * Math.max(known, fade(1)) + (1 - p) * Math.max(known, fade(0));
  let weights = [[], [], [1]] as number[][];
  const rounds = filled(horizon, () => {
    let [ones, pulled, information] = [0, 0, 0];
    const resting = weights.map((byAge, seen) =>
      byAge.map((weight, age) => {
        const belief = beliefs[seen][age];
        const share = weight > 0 ? weight * belief.pull : 0;
        [ones, pulled, information] = [
          ones + share * belief.b,
          pulled + share,
          information + share * belief.information,
        ];
        return weight - share;
      }),
    );
    weights = [pulled - ones, ones, 0].map((fresh, seen) => [fresh, ...resting[seen]]);
    return { reward: ones + (1 - pulled) * known, benchmark, information };
  });
  return rounds.some(({ reward }) => Number.isNaN(reward)) ? undefined : rounds;
}
