import type { BanditModel } from '../inference/bandit.ts';
import type { Vector } from '../inference/matrix.ts';
import type { PerArm } from '../inference/per-arm.ts';
import type { Axis } from '../tensor/index.ts';
import type { RewardScale } from './scale.ts';

/** What may be known about an environment without running it. */
export interface BanditFacts {
  /** Must be named `arms`. */
  readonly arms: Axis;
  /** Where several arms are pulled in each round: an element for each pull. */
  readonly plays?: Axis;
  /** Where rounds come in kinds: an element for each. */
  readonly segments?: Axis;
  /** What its observations have. This is filled in from `observe`. */
  readonly shows?: {
    /** The axis of each arm's features, or of the one context. */
    readonly features?: Axis;
    readonly context?: Axis;
    readonly available?: boolean;
  };
  /** Feedback comes some rounds after its pull. */
  readonly isDelayed?: boolean;
  /** Feedback can arrive in another order than the pulls. */
  readonly isReordered?: boolean;
  /** @internal The longest delay less the shortest. One more round of feedback than this can arrive at once. */
  readonly delaySpread?: number;
  /** Where it is known: the share of the rounds in which each arm is available. */
  readonly availableShares?: readonly number[];
  /** The true means are unknown, as in a log. `means` gives what each pull is credited with, which no policy may see. */
  readonly hidesMeans?: boolean;
  /** The environment comes from a user's data, so `auto` tunings go by estimates. */
  readonly isMeasured?: boolean;
  readonly armNames?: readonly string[];
  /** `binary`: 0 or 1. `unit`: within [0, 1]. */
  readonly rewards: 'binary' | 'unit' | 'real';
  /** The standard deviation of normal rewards about their means. */
  readonly noiseSd?: PerArm;
  /** Where the noise differs between trials or segments, and `noiseSd` is the largest: the least. */
  readonly leastNoiseSd?: number;
  /**
   * Where the rewards lie, unless they are meant to fill [0, 1]. If an environment with real rewards leaves this out, it
   * is measured on a few trials.
   */
  readonly scale?: RewardScale;
  /** An arm moves only when it is pulled. */
  readonly rested?: boolean;
  /** The number of change points within the horizon: its expectation, or an equivalent for smooth drift. */
  readonly changes?: number;
  /** Where the means jump at fixed times: the first round after each jump, from 1. */
  readonly changeRounds?: readonly number[];
  /** The sum over rounds of the largest change in any mean: its expectation, or an equivalent for a random walk. */
  readonly variation?: number;
  /** The family of Cortes et al., Section 3.1, that `weights: auto` goes by. */
  readonly family?:
    | { readonly name: 'rarely-changing' }
    | { readonly name: 'drifting'; readonly exponent: number }
    | { readonly name: 'markov'; readonly arms: readonly { readonly rewards: Vector; readonly start: number }[] };
  readonly model?: BanditModel;
  readonly notices?: readonly string[];
}

/** Whether the means are sure to stay as they start. In a user's data, no change may only mean that none was found. */
export const neverChanges = ({ changes, isMeasured }: BanditFacts): boolean => changes === 0 && !isMeasured;

/** One pull a round, whose reward is seen at once, and nothing shown. The papers' theory is about these. */
export const hasPlainRounds = ({ plays, shows, isDelayed, hidesMeans }: BanditFacts): boolean =>
  !plays && !shows && !isDelayed && !hidesMeans;
