// What the policies' defaults need to know of rewards that a user has measured.
import type { BanditFacts } from '../../bandit/facts.ts';
import { type RewardScale, spanOf } from '../../bandit/scale.ts';
import { rangeOf } from '../rewards.ts';
import { changesFound, type Series } from './changes.ts';

type Rewards = Series & { readonly values: Float32Array | Float64Array };

/** The noise is the spread of the rewards about their own arm's mean. */
function scaleOf({ values, arms, armOf }: Rewards): RewardScale {
  const [counts, means] = [new Float64Array(arms), new Float64Array(arms)];
  let squares = 0;
  // Welford's update, which is exact enough however far the rewards are from 0.
  values.forEach((value: number, i: number) => {
    const [arm, before] = [armOf(i), means[armOf(i)]];
    means[arm] += (value - before) / ++counts[arm];
    squares += (value - before) * (value - means[arm]);
  });
  return {
    means: spanOf(means.filter((_, arm) => counts[arm] > 0)),
    noiseSd: Math.sqrt(squares / values.length),
    rewards: spanOf(values),
  };
}

/** Rewards other than 0 and 1 have a scale of their own, even if they happen to lie in [0, 1]. */
export function rewardFacts(series: Rewards): Pick<BanditFacts, 'rewards' | 'scale' | 'changes' | 'variation'> {
  const rewards = series.counts ? 'binary' : rangeOf(series.values);
  const scale = rewards === 'binary' ? undefined : scaleOf(series);
  return { rewards, scale, ...changesFound({ ...series, variance: scale && scale.noiseSd ** 2 }) };
}
