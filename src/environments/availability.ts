import { z } from 'zod';
import type { Environment } from '../bandit/environment.ts';
import { LIMITS } from '../common/limits.ts';
import { mapArms, someArm } from '../inference/per-arm.ts';
import { probability, roundCount } from '../params/schemas.ts';
import { ParamError } from '../params/validate.ts';
import { paramAlong, table, Tensor } from '../tensor/index.ts';

const stretch = z
  .strictObject({ from: roundCount.optional(), to: roundCount.optional() })
  .refine(({ from = 1, to = Infinity }) => from <= to, 'must have from at most to.');

export const availabilityField = z.union([
  probability,
  z
    .array(z.union([probability, stretch]))
    .min(1)
    .max(LIMITS.arms),
]);

export type Availability = z.output<typeof availabilityField>;

/** The same bandit, with arms that come and go. Those that it makes unavailable itself stay so. */
export function withAvailability(environment: Environment, availability: Availability): Environment {
  const { arms } = environment;
  const given = Array.isArray(availability) ? availability : [availability];
  if (Array.isArray(availability) && availability.length !== arms.size)
    throw new ParamError(
      'availability',
      `has ${availability.length} entries, but there are ${arms.size} arms. Give one for each arm, or one probability for all.`,
    );
  if (given.every((one) => one === 1)) return environment;

  const chances = mapArms(availability, (one) => (typeof one === 'number' ? one : 1));
  const end = (field: 'from' | 'to', usual: number): Tensor =>
    table(
      [arms],
      given.map((one) => (typeof one === 'number' ? usual : (one[field] ?? usual))),
      'int32',
    );
  const dates = given.some((one) => typeof one !== 'number') && { from: end('from', 1), to: end('to', LIMITS.horizon) };
  const chance = someArm(chances, (one) => one < 1) && paramAlong(arms, chances);
  return {
    ...environment,
    shows: { ...environment.shows, available: true },
    observe(state, round, random) {
      const own = environment.observe?.(state, round, random);
      const conditions = [
        own?.available,
        chance && random.chance('available', chance, arms),
        dates && round.add(1).greaterEqual(dates.from).and(round.less(dates.to)),
      ];
      return {
        ...own,
        available: conditions.filter((one) => one instanceof Tensor).reduce((all, one) => all.and(one)),
      };
    },
  };
}
