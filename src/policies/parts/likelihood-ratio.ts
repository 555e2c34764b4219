// The generalised likelihood ratio test for a change in the mean of an arm's samples.
import type { PolicySetting } from '../../bandit/policy.ts';
import type { Feedback } from '../../bandit/round.ts';
import type { RewardScale } from '../../bandit/scale.ts';
import { ln } from '../../common/portable-log.ts';
import { roundCount } from '../../params/schemas.ts';
import {
  accumulate,
  constant,
  intZeros,
  log1p,
  param,
  setSumAt,
  sumAt,
  sumDifference,
  Tensor,
  when,
  where,
  whereState,
  zeros,
} from '../../tensor/index.ts';
import { convexHull, type Corners, type Samples } from './convex-hull.ts';
import { rewardSums } from './memory.ts';
import { likeCoins, type View } from './reward-views.ts';

/** The least float32 above -1. */
const ABOVE_MINUS_ONE = 2 ** -24 - 1;
/** Added to the bound at each test, to cover its rounding. */
export const ROUNDING_ALLOWANCE = 0.01;

/**
 * s kl(left, all) + (n - s) kl(right, all), as the sum of O ln(O / E) over successes and failures on each side. All
 * four O differ from their E by the same excess, so nothing large cancels.
 */
function bernoulliRatio(left: Samples, all: Samples): Tensor {
  const sides = [left.count.toFloat(), all.count.sub(left.count).toFloat()];
  const successes = [left.total.value, sumDifference(all.total, left.total)];
  const failures = sides.map((count, side) => count.sub(successes[side]).maximum(0));
  const cross = successes[0].mul(failures[1]).sub(successes[1].mul(failures[0]));
  const terms = [successes, failures].flatMap(([onLeft, onRight], outcome) =>
    [onLeft, onRight].map((observed, side) => {
      const relativeExcess = cross.div(sides[side].mul(onLeft.add(onRight)).maximum(1e-30));
      return observed.mul(log1p((outcome === side ? relativeExcess : relativeExcess.neg()).maximum(ABOVE_MINUS_ONE)));
    }),
  );
  return terms.reduce((sum, term) => sum.add(term));
}

/** The samples on each side of a split, and the difference of their means times both counts. */
export function sidesOf(left: Samples, all: Samples) {
  const [before, after] = [left.count.toFloat(), all.count.sub(left.count).toFloat()];
  return { before, after, cross: left.total.value.mul(after).sub(sumDifference(all.total, left.total).mul(before)) };
}

/** The same ratio for normal samples with a variance of 1/4. */
export function normalRatio(left: Samples, all: Samples): Tensor {
  const { before, after, cross } = sidesOf(left, all);
  return cross.square().mul(2).div(before.mul(after).mul(all.count).maximum(1));
}

export const everyField = roundCount
  .default(10)
  .describe('n and s are the multiples of this; 1 tests every split at every sample');

export interface RatioTest {
  /** Splits and tests come at the multiples of this many samples. */
  readonly every: number;
  readonly splits: number;
  /** The threshold on the log likelihood ratio, for an arm with this many samples. */
  readonly threshold: (count: Tensor) => Tensor;
  /** The logarithm of the likelihood ratio for a change after `left`. */
  readonly ratio: (left: Samples, all: Samples) => Tensor;
  /** A stricter test, which must also be above 0 at some split. The splits where it is not must make a convex set. */
  readonly excess?: (left: Samples, all: Samples) => Tensor;
  /** Turns a reward into a sample. By default it is one as it is. */
  readonly view?: View;
}

/** The test of Besson and Kaufmann: the ratio against ln(3 n^1.5 / delta). Rewards with a scale are taken as normal. */
export const changeTest = (delta: number, scale?: RewardScale): Pick<RatioTest, 'ratio' | 'threshold' | 'view'> => ({
  ratio: scale ? normalRatio : bernoulliRatio,
  view: scale && likeCoins(scale),
  threshold: (count) =>
    count
      .log()
      .mul(1.5)
      .add(param(ln(3 / delta))),
});

/**
 * The ratio is convex in (split, total up to the split), so it is largest at a corner of those points' convex hull, and
 * only the corners are kept (Romano et al., 2023). A block of samples raises the largest ratio by at most the ratio of
 * the split just before that block. Adding those up gives a bound, and the corners are searched only when the bound
 * passes the threshold.
 */
export function ratioTest(setting: PolicySetting, { every, splits, threshold, ratio, excess, view }: RatioTest) {
  const { arms, horizon } = setting;
  const hull = convexHull(setting, Math.min(splits, Math.ceil(horizon / every)));
  const stride = param(every, 'int32');
  const watch = {
    count: intZeros(arms),
    total: rewardSums(setting),
    atSplit: rewardSums(setting),
    bound: zeros(arms),
    heights: hull.heights,
  };
  const observe = (state: { watch: typeof watch; log: Corners }, { arm, reward, failIf }: Feedback) => {
    const { count, total, atSplit, bound, heights } = state.watch;
    const all = { count: count.at(arm).add(1), total: accumulate(sumAt(total, arm), view?.(reward) ?? reward) };
    const latest = { count: all.count.sub(stride), total: sumAt(atSplit, arm) };
    const own = hull.of(state.log, heights, arm, latest);
    const isDue = all.count.mod(stride).equal(0);
    const test = () => {
      const limit = threshold(all.count);
      const raised = bound.at(arm).add(ratio(latest, all)).add(ROUNDING_ALLOWANCE);
      const inDoubt = isDue.and(raised.greater(limit));
      const largest = where(
        inDoubt,
        own.largest((corner) => ratio(corner, all), inDoubt),
        raised,
      );
      const passes = largest.greater(limit);
      return {
        bound: largest,
        alarm: excess ? own.largest((corner) => excess(corner, all), passes).greater(0) : passes,
      };
    };
    const tested = when(isDue.and(all.count.greater(stride)), test, { bound: bound.at(arm), alarm: constant(false) });
    const grown = own.with(all, isDue);
    failIf?.(
      grown.overflows,
      `needs more than ${splits} splits of an arm's samples. Raise splits, to at most horizon / every.`,
    );
    return {
      watch: {
        count: count.addAt(arm, 1),
        total: setSumAt(total, arm, all.total),
        atSplit: setSumAt(atSplit, arm, whereState(isDue, all.total, latest.total)),
        bound: bound.setAt(arm, tested.bound),
        heights: grown.heights,
      },
      log: grown.corners,
      alarm: tested.alarm,
    };
  };
  return { watch, log: hull.corners, observe };
}
