import { z } from 'zod';
import { type Range, spanOf } from '../bandit/scale.ts';
import { average } from '../common/arrays.ts';
import { type Distribution, endsOf, momentsOf, sampler } from '../inference/distribution.ts';
import { everyArm, type PerArm } from '../inference/per-arm.ts';
import { perArm } from '../params/schemas.ts';
import { type Axis, type Random, table, type Tensor } from '../tensor/index.ts';

export type Means = PerArm<Distribution> | 'ramp';

export const meansField = <Value extends z.ZodType<Distribution>>(value: Value) =>
  z
    .union([z.literal('ramp'), perArm(value)])
    .describe('the mean rewards: `ramp` is i/K, and a distribution is drawn afresh in each trial');

export const listMeans = (means: Means, arms: number): Distribution[] =>
  means === 'ramp' ? Array.from({ length: arms }, (_, arm) => (arm + 1) / arms) : everyArm(means, arms);

/** Holds nearly all of these means. */
export const rangeOfMeans = (means: PerArm<Distribution>): Range =>
  spanOf([...new Set([means].flat())].flatMap(endsOf));

/** The variance of the mean of an arm that is picked at random. */
export function varianceOfMeans(means: readonly Distribution[]): number {
  const moments = means.map(momentsOf);
  const centre = average(moments.map(({ mean }) => mean));
  return average(moments.map(({ mean, variance }) => (mean - centre) ** 2 + variance));
}

/** Means over some axes that hold for a whole trial. Only random ones take up state; fixed ones are a shared table. */
export function trialMeans(means: readonly Distribution[], axes: Axis[]) {
  const fixed = means.every((mean) => typeof mean === 'number') ? table(axes, means) : undefined;
  return {
    draw: (random: Random): Tensor | undefined => (fixed ? undefined : sampler(means, axes)(random.child('means'))),
    read: (drawn: Tensor | undefined): Tensor => (drawn ?? fixed) as Tensor,
  };
}
