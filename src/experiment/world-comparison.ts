import { average, filled } from '../common/arrays.ts';
import { type LogFacts, TRIALS_A_HALF } from '../environments/logs/facts.ts';
import { FEWEST_REWARDS } from '../environments/logs/summary.ts';
import { WORLDS } from '../environments/logs/worlds.ts';
import { firstFew } from '../params/describe.ts';
import { showValue } from '../params/validate.ts';
import { meanOfTotal } from '../statistics/exact-sums.ts';
import { varianceOf } from '../statistics/rates.ts';
import { LOG_CURVES } from './evaluation.ts';
import type { Tally } from './tally.ts';

/** Student's t with 31 degrees of freedom over the normal's 1.96, as the spread comes from 32 half worlds. */
const WIDENING = 1.04;
/** An arm counts as compared if a policy gives it, and those as thin, more than this share of its pulls. */
const MOST_THIN_PULLS = 0.05;

/**
 * The means of groups of trials that met one half world. Trial i meets world i mod 32, and a group has up to 8 of them.
 * What is left of a policy's luck in such a mean is kept, since the log's noise alone makes intervals too narrow.
 */
function groupMeans(values: Float64Array): Float64Array {
  const size = Math.max(1, Math.min(TRIALS_A_HALF, Math.floor(values.length / WORLDS)));
  const groups = Math.min(values.length, WORLDS * Math.max(1, Math.floor(values.length / (WORLDS * size))));
  return new Float64Array(groups).map((_, group) => {
    const first = Math.floor(group / WORLDS) * WORLDS * size + (group % WORLDS);
    return average(filled(size, (i) => values[first + i * WORLDS]));
  });
}

/** Compares policies in a log's worlds. The rates come from the fold worlds, and their errors from the half worlds. */
export class WorldComparison {
  readonly #totals: bigint[];
  readonly #rounds: number;

  constructor(
    readonly tallies: readonly Tally[],
    private readonly log: LogFacts<'worlds'>,
    private readonly armNames: readonly string[],
  ) {
    this.#totals = tallies.map((tally) => tally.finalTotal('expected-reward') + tally.earned.remainder);
    this.#rounds = tallies[0].finalMean('matches');
  }

  get hasNoWinner(): boolean {
    return this.tallies.some((_, policy) => this.#isThin(policy));
  }

  ranked(among: readonly number[] = this.tallies.map((_, i) => i)): number[] {
    return among.toSorted((a, b) => Number(this.#totals[b] - this.#totals[a]));
  }

  rate(policy: number): { mean: number; se: number } {
    return { mean: this.#perRound(this.#totals[policy]), se: this.#spread(policy) || this.#unseenError(policy) };
  }

  difference(policy: number, from: number): { mean: number; se: number; pairedTrials: number } {
    const unseen = [policy, from].map((one) => (this.#spread(one) === 0 ? this.#unseenError(one) : 0));
    return {
      mean: this.#perRound(this.#totals[policy] - this.#totals[from]),
      se: policy === from ? 0 : Math.hypot(this.#spread(policy, from), ...unseen),
      pairedTrials: this.tallies[policy].sample(LOG_CURVES.reward).length,
    };
  }

  notices(): string[] {
    if (!this.hasNoWinner) return [];
    const names = firstFew(this.log.thinArms.map((arm) => showValue(this.armNames[arm])));
    return [
      `No winner is named, and the intervals are rough: the log has fewer than ${FEWEST_REWARDS} rewards above its least for ${names}.`,
    ];
  }

  #perRound(total: bigint): number {
    return meanOfTotal(total, this.tallies[0].sums.trials) / this.#rounds;
  }

  #isThin(policy: number): boolean {
    return this.tallies[policy].finalMean(LOG_CURVES.thin) > MOST_THIN_PULLS * this.#rounds;
  }

  /** How much one policy's rate, or its lead over another, differs between halves of the log. */
  #spread(policy: number, from?: number): number {
    const [own, other] = [policy, from ?? policy].map((one) => this.tallies[one].sample(LOG_CURVES.reward));
    const rates = Float64Array.from(
      own,
      (total, trial) => (total - (from === undefined ? 0 : other[trial])) / this.#rounds,
    );
    return WIDENING * Math.sqrt(varianceOf(groupMeans(rates)));
  }

  /** An arm that never paid shows no spread. It is given the error that the whole log's rewards would have in as few events. */
  #unseenError(policy: number): number {
    const { arms, thinArms, rewardSd } = this.log;
    const fewest = thinArms.reduce((least, arm) => Math.min(least, arms[arm].events), Infinity);
    return this.#isThin(policy) ? rewardSd / Math.sqrt(fewest) : 0;
  }
}
