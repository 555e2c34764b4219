import { z } from 'zod';
import { LIMITS } from '../common/limits.ts';

/** Squares and sums of numbers this large still fit a float32. */
const LARGEST = 1e12;

/** From -1e12 to 1e12. */
export const real = z.number().min(-LARGEST).max(LARGEST);
/** From 0 to 1e12. */
export const nonNegative = z.number().min(0).max(LARGEST);
/** Above 0, and at most 1e12. */
export const positive = z.number().positive().max(LARGEST);
/** From 0 to 1. */
export const probability = z.number().min(0).max(1);
/** A number of rounds, from 1 to 2^24. */
export const roundCount = z.int().min(1).max(LIMITS.horizon);
/** A number of arms. */
export const armCount = z.int().min(1).max(LIMITS.arms);

/** One value for all arms, or a list with one for each. */
export const perArm = <Value extends z.ZodType>(value: Value) =>
  z.union([value, z.array(value).min(1).max(LIMITS.arms)]);

/** A tuning that, unless given, follows from the horizon and the environment. */
export const orAuto = <Value extends z.ZodType>(value: Value) =>
  z.union([z.literal('auto'), value]).prefault('auto' as const);

export const armsField = armCount.optional().describe('the number of arms, unless a list gives it');

/** An environment or a policy, by name or as a mapping. Its own definition checks the rest. */
export const specField = z.union([z.string(), z.looseObject({ type: z.string() })]);
