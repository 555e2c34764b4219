// AdSwitch's tests: which arms are still good, and whether any has changed.
import type { PolicySetting } from '../../bandit/policy.ts';
import { filled } from '../../common/arrays.ts';
import {
  axis,
  expm1,
  intZeros,
  log1p,
  loop,
  param,
  type Random,
  table,
  type Tensor,
  when,
  whenAnywhere,
  where,
  whereState,
  zeros,
} from '../../tensor/index.ts';
import type { Episode, episodes } from './episode.ts';

/**
 * What is held of each arm. A good one has a gap of 0. Its mean is taken to lie between `floor` and `ceiling`, and it has
 * changed if the confidence interval of its latest rounds lies wholly outside those.
 */
export type Beliefs = { readonly gap: Tensor; readonly floor: Tensor; readonly ceiling: Tensor };

export const isGood = ({ gap }: Beliefs): Tensor => gap.equal(0);

/**
 * AdSwitch's tests of whether an arm is beaten, or has changed. `level` is the logarithm of the horizon. It must be above
 * 1/2, so that the confidence interval from one sample covers all of [0, 1].
 */
export function armTests({ arms }: PolicySetting, past: ReturnType<typeof episodes>, level: number, eviction: number) {
  const [squaredRadius, allowed] = [param(2 * level), param(eviction * level)];

  /** An arm is beaten if the best good mean leads its own by more than sqrt(eviction ln T / (n - 1)). */
  function contest(beliefs: Beliefs, count: Tensor, low: Tensor, high: Tensor) {
    const competes = isGood(beliefs).and(count.greater(1));
    const gap = where(competes, high, 0).max().sub(low);
    return { gap, isBeaten: competes.and(gap.square().mul(count.sub(1)).greater(allowed)) };
  }

  function beatenFrom(start: Tensor, episode: Episode, beliefs: Beliefs): Beliefs {
    const { count, mean } = past.stretchFrom(episode, start);
    const { gap, isBeaten } = contest(beliefs, count, mean, mean);
    return whereState(isBeaten, { gap, floor: mean.sub(gap.mul(0.25)), ceiling: mean.add(gap.mul(0.25)) }, beliefs);
  }

  return {
    first: { gap: zeros(arms), floor: zeros(arms), ceiling: zeros(arms).add(1) },

    /** The longest stretches come first, and an arm that one beats takes no part in the shorter ones. */
    evicted: (episode: Episode, beliefs: Beliefs): Beliefs =>
      loop({
        times: arms.size,
        init: { now: beliefs, isOpen: isGood(beliefs).sum().greater(1) },
        while: ({ isOpen }) => isOpen,
        step({ now, isOpen }) {
          const start = past.earliest(episode, isOpen, (...stretch) => contest(now, ...stretch).isBeaten.any());
          const isFound = start.greaterEqual(0);
          return { now: when(isFound, () => beatenFrom(start, episode, now), now), isOpen: isFound };
        },
      }).now,

    /** Takes in the good arms' confidence intervals over the last 1, 1 + grid, 1 + 2 grid ... rounds. */
    narrowed: (episode: Episode, beliefs: Beliefs, grid: Tensor, isWanted: Tensor): Beliefs =>
      past.fold(episode, grid, isWanted, beliefs, ({ gap, floor, ceiling }, { count, mean }) => {
        const radius = where(isGood(beliefs), squaredRadius.div(count).sqrt(), Infinity);
        return { gap, floor: mean.sub(radius).maximum(floor), ceiling: mean.add(radius).minimum(ceiling) };
      }),

    hasChanged: (episode: Episode, { floor, ceiling }: Beliefs, isWanted: Tensor): Tensor =>
      past
        .earliest(episode, isWanted, (count, low, high) => {
          const outside = high.sub(ceiling).maximum(floor.sub(low)).maximum(0);
          return outside.square().mul(count).greater(squaredRadius).any();
        })
        .greaterEqual(0),
  };
}

/**
 * The pulls that each arm is newly owed. For each size 2^-i of at least gap / 16, a bad arm is checked with probability
 * 2^-i sqrt(episode / (K T ln T)), by 2^(2 i + 1) ln T pulls. Only the longest check matters, and only that is drawn.
 */
export function randomChecks({ arms, horizon }: PolicySetting, level: number, eviction: number) {
  // No gap is below sqrt(eviction ln T / T).
  const count = Math.max(1, Math.ceil(Math.log2(16 / Math.sqrt((eviction * level) / horizon))));
  const checks = axis('checks', count, { resizable: true });
  const smallestFirst = filled(count, (i) => 2 ** (i - count));
  const sizes = table([checks], smallestFirst);
  const pulls = table(
    [checks],
    smallestFirst.map((size) => Math.min(horizon, Math.floor((2 * level) / size ** 2))),
    'int32',
  );
  return (beliefs: Beliefs, episode: Tensor, random: Random): Tensor => {
    // The probabilities add up to less than this.
    const rate = episode
      .mul(param(1 / (arms.size * horizon * level)))
      .sqrt()
      .minimum(1);
    const longest = (): Tensor => {
      const chances = where(sizes.mul(16).greaterEqual(beliefs.gap), sizes.mul(rate), 0);
      const thisOrLonger = expm1(log1p(chances.neg()).cumSum(checks)).neg();
      return where(random.uniform('size', arms).mul(rate).less(thisOrLonger), pulls, 0).max(checks);
    };
    return whenAnywhere(random.chance('check', rate, arms).and(isGood(beliefs).not()), longest, intZeros(arms));
  };
}
