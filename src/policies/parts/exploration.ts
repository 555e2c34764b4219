import type { ForcedPull } from '../../bandit/forced-pull.ts';
import type { PolicySetting } from '../../bandit/policy.ts';
import { type Axis, param, type Random, sizeOf, type Tensor } from '../../tensor/index.ts';

/** A uniformly random arm, with this probability. */
export const randomPull = (arms: Axis, probability: number | Tensor, random: Random): ForcedPull => ({
  now: random.chance('explore', typeof probability === 'number' ? param(probability) : probability),
  arm: random.integer('explored arm', sizeOf(arms)),
});

/** Each arm in turn, in the first K of every K / share rounds. Sources differ on how to round that period. */
export function cyclicPull(
  { arms, horizon }: PolicySetting,
  share: number,
  rounding: (period: number) => number,
  rounds: Tensor,
): ForcedPull | undefined {
  if (share === 0) return undefined;
  // Twelve digits keep 7 / 0.07 from falling just short of 100.
  const period = rounding(Number((arms.size / share).toPrecision(12)));
  return eachInTurn(arms, param(Math.min(period, horizon), 'int32'), rounds);
}

/** Each arm in turn, in the first K of every `period` rounds. */
export function eachInTurn(arms: Axis, period: Tensor, rounds: Tensor): ForcedPull {
  const arm = rounds.mod(period);
  return { now: arm.less(sizeOf(arms)), arm };
}
