// The unit and origin of real rewards. A parameter that a user leaves out goes by them.
import type { PerArm } from '../inference/per-arm.ts';

/** From the lowest to the highest. */
export type Range = readonly [number, number];

/** Where an environment's rewards lie, and how noisy they are. */
export interface RewardScale {
  /** Holds nearly all the means, over the arms, the rounds and the trials. */
  readonly means: Range;
  /** The standard deviation of a reward about its mean: the largest, where arms differ. */
  readonly noiseSd: number;
  /** Holds nearly all the rewards. */
  readonly rewards: Range;
}

/** What the textbook tunings assume. */
export const UNIT_SCALE: RewardScale = { means: [0, 1], noiseSd: 0.5, rewards: [0, 1] };

/** A range reaches this many standard deviations into a normal tail. What lies beyond moves a mean by under 1% of one. */
const TAIL = 2;

export const widened = ([low, high]: Range, sd: number): Range => [low - TAIL * sd, high + TAIL * sd];

/** The least range that holds all these numbers. */
export function spanOf(values: Iterable<number>): Range {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

export const centreOf = ([low, high]: Range): number => (low + high) / 2;
export const widthOf = ([low, high]: Range): number => high - low;

/** The scale of rewards that are their means plus normal noise. */
export function normalScale(means: Range, noiseSd: PerArm): RewardScale {
  const [, largest] = spanOf([noiseSd].flat());
  return { means, noiseSd: largest, rewards: widened(means, largest) };
}

/** The scale of rewards that may come from any of these. */
export const jointScale = (scales: readonly RewardScale[]): RewardScale => ({
  means: spanOf(scales.flatMap(({ means }) => means)),
  noiseSd: spanOf(scales.map(({ noiseSd }) => noiseSd))[1],
  rewards: spanOf(scales.flatMap(({ rewards }) => rewards)),
});

/** Noise below this share of the means' range is lost to rounding in float32. */
const LEAST_NOISE = 1e-6;

/** The deviation that widths and thresholds go by. It is never 0: without noise, the spread of the means stands in. */
export const deviationOf = ({ means, noiseSd }: RewardScale): number =>
  noiseSd > 0 ? Math.max(noiseSd, LEAST_NOISE * widthOf(means)) : widthOf(means) / (2 * TAIL) || 1;
