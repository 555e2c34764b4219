// The parameter `rewardRange`, by which a user says which rewards a policy should take for 0 and 1.
import { z } from 'zod';
import type { BanditFacts } from '../../bandit/facts.ts';
import { definePolicy, type Policy, type PolicyDefinition, type PolicySetting } from '../../bandit/policy.ts';
import type { Range } from '../../bandit/scale.ts';
import { mapArms } from '../../inference/per-arm.ts';
import { real } from '../../params/schemas.ts';
import { fromRange, seeing } from '../parts/reward-views.ts';

/** A narrower range, next to its ends or to 1, would be lost to rounding in float32. */
const LEAST_WIDTH = { relative: 1e-6, absolute: 1e-12 };

const rewardRange = z
  .tuple([real, real])
  .refine(([low, high]) => low < high, { error: 'must be [a, b] with a below b.', abort: true })
  .refine(
    ([low, high]) => high - low >= Math.max(LEAST_WIDTH.absolute, LEAST_WIDTH.relative * Math.abs(low)),
    'is too narrow for float32.',
  )
  .optional()
  .describe(
    '[a, b]: the policy, and any base, sees (r - a) / (b - a) in place of a reward r, and its other parameters are in those units',
  );

/** The environment as a policy with a `rewardRange` sees it. The range is in the true environment's units. */
type Rescaled = BanditFacts & { readonly rescaledFrom: Range };

const isRescaled = (environment: BanditFacts): environment is Rescaled => 'rescaledFrom' in environment;

function rescaledFacts(environment: BanditFacts, range: Range, [low, high]: Range): Rescaled {
  const { rewards, noiseSd, leastNoiseSd, variation } = environment;
  const staysBinary = rewards === 'binary' && low === 0 && high === 1;
  return {
    ...environment,
    rescaledFrom: range,
    // Normal rewards fit no range, so they are left for the policy to clip, if it must.
    rewards: staysBinary ? 'binary' : rewards === 'real' && noiseSd !== undefined ? 'real' : 'unit',
    noiseSd: noiseSd === undefined ? undefined : mapArms(noiseSd, (sd) => sd / (high - low)),
    leastNoiseSd: leastNoiseSd === undefined ? undefined : leastNoiseSd / (high - low),
    scale: undefined,
    variation: variation === undefined ? undefined : variation / (high - low),
    family: environment.family?.name === 'markov' ? undefined : environment.family,
    model: undefined,
  };
}

/** `definePolicy`, with `rewardRange` added to the parameters. */
export function defineUnitPolicy<Params extends z.ZodObject>(
  definition: Omit<PolicyDefinition<Params>, 'kind'>,
): PolicyDefinition {
  return definePolicy<z.ZodObject>({
    ...definition,
    params: definition.params.extend({ rewardRange }),
    create(given, setting) {
      const { rewardRange: range, ...params } = given as { rewardRange?: Range };
      const created = (own: PolicySetting): Policy => definition.create(params as z.output<Params>, own);
      if (!range) return created(setting);
      // A wrapper may have rescaled the rewards already.
      const [low, high] = isRescaled(setting.environment) ? setting.environment.rescaledFrom : [0, 1];
      const remaining: Range = [(range[0] - low) / (high - low), (range[1] - low) / (high - low)];
      const environment = rescaledFacts(setting.environment, range, remaining);
      const own: PolicySetting = {
        ...setting,
        environment,
        policy(spec, options) {
          const forBase = { ...options, environment };
          return setting.policy(spec, forBase);
        },
      };
      const rescaled = fromRange(remaining);
      return seeing(
        created(own),
        environment.rewards === 'unit' ? (reward) => rescaled(reward).clip(0, 1) : rescaled,
        rescaled,
      );
    },
  });
}
