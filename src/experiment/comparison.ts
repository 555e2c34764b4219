import { meanOfTotal } from '../statistics/exact-sums.ts';
import { pairedSd } from '../statistics/samples.ts';
import { type Objective, objectiveOf } from './objective.ts';
import { type Outline, scalarCurves } from './outline.ts';
import { ReplayComparison } from './replay-comparison.ts';
import { SAMPLED_TRIALS, type Tally } from './tally.ts';
import { WorldComparison } from './world-comparison.ts';

export interface Spread {
  readonly sd: number;
  /** The trials that it comes from. */
  readonly trials: number;
}

/** The spread of one policy's expected reward less another's, over more trials than a tally samples, if it is known. */
export type WiderSpread = (policy: number, from: number) => Spread | undefined;

/** Ranks policies that met the same trials. */
export interface Comparison {
  readonly tallies: readonly Tally[];
  /** The policies from best to worst. Equal ones keep their order. */
  ranked(among?: readonly number[]): number[];
  /** The mean and the standard error of one policy's lead over another, paired trial by trial. It is above 0 for the better. */
  difference(policy: number, from: number): { mean: number; se: number; pairedTrials: number };
  /** On a log: the reward for each event that the policy played. */
  rate?(policy: number): { mean: number; se: number };
  /** On a log: whether it has too few rewards to say which policy is best. */
  readonly hasNoWinner?: boolean;
  /** What makes its intervals rough. */
  notices?(labels: readonly string[]): string[];
}

export function comparisonOf(
  { log, armNames = [], experiment }: Outline,
  tallies: readonly Tally[],
  wider?: WiderSpread,
): Comparison {
  if (log)
    return log.method === 'worlds' ? new WorldComparison(tallies, log, armNames) : new ReplayComparison(tallies, log);
  const objective = objectiveOf(experiment);
  // A regret against the best arm is the reward's own shortfall, and the reward is kept to more digits.
  const isReward =
    !objective ||
    (objective.curve === 'expected-reward' && objective.sign === 1) ||
    !scalarCurves(tallies[0].curves).includes(objective.curve);
  return isReward ? new RewardComparison(tallies, wider) : new CurveComparison(tallies, objective);
}

/** Compares policies by the final value of any curve. */
class CurveComparison implements Comparison {
  readonly #totals: bigint[];

  constructor(
    readonly tallies: readonly Tally[],
    private readonly objective: Objective,
  ) {
    this.#totals = tallies.map((tally) => BigInt(objective.sign) * tally.finalTotal(objective.curve));
  }

  ranked(among: readonly number[] = this.tallies.map((_, i) => i)): number[] {
    return among.toSorted((a, b) => Number(this.#totals[b] - this.#totals[a]));
  }

  difference(policy: number, from: number): { mean: number; se: number; pairedTrials: number } {
    const { trials } = this.tallies[policy].sums;
    const [own, other] = [policy, from].map((one) => Float64Array.from(this.tallies[one].sample(this.objective.curve)));
    const mean = meanOfTotal(this.#totals[policy] - this.#totals[from], trials);
    return { mean, se: pairedSd(own, other) / Math.sqrt(trials), pairedTrials: own.length };
  }
}

/** Compares policies by their expected reward. */
export class RewardComparison implements Comparison {
  readonly #totals: bigint[];

  constructor(
    readonly tallies: readonly Tally[],
    private readonly wider?: WiderSpread,
  ) {
    this.#totals = tallies.map((tally) => tally.finalTotal('expected-reward') + tally.earned.remainder);
  }

  ranked(among: readonly number[] = this.tallies.map((_, i) => i)): number[] {
    return among.toSorted((a, b) => Number(this.#totals[b] - this.#totals[a]));
  }

  difference(policy: number, from: number): { mean: number; se: number; pairedTrials: number } {
    const { trials } = this.tallies[policy].sums;
    const sample = (one: number): Float64Array => this.tallies[one].earned.byTrial.subarray(0, trials);
    const spread =
      policy === from
        ? { sd: 0, trials }
        : ((trials > SAMPLED_TRIALS ? this.wider?.(policy, from) : undefined) ?? {
            sd: pairedSd(sample(policy), sample(from)),
            trials: Math.min(trials, SAMPLED_TRIALS),
          });
    const mean = meanOfTotal(this.#totals[policy] - this.#totals[from], trials);
    return { mean, se: spread.sd / Math.sqrt(trials), pairedTrials: spread.trials };
  }
}
