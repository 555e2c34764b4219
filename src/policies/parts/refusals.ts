// What a policy says of a problem that it has no form for.
import type { PolicySetting } from '../../bandit/policy.ts';
import { ParamError } from '../../params/validate.ts';

/** A trial of this many steps takes minutes, even with 16 trials side by side. */
const MOST_STEPS = 2 ** 37;

/** Refuses a policy whose rounds go through its past samples, if one trial could take more than `MOST_STEPS`. */
export function requireFewEnoughSteps(steps: number, remedy: string): void {
  if (steps <= MOST_STEPS) return;
  const [needed, allowed] = [steps, MOST_STEPS].map((count) => count.toExponential(1).replace('+', ''));
  throw new ParamError(
    '',
    `goes through its past samples again and again: up to ${needed} steps in each trial, and at most ${allowed} are allowed. ${remedy}`,
  );
}

export function requireOnePlay({ environment: { plays } }: PolicySetting, reason: string): void {
  if (plays) throw new ParamError('', `has no form for several plays: ${reason}.`);
}
