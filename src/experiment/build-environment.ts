import type { Environment } from '../bandit/environment.ts';
import { LIMITS } from '../common/limits.ts';
import { withAvailability } from '../environments/availability.ts';
import { withAnyPulls } from '../environments/pulls.ts';
import { ParamError } from '../params/validate.ts';
import { canReorder, hasEffect, spreadOf } from '../policies/wrappers/delay-queue.ts';
import { describeAxes, withoutAxes } from '../tensor/axis.ts';
import { type Axis, axis, intZeros, ModelError, Tensor } from '../tensor/index.ts';
import { ProgramBuilder } from '../tensor/program.ts';
import { Recipe } from './recipe.ts';
import { requireResolvable } from './resolution.ts';
import type { FullExperiment } from './schema.ts';
import { surveyed } from './survey.ts';

export function requireShallow(depth: number, kind: string): void {
  if (depth > LIMITS.nesting) throw new ParamError('', `has ${kind} nested more than ${LIMITS.nesting} deep.`);
}

/** Checks an environment's spec and creates it, with any environments that it is made of. */
export function buildEnvironment(given: unknown, recipe: Recipe, horizon: number, depth = 0): Environment {
  requireShallow(depth, 'environments');
  const { definition, spec } = recipe.use(recipe.catalogue.environments, 'environment', given);
  const environment = definition.create(spec, {
    horizon,
    directory: recipe.files.directory,
    readText: (file) => recipe.readText(file),
    open: (file, mostBytes) => recipe.open(file, mostBytes),
    environment: (part, rounds = horizon) => buildEnvironment(part, recipe, rounds, depth + 1),
  });
  requireResolvable(environment);
  return surveyed(environment.observe ? { ...environment, shows: shownBy(environment) } : environment, horizon);
}

/** Traces an observation, to see what it has. */
function shownBy(environment: Environment): Environment['shows'] {
  const random = new ProgramBuilder().random('environment');
  const { features, context, segment, available } =
    environment.observe?.(environment.init(random), intZeros(), random) ?? {};
  if (segment && !environment.segments)
    throw new ModelError('an environment that shows a segment must have `segments`, an axis with an element for each');
  const coordinatesOf = (vector: Tensor | undefined, name: string, others: Axis[]): Axis | undefined => {
    const axes = vector && withoutAxes(vector.axes, others);
    if (axes && axes.length !== 1)
      throw new ModelError(
        `the observation's ${name} must have one axis of coordinates, but has ${describeAxes(axes)}`,
      );
    return axes?.[0];
  };
  return {
    features: coordinatesOf(features, 'features', [environment.arms]),
    context: coordinatesOf(context, 'context', []),
    available: available !== undefined,
  };
}

/** The environment, with the rounds that an experiment asks for. */
export function withRounds(
  given: Environment,
  { plays = 1, availability = 1, delay = 0 }: FullExperiment,
): Environment {
  const { size } = given.arms;
  if (plays > size)
    throw new ParamError(
      'plays',
      `got ${plays}, but the environment has only ${size} arms, and each is pulled at most once a round.`,
    );
  if (given.plays && plays > 1) throw new ParamError('plays', 'cannot be set, as the environment has its own.');
  if (typeof delay === 'object' && delay.conversionsOnly) {
    if (plays > 1 || given.plays)
      throw new ParamError(
        'delay.conversionsOnly',
        "cannot go with several plays, since a round's feedback travels together.",
      );
    if (given.rewards !== 'binary')
      throw new ParamError('delay.conversionsOnly', "needs rewards that are 0 or 1, and this environment's are not.");
  }
  const open = {
    ...withAvailability(given, availability),
    isDelayed: hasEffect(delay),
    isReordered: canReorder(delay),
    delaySpread: spreadOf(delay),
  };
  if (plays > 1) return withAnyPulls({ ...open, plays: axis('plays', plays) }, 'plays');
  // Where the shares are known, every round has an available arm.
  return open.shows?.available && !given.plays && !given.availableShares ? withAnyPulls(open, 'availability') : open;
}
