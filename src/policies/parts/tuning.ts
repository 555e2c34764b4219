import { z } from 'zod';
import type { Policy, PolicySetting } from '../../bandit/policy.ts';
import type { Knowledge } from '../../bandit/round.ts';
import { deviationOf, type RewardScale, UNIT_SCALE } from '../../bandit/scale.ts';
import { ln } from '../../common/portable-log.ts';
import { armsAxis, type PerArm } from '../../inference/per-arm.ts';
import { nonNegative, orAuto, perArm, positive, roundCount } from '../../params/schemas.ts';
import { ParamError } from '../../params/validate.ts';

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

/** The parameter `alpha` of a width sqrt(alpha ln t / n), whose textbook value is `usual`. */
export const alphaField = (usual: number, more = '') =>
  orAuto(positive).describe(
    `the weight of exploration${more}; \`auto\` is ${usual}, times the noise's variance for real rewards`,
  );

/** An `auto` share of forced or random pulls is at most this, so that the rewards always decide the rest. */
export const MOST_EXPLORATION = 0.5;
/** An `auto` memory holds this many turns of the arms. With only one, an index policy would pull them in turn. */
const LEAST_TURNS = 2;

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

  /** An `auto` share of exploration, which is at most a half. */
  exploration(given: number | 'auto', automatic: (changes: () => number) => number): number {
    return this.resolve('exploration', given, (changes) => Math.min(MOST_EXPLORATION, automatic(changes)));
  }

  /** Where the rewards lie, unless they are meant to fill [0, 1]. */
  scale(): RewardScale | undefined {
    const { scale } = this.setting.environment;
    if (scale) this.#resolved.rewardScale = { means: scale.means, noiseSd: deviationOf(scale) };
    return scale;
  }

  /** The unit of widths, temperatures and steps: the noise's standard deviation, or 1 for rewards that fill [0, 1]. */
  deviation(): number {
    const { scale } = this.setting.environment;
    if (!scale) return 1;
    this.#resolved.rewardScale ??= { noiseSd: deviationOf(scale) };
    return deviationOf(scale);
  }

  /** The sigma of a confidence radius. Rewards in [0, 1] are 1/2-sub-Gaussian. */
  noiseSd(given?: PerArm, forUnitRewards = UNIT_SCALE.noiseSd): PerArm {
    const { arms, environment } = this.setting;
    armsAxis(arms.size, { noiseSd: given });
    const stated = environment.scale?.noiseSd === 0 ? undefined : environment.noiseSd;
    const noiseSd = given ?? stated ?? (environment.scale ? this.deviation() : forUnitRewards);
    return (this.#resolved.noiseSd = noiseSd);
  }

  /** The unit of a threshold that was worked out for rewards in [0, 1], whose deviation is up to 1/2. */
  span(): number {
    const scale = this.scale();
    return scale ? deviationOf(scale) / UNIT_SCALE.noiseSd : 1;
  }

  /** The `alpha` of a width sqrt(alpha ln t / n). `auto` is `usual` times the square of the `deviation`. */
  alpha(given: number | 'auto', usual: number): number {
    return this.resolve('alpha', given, () => usual * this.deviation() ** 2);
  }

  /** On a user's data, an `auto` memory lasts at least from one update to the next. */
  get leastMemory(): number {
    return (this.setting.environment.isMeasured && this.setting.batch) || 1;
  }

  /** An `auto` memory of these rounds, or of more if that would be too few to be of use. */
  memory(rounds: number): number {
    const { arms, horizon, environment } = this.setting;
    const wanted = Math.max(this.leastMemory, rounds);
    const turns = Math.min(horizon, LEAST_TURNS * Math.ceil(arms.size / (environment.plays?.size ?? 1)));
    if (wanted < turns) this.#resolved.leastMemory = turns;
    return Math.max(wanted, turns);
  }

  /** `auto` is 2 sqrt(T ln T / Y). */
  window(given: number | 'auto', field = 'window'): number {
    const { horizon } = this.setting;
    return this.resolve(field, given, (changes) =>
      this.memory(Math.round(2 * Math.sqrt((horizon * ln(horizon)) / changes()))),
    );
  }

  /** `auto` is 1 - sqrt(Y / T) / 4. */
  discount(given: number | 'auto'): number {
    return this.resolve('discount', given, (changes) => {
      const loss = Math.sqrt(Math.min(1, changes() / this.setting.horizon)) / 4;
      return 1 - 1 / this.memory(1 / loss);
    });
  }

  /** The variation budget V, for `field`'s `auto`: the one given, or else the environment's. */
  budget(field: string, given?: number): number {
    const { variation, changes } = this.setting.environment;
    const budget = given ?? variation ?? (changes === 0 ? 0 : undefined);
    if (budget === undefined) {
      throw new ParamError(
        field,
        `auto needs the variation budget, and this environment states none. Give ${field}, or budget.`,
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
        `auto needs the number of changes, and this environment states none. Give ${field}, or changes.`,
      );
    }
    this.#knows.add('number of changes');
    this.#resolved.changes = changes;
    return Math.max(1, changes);
  }
}

export const noiseField = perArm(nonNegative)
  .optional()
  .describe("sigma, the rewards' standard deviation; by default the environment's, or 1/2 for rewards in [0, 1]");
