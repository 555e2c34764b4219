import { z } from 'zod';
import type { Policy, PolicySetting } from '../../bandit/policy.ts';
import type { Knowledge } from '../../bandit/round.ts';
import { wrap } from '../../bandit/wrap.ts';
import { ln } from '../../common/portable-log.ts';
import { armsAxis, type PerArm } from '../../inference/per-arm.ts';
import { nonNegative, orAuto, perArm, roundCount } from '../../params/schemas.ts';
import { ParamError } from '../../params/validate.ts';
import type { State } from '../../tensor/index.ts';
import { isRescaled } from '../wrappers/reward-range.ts';

/** The parameter that gives `Tuning` a number of changes. */
export const changesField = z
  .number()
  .min(0)
  .max(1e9)
  .optional()
  .describe("the number of changes Y that `auto` assumes; by default the environment's");

/** The parameters `window` and `changes`. */
export const windowFields = {
  window: orAuto(roundCount).describe('the number of rounds remembered; `auto` is 2 sqrt(T ln T / Y)'),
  changes: changesField,
};

/** The parameters `discount` and `changes`. */
export const discountFields = {
  discount: orAuto(z.number().positive().max(1)).describe(
    "each round's factor on past samples; `auto` is 1 - sqrt(Y / T) / 4",
  ),
  changes: changesField,
};

/** Resolves a policy's `auto` parameters, and remembers what it had to be told for that. */
export class Tuning {
  readonly #resolved: Record<string, unknown> = {};
  readonly #knows = new Set<Knowledge>();

  constructor(
    private readonly setting: PolicySetting,
    private readonly givenChanges?: number,
  ) {}

  /** `automatic` may ask for the number of changes, which it gets as at least 1. */
  resolve(field: string, given: number | 'auto', automatic: (changes: () => number) => number): number {
    const value = given === 'auto' ? automatic(() => this.#changes(field)) : given;
    this.#resolved[field] = value;
    return value;
  }

  /** On a user's data, an `auto` memory lasts at least from one update to the next. */
  get leastMemory(): number {
    return (this.setting.environment.isMeasured && this.setting.batch) || 1;
  }

  /** `auto` is 2 sqrt(T ln T / Y). */
  window(given: number | 'auto', field = 'window'): number {
    const { horizon } = this.setting;
    return this.resolve(field, given, (changes) =>
      Math.max(this.leastMemory, Math.round(2 * Math.sqrt((horizon * ln(horizon)) / changes()))),
    );
  }

  /** `auto` is 1 - sqrt(Y / T) / 4. */
  discount(given: number | 'auto'): number {
    return this.resolve('discount', given, (changes) =>
      Math.max(1 - 1 / this.leastMemory, 1 - Math.sqrt(Math.min(1, changes() / this.setting.horizon)) / 4),
    );
  }

  /** The variation budget V, for `field`'s `auto`: the one given, or else the environment's. */
  budget(field: string, given?: number): number {
    const { variation, changes } = this.setting.environment;
    const budget = given ?? variation ?? (changes === 0 ? 0 : undefined);
    if (budget === undefined) {
      throw new ParamError(
        field,
        `auto needs the variation budget, and this environment has no fixed one. Give ${field}, or budget.`,
      );
    }
    this.#knows.add('variation budget');
    this.#resolved.budget = budget;
    return budget;
  }

  /** The policy, with the resolved values and the knowledge added to its own. */
  applyTo<P extends Policy>(policy: P): P {
    const knows = [...new Set([...(policy.knows ?? []), ...this.#knows])];
    return { ...policy, resolved: { ...policy.resolved, ...this.#resolved }, knows };
  }

  #changes(field: string): number {
    const changes = this.givenChanges ?? this.setting.environment.changes;
    if (changes === undefined) {
      throw new ParamError(
        field,
        `auto needs the number of changes, and this environment has no fixed number. Give ${field}, or changes.`,
      );
    }
    this.#knows.add('number of changes');
    this.#resolved.changes = changes;
    return Math.max(1, changes);
  }
}

/** For a policy whose formula assumes rewards in [0, 1]. Where they are not, it clips them and says so. */
export function assumingUnitRewards<S extends State>({ environment }: PolicySetting, policy: Policy<S>): Policy<S> {
  if (environment.rewards !== 'real') return policy;
  return wrap(policy, {
    notices: unitRewardNotices({ environment }),
    viewFeedback: (_, feedback) => ({ ...feedback, reward: feedback.reward.clip(0, 1) }),
  });
}

export const unitRewardNotices = ({ environment }: Pick<PolicySetting, 'environment'>): string[] =>
  environment.rewards === 'real' && !isRescaled(environment)
    ? ["assumes rewards in [0, 1], and this environment's are not: it learns from them clipped to that range."]
    : [];

export const noiseField = perArm(nonNegative)
  .optional()
  .describe("sigma, the rewards' standard deviation; by default the environment's, or 1/2 for rewards in [0, 1]");

/** The sigma of a confidence radius. Rewards in [0, 1] are 1/2-sub-Gaussian. */
export function noiseOf({ arms, environment }: PolicySetting, given?: PerArm): PerArm {
  armsAxis(arms.size, { noiseSd: given });
  const noiseSd = given ?? environment.noiseSd ?? (environment.rewards === 'real' ? undefined : 0.5);
  if (noiseSd !== undefined) return noiseSd;
  throw new ParamError('noiseSd', "missing. This environment's rewards are not in [0, 1], and it states no noise.");
}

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
