import type { Environment } from '../bandit/environment.ts';
import { normalScale, type Range } from '../bandit/scale.ts';
import { atArm, type PerArm } from '../inference/per-arm.ts';
import { nonNegative, perArm } from '../params/schemas.ts';
import { type Axis, paramAlong } from '../tensor/index.ts';

type Rewards = Pick<Environment, 'rewards' | 'reward' | 'noiseSd' | 'scale'>;

/** 1 with the arm's mean as its probability, else 0. */
export const bernoulliRewards: Rewards = {
  rewards: 'binary',
  reward: ({ mean, random }) => random.chance('success', mean).toFloat(),
};

/** The arm's mean plus normal noise. `means` is the range that holds nearly all the means; by default it is measured. */
export function gaussianRewards(arms: Axis, noiseSd: PerArm, means?: Range): Rewards {
  const sd = paramAlong(arms, noiseSd);
  return {
    rewards: 'real',
    noiseSd,
    scale: means && normalScale(means, noiseSd),
    reward: ({ arm, mean, random }) => mean.add(random.normal('noise').mul(atArm(sd, arm))),
  };
}

export const optionalNoise = perArm(nonNegative)
  .optional()
  .describe('makes rewards normal, with this standard deviation');

/** Normal rewards if `noiseSd` is given, and otherwise Bernoulli ones. */
export const bernoulliUnlessNoisy = (arms: Axis, noiseSd: PerArm | undefined, means?: Range): Rewards =>
  noiseSd === undefined ? bernoulliRewards : gaussianRewards(arms, noiseSd, means);

/** What kind of rewards some data holds. */
export const rangeOf = (rewards: Float32Array | Float64Array): Environment['rewards'] =>
  rewards.every((r) => r === 0 || r === 1) ? 'binary' : rewards.every((r) => r >= 0 && r <= 1) ? 'unit' : 'real';
