// What rankings, paired differences, sweeps and tuning go by, where that is not the expected reward.
import { z } from 'zod';

export const objectiveField = z.union([
  z.strictObject({ minimize: z.string() }),
  z.strictObject({ maximize: z.string() }),
]);

export interface Objective {
  readonly curve: string;
  /** 1 where more is better, and -1 where less is. */
  readonly sign: 1 | -1;
}

/** A stored or unchecked experiment may be given. Undefined for the default. */
export function objectiveOf(experiment: { readonly objective?: unknown }): Objective | undefined {
  const given = objectiveField.safeParse(experiment.objective).data;
  return given && ('minimize' in given ? { curve: given.minimize, sign: -1 } : { curve: given.maximize, sign: 1 });
}

/** Turns a difference in what is judged into a lead, which is above 0 for the better policy, and a lead back. */
export const signOf = (experiment: { readonly objective?: unknown }): number => objectiveOf(experiment)?.sign ?? 1;
