import { z } from 'zod';
import { complete } from '../bandit/complete.ts';
import type { EnvironmentDefinition } from '../bandit/environment.ts';
import type { MetricDefinition } from '../bandit/metric.ts';
import type { CompletePolicy, PolicyDefinition } from '../bandit/policy.ts';
import type { Action, Decision } from '../bandit/round.ts';
import { InputError } from '../common/errors.ts';
import { isRecord } from '../params/validate.ts';
import { anywhere } from '../tensor/control.ts';
import { constant, ModelError, type State, Tensor } from '../tensor/index.ts';
import { swallowedNaN } from '../tensor/swallowed-nan.ts';
import { type CatalogueEntry, nameOf } from './catalogue.ts';

// Plugins are loaded without a type check, so what tsc would catch is checked here.

function requireFunctions(model: unknown, names: readonly string[]): void {
  const missing = names.find((name) => !isRecord(model) || typeof model[name] !== 'function');
  if (missing) throw new ModelError(`create() must return an object that has ${missing}()`);
}

/** A step that returns nothing would otherwise be taken to leave the state as it is. */
function returningState<Rest extends unknown[]>(name: string, step?: (state: State, ...rest: Rest) => State) {
  return (
    step &&
    ((state: State, ...rest: Rest): State => {
      const next = step(state, ...rest);
      if (next === undefined && state !== undefined) throw new ModelError(`${name}() must return the next state`);
      return next;
    })
  );
}

/** A choice that was made from a NaN is an error, as a NaN score is. */
const reportingNaN =
  (policy: CompletePolicy) =>
  (state: State, decision: Decision): Action => {
    const action = policy.act(state, decision);
    if (!isRecord(action)) throw new ModelError('act() must return an object that has arm');
    const { arm, fromNaN = constant(false) } = action;
    return arm instanceof Tensor ? { ...action, fromNaN: fromNaN.or(anywhere(swallowedNaN(arm))) } : action;
  };

const checkedPolicy = (definition: PolicyDefinition): PolicyDefinition => ({
  ...definition,
  create(params, setting) {
    const policy = definition.create(params, setting);
    requireFunctions(policy, ['init']);
    const whole = complete(policy);
    return whole.score ? whole : { ...whole, act: reportingNaN(whole) };
  },
});

const checkedEnvironment = (definition: EnvironmentDefinition): EnvironmentDefinition => ({
  ...definition,
  create(params, setting) {
    const environment = definition.create(params, setting);
    requireFunctions(environment, ['init', 'means', 'reward']);
    if (!isRecord(environment.arms) || environment.arms.name !== 'arms')
      throw new ModelError('create() must return an object that has arms: armsAxis(count)');
    if (!['binary', 'unit', 'real'].includes(environment.rewards))
      throw new ModelError("create() must return an object that has rewards: 'binary', 'unit' or 'real'");
    return { ...environment, advance: returningState('advance', environment.advance) };
  },
});

const checkedMetric = (definition: MetricDefinition): MetricDefinition => ({
  ...definition,
  create(setting) {
    const metric = definition.create(setting);
    requireFunctions(metric, ['init', 'update', 'curves']);
    return metric;
  },
});

/** The same entry, but one that says clearly when its `create` returns something unusable. */
export function withChecks(entry: CatalogueEntry): CatalogueEntry {
  const what = `The plugin ${entry.kind} ${JSON.stringify(nameOf(entry))}`;
  if (!/^[\p{L}\d][\p{L}\d_-]*$/u.test(nameOf(entry) ?? ''))
    throw new InputError(`${what} needs a name of letters, digits, - and _.`);
  if ((entry.kind === 'policy' || entry.kind === 'environment') && !(entry.params instanceof z.ZodObject))
    throw new InputError(`${what} needs params: z.object({...}).`);
  if (entry.kind === 'policy') return checkedPolicy(entry);
  if (entry.kind === 'environment') return checkedEnvironment(entry);
  return entry.kind === 'metric' ? checkedMetric(entry) : { ...entry };
}
