// A small experiment for each entry of the catalogue and each kind of round. Backends are compared on them.
import { fileURLToPath } from 'node:url';
import { filled } from '../common/arrays.ts';
import { InputError } from '../common/errors.ts';
import { log } from '../environments/log.ts';
import { BUILT_IN, type Spec } from '../experiment/catalogue.ts';
import { planExperiment } from '../experiment/plan.ts';
import { checkExperiment, type Experiment } from '../experiment/schema.ts';
import type { Definition } from '../params/definition.ts';
import { filesIn } from './text-file.ts';

export interface Case {
  readonly name: string;
  readonly experiment: Experiment;
}

export const exampleOf = ({ type, example }: Definition): Spec => ({ type, ...example });

/** The examples' file names are relative to this. */
export const PACKAGE_FOLDER = fileURLToPath(new URL('../..', import.meta.url));

const FILES = filesIn(PACKAGE_FOLDER);

export function isRunnable(experiment: Experiment): boolean {
  try {
    planExperiment(checkExperiment(experiment, BUILT_IN), BUILT_IN, { files: FILES });
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

export const changing = (arms: number): Spec => ({
  type: 'piecewise',
  arms,
  segments: [{ share: 0.4, means: 'ramp' }, { means: { uniform: [0, 1] } }],
});

const TURNING = { type: 'linear', arms: 4, features: 'sphere', theta: [1, 0, 0.5], rotation: 60 };
const SEGMENTED = { type: 'segmented', environments: [changing(4), { type: 'bernoulli', arms: 4, means: 'ramp' }] };
const RANDOM_DELAY = { geometric: 3, max: 9 };

/** Rounds with more to them than one pull, seen at once. */
const ROUND_CASES: (Experiment & { name: string })[] = [
  { name: 'rounds delay', environment: changing(3), policies: ['exp3'], delay: 7 },
  {
    name: 'rounds conversions',
    environment: changing(3),
    policies: ['sliding-window-ucb'],
    delay: { ...RANDOM_DELAY, conversionsOnly: true },
  },
  { name: 'rounds plays', environment: changing(5), policies: ['exp3'], plays: 2, regret: ['dynamic', 'static'] },
  // More plays than are unrolled, which puts one looped reduction inside another.
  { name: 'rounds many plays', environment: changing(21), policies: ['ucb'], plays: 18 },
  { name: 'rounds availability', environment: changing(3), policies: ['discounted-ucb'], availability: 0.6 },
  { name: 'rounds features', environment: TURNING, policies: [{ type: 'discounted-linear-ucb', discount: 0.9 }] },
  {
    name: 'rounds features, late',
    environment: TURNING,
    policies: [{ type: 'periodic-restart', base: 'linear-thompson', period: 20 }],
    delay: { uniform: [0, 4] },
  },
  {
    name: 'rounds everything',
    environment: SEGMENTED,
    policies: [{ type: 'per-segment', base: 'ucb', updateEvery: 3 }],
    ...{ plays: 2, delay: RANDOM_DELAY, availability: [0.7, 1, { from: 10 }, { to: 30 }] },
  },
  { name: 'rounds log, late', environment: exampleOf(log), policies: ['thompson'], delay: 5, regret: [] },
  {
    name: 'rounds replay',
    environment: { type: 'log', ...log.example, method: 'replay' },
    policies: ['ucb'],
    regret: [],
  },
];

const jumping = (arms: number): Spec => ({ type: 'random-piecewise', arms, changes: 2 });

/** The algorithms that are chosen only for problems of some size. */
const SIZE_CASES: (Experiment & { name: string })[] = [
  { name: 'sizes tournament', environment: jumping(203), policies: [{ type: 'sliding-window-ucb', window: 30 }] },
  {
    name: 'sizes growing tournament',
    environment: { type: 'modulated-bernoulli', arms: 331, q: 0.002 },
    policies: [{ type: 'discounted-ucb', discount: 0.97 }],
    delay: RANDOM_DELAY,
  },
  { name: 'sizes flat tournament', environment: jumping(131), policies: ['epsilon-greedy'], delay: 3 },
  { name: 'sizes sum tree', environment: jumping(53), policies: [{ type: 'rexp3', period: 25 }] },
  {
    name: 'sizes growing tangents',
    environment: jumping(19),
    policies: [{ type: 'discounted-kl-ucb', discount: 0.97 }],
  },
  {
    name: 'sizes tangent tournament',
    environment: jumping(403),
    policies: [{ type: 'discounted-kl-ucb', discount: 0.97 }],
  },
  { name: 'sizes long race', environment: jumping(259), policies: ['thompson'] },
  {
    name: 'sizes pooled future',
    environment: { type: 'modulated-bernoulli', arms: 3, prior: { choice: [0.2, 0.5, 0.7] }, q: [0.1, 0.2, 0] },
    policies: ['predictive-sampling'],
  },
  {
    name: 'sizes rested plays',
    environment: { type: 'rotting', arms: 12, clock: 'pulls' },
    policies: ['ucb'],
    plays: 10,
  },
  {
    name: 'sizes alike segments',
    environment: {
      type: 'segmented',
      environments: filled(9, (changes) => ({ type: 'random-piecewise', arms: 3, changes })),
    },
    policies: [{ type: 'per-segment', base: 'ucb' }],
  },
];

/**
 * Walks the registries: every environment with every regret notion that it can have, and every policy in the first
 * environment that suits it. `manyArms` adds each policy again on more arms than are unrolled, and the algorithms for
 * large problems.
 */
export function catalogueCases(size: { horizon: number; trials: number }, { manyArms = true } = {}): Case[] {
  const environments = BUILT_IN.environments.map(exampleOf);
  const environmentCases = BUILT_IN.environments.map(({ type }, i) => {
    const base = { ...size, environment: environments[i], policies: ['uniform'], curves: ['pulls' as const] };
    const regret = BUILT_IN.regrets.map(({ name }) => name).filter((name) => isRunnable({ ...base, regret: [name] }));
    return { name: `environment ${type}`, experiment: { ...base, regret } };
  });
  const policyCases = BUILT_IN.policies.flatMap((definition) => {
    const within = (environment: Spec): Experiment => ({ ...size, environment, policies: [exampleOf(definition)] });
    const few = [changing(3), ...environments].map(within).find(isRunnable) ?? within(changing(3));
    const many = [changing(19), { type: 'ar1', arms: 19, gamma: 0.9 }].map(within).find(isRunnable);
    const name = `policy ${definition.type}`;
    return [{ name, experiment: few }, ...(many && manyArms ? [{ name: `${name}, 19 arms`, experiment: many }] : [])];
  });
  return [
    ...environmentCases,
    ...policyCases,
    ...[...ROUND_CASES, ...(manyArms ? SIZE_CASES : [])].map(({ name, ...own }) => ({
      name,
      experiment: { ...size, ...own },
    })),
  ];
}
