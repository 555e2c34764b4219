import { complete } from '../bandit/complete.ts';
import type { CompletePolicy, PolicyHooks, PolicySetting } from '../bandit/policy.ts';
import { restarts } from '../metrics/counts.ts';
import { DETECTION_CURVES } from '../metrics/detections.ts';
import { ParamError } from '../params/validate.ts';
import { batched } from '../policies/wrappers/batched.ts';
import { delayed } from '../policies/wrappers/delayed.ts';
import { pullByPull } from '../policies/wrappers/pull-by-pull.ts';
import type { State } from '../tensor/index.ts';
import { requireShallow } from './build-environment.ts';
import type { Recipe } from './recipe.ts';
import { type FullExperiment, POLICY_FIELDS } from './schema.ts';

type Setting = Omit<PolicySetting, 'policy'>;

/** The hooks that an experiment will call, each with the feature that needs it, in words. */
type Needs = Partial<Record<keyof PolicyHooks<State>, string | false>>;

interface Building {
  readonly recipe: Recipe;
  readonly needs: Needs;
}

/**
 * Builds one of an experiment's policies, inside the wrappers that its rounds need. From the inside out, those are for
 * several plays or missing arms, a delay, and `updateEvery`.
 */
export function buildPolicy(
  given: unknown,
  recipe: Recipe,
  setting: Setting,
  { delay = 0, curves, horizon }: FullExperiment,
): CompletePolicy {
  const { environment } = setting;
  const { hidesMeans, plays, shows } = environment;
  const needs: Needs = {
    acted: 'late feedback',
    skip: shows?.available === true && 'availability',
    events: curves.includes(DETECTION_CURVES.detections) && 'the detections',
    curves: curves.includes(restarts.name) && 'the restarts curve',
  };
  return buildNested(given, { recipe, needs }, { ...setting, rounds: horizon }, 0, (own) => {
    const told = own.knows.find((what) => what === 'true means' || what === 'change times');
    if (hidesMeans && told) throw new ParamError('', `is told the ${told}, which a log does not have.`);
    const policy = plays || shows?.available ? pullByPull(own, environment) : own;
    return environment.isDelayed ? delayed(policy, delay, setting) : policy;
  });
}

/** A wrapper that `wrap` did not make has only the hooks that it writes out. Without one, it would be wrong in silence. */
function requireHooks(policy: CompletePolicy, bases: readonly CompletePolicy[], needs: Needs): void {
  for (const hook of bases.flatMap(({ hooks }) => [...hooks])) {
    if (!needs[hook] || policy.hooks.has(hook)) continue;
    throw new ParamError(
      '',
      `does not pass on its base's ${hook}(), which is needed for ${needs[hook]}. Build it with wrap(base, changes), which passes on all that it does not change.`,
    );
  }
}

/** Builds a policy and its bases. The policy gets the `knows` and the notices of all its bases. */
function buildNested(
  given: unknown,
  building: Building,
  outer: Setting,
  depth: number,
  fitted = (policy: CompletePolicy) => policy,
): CompletePolicy {
  const { recipe, needs } = building;
  requireShallow(depth, 'policies');
  const { definition, spec } = recipe.use(recipe.catalogue.policies, 'policy', given, POLICY_FIELDS);
  if (depth > 0 && spec.label !== undefined) throw new ParamError('label', 'belongs on the outer policy.');
  const bases: CompletePolicy[] = [];
  const updateEvery = Number(spec.updateEvery ?? 1);
  const setting = { ...outer, isBase: depth > 0, batch: Math.max(outer.batch ?? 1, updateEvery) };
  const policy: PolicySetting['policy'] = (part, options) => {
    const base = buildNested(part, building, { ...setting, ...options }, depth + 1);
    bases.push(base);
    return base;
  };
  const own = complete(definition.create(spec, { ...setting, policy }));
  requireHooks(own, bases, needs);
  const told = complete({
    ...own,
    knows: [...new Set([own, ...bases].flatMap(({ knows }) => knows))],
    notices: [...new Set([own, ...bases].flatMap(({ notices }) => notices))],
  });
  const whole: CompletePolicy = updateEvery > 1 ? batched(fitted(told), updateEvery, setting.arms) : fitted(told);
  return depth > 0 ? complete({ ...whole, resolved: { ...spec, ...whole.resolved } }) : whole;
}
