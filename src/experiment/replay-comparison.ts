import { total } from '../common/arrays.ts';
import { type LogFacts, TRIALS_A_HALF } from '../environments/logs/facts.ts';
import { FEWEST_GROUPS, rateErrors, varianceBetween, varianceOf } from '../statistics/rates.ts';
import { LOG_CURVES } from './evaluation.ts';
import { SAMPLED_TRIALS, Tally } from './tally.ts';

const hasHalves = ({ sums }: Tally): boolean => sums.trials >= FEWEST_GROUPS * TRIALS_A_HALF;

/** With fewer matches or successes than these, a normal interval is not to be trusted. */
const FEWEST = { matches: 30, successes: 5 };

function isThin(tally: Tally, { isBinary }: LogFacts<'replay'>): boolean {
  const [matches, reward] = [tally.finalMean('matches'), tally.finalMean('reward')];
  return matches < FEWEST.matches || (isBinary && Math.min(reward, matches - reward) < FEWEST.successes);
}

/**
 * Compares policies in a log's replay, by their reward for each match. The rates come from the whole log, and the log's own noise
 * from how they differ between random halves of it.
 */
export class ReplayComparison {
  constructor(
    readonly tallies: readonly Tally[],
    private readonly log: LogFacts<'replay'>,
  ) {}

  ranked(among: readonly number[] = this.tallies.map((_, i) => i)): number[] {
    const rates = this.tallies.map((_, policy) => this.#mean(policy));
    return among.toSorted((a, b) => rates[b] - rates[a]);
  }

  rate(policy: number): { mean: number; se: number } {
    return { mean: this.#mean(policy), se: this.#standardError([policy]) };
  }

  difference(policy: number, from: number): { mean: number; se: number; pairedTrials: number } {
    const se = policy === from ? 0 : this.#standardError([policy, from]);
    return {
      mean: this.#mean(policy) - this.#mean(from),
      se,
      pairedTrials: Math.min(this.tallies[0].sums.trials, SAMPLED_TRIALS),
    };
  }

  notices(labels: readonly string[]): string[] {
    const thin = labels.filter((_, i) => isThin(this.tallies[i], this.log));
    return [
      thin.length > 0 &&
        `Too few matches, successes or failures lie behind the rate of ${thin.slice(0, 10).join(', ')} to trust its interval.`,
      !hasHalves(this.tallies[0]) &&
        `With fewer than ${FEWEST_GROUPS * TRIALS_A_HALF} trials, the intervals are those of a single replay, and wider than they need be.`,
    ].filter((text) => text !== false);
  }

  #mean(policy: number): number {
    return this.tallies[policy].finalMean('reward') / (this.tallies[policy].finalMean('matches') || 1);
  }

  /** The standard error of one policy's rate, or of the difference of two. */
  #standardError(policies: readonly number[]): number {
    const tallies = policies.map((policy) => this.tallies[policy]);
    // With no halves to go by, or too little in them, each rate is given all the noise of a single replay.
    const ofOneReplay =
      this.log.rewardSd * Math.sqrt(total(tallies.map((tally) => 1 / (tally.finalMean('matches') || 1))));
    if (!hasHalves(tallies[0])) return ofOneReplay;
    const errorsIn = (reward: string, matches: string): Float64Array =>
      tallies
        .map((tally) => rateErrors({ rewards: tally.sample(reward), counts: tally.sample(matches) }))
        .reduce((own, other) => own.map((error, trial) => error - other[trial]));
    const ofTrials = varianceOf(errorsIn('reward', 'matches')) / tallies[0].sums.trials;
    const se = Math.sqrt(ofTrials + varianceBetween(errorsIn(LOG_CURVES.reward, LOG_CURVES.pulls), TRIALS_A_HALF));
    return tallies.some((tally) => isThin(tally, this.log)) ? Math.max(se, ofOneReplay) : se;
  }
}
