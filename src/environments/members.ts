// What environments that are made of others have in common.
import isEqual from 'fast-deep-equal';
import { z } from 'zod';
import type { Environment, EnvironmentSetting } from '../bandit/environment.ts';
import type { BanditFacts } from '../bandit/facts.ts';
import { jointScale, spanOf, UNIT_SCALE } from '../bandit/scale.ts';
import type { Vector } from '../inference/matrix.ts';
import { zipArms } from '../inference/per-arm.ts';
import { nonNegative, specField } from '../params/schemas.ts';
import { ParamError, under } from '../params/validate.ts';
import { Tensor, where } from '../tensor/index.ts';
import { averageChange } from './expected-change.ts';

/** Every member runs in every trial, so that trials stay in lockstep. */
const MOST_MEMBERS = 64;

export const memberFields = z.object({
  environments: z.array(specField).min(1).max(MOST_MEMBERS).describe('the members, all with the same number of arms'),
  weights: z.array(nonNegative).optional().describe('their relative probabilities; equal by default'),
});

export function membersOf(
  { environments, weights = environments.map(() => 1) }: z.output<typeof memberFields>,
  setting: EnvironmentSetting,
) {
  if (weights.length !== environments.length || !weights.some((weight) => weight > 0)) {
    throw new ParamError('weights', 'must have one weight for each environment, and not all of them 0.');
  }
  const members = environments.map((spec, i) => under(`environments.${i + 1}`, () => setting.environment(spec)));
  const { arms } = members[0];
  members.forEach((member, i) => {
    const field = `environments.${i + 1}`;
    if (member.arms.size !== arms.size)
      throw new ParamError(field, `has ${member.arms.size} arms, but the first has ${arms.size}.`);
    if (member.hidesMeans) throw new ParamError(field, 'is a log, which can only be played by itself.');
    if (member.observe) throw new ParamError(field, 'shows something before each pull, which a member cannot.');
  });
  return { members, weights };
}

/** The option of the member that `which` names. */
export const chosen = (which: Tensor, options: Tensor[]): Tensor =>
  options.reduce((rest, option, i) => where(which.equal(i), option, rest));

/** What is true of all the members, or of them on average. */
export function commonFacts(members: readonly Environment[], weights: Vector): BanditFacts {
  const noises = members.map(({ noiseSd }) => noiseSd);
  const shared = <Fact extends keyof BanditFacts>(fact: Fact): BanditFacts[Fact] | undefined =>
    members.every((member) => isEqual(member[fact], members[0][fact])) ? members[0][fact] : undefined;
  return {
    arms: members[0].arms,
    rewards: (['real', 'unit', 'binary'] as const).filter((kind) => members.some(({ rewards }) => rewards === kind))[0],
    // A change that was not found in measured rewards may still be there.
    isMeasured: members.some(({ isMeasured, model }) => isMeasured && !model),
    rested: members.some(({ rested }) => rested),
    armNames: shared('armNames'),
    ...averageChange(members, weights),
    scale: members.some(({ scale }) => scale) ? jointScale(members.map(({ scale }) => scale ?? UNIT_SCALE)) : undefined,
    family: shared('family'),
    // Where the members differ, the largest keeps bounds valid.
    noiseSd: noises.every((noise) => noise !== undefined) ? zipArms(noises, Math.max) : undefined,
    leastNoiseSd: spanOf(members.flatMap(({ leastNoiseSd, noiseSd }) => leastNoiseSd ?? noiseSd ?? 0))[0],
    notices: [...new Set(members.flatMap(({ notices = [] }) => notices))],
  };
}
