// What the tests of the laws walk: every policy of the catalogue, in every kind of round.
import { expect } from '@jest/globals';
import type { Law } from '../../src/bandit/policy.ts';
import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import {
  definePolicy,
  type Experiment,
  InputError,
  intZeros,
  type Result,
  simulate,
  type Spec,
  specField,
  wrap,
  z,
} from '../../src/index.ts';
import { suitedTo } from './experiments.ts';

export const POLICY_TYPES = BUILT_IN.policies.map(({ type }) => type);
export const WRAPPER_TYPES = BUILT_IN.policies.filter(({ params }) => 'base' in params.shape).map(({ type }) => type);

export const isExempt = (type: string, law: Law): boolean =>
  BUILT_IN.policies.some((entry) => entry.type === type && entry.exceptions?.[law] !== undefined);

/** A kind of round. `availability` is by the arms' rank, the best first. */
export interface Kind extends Pick<Experiment, 'delay' | 'plays'> {
  readonly availability?: number[];
  readonly updateEvery?: number;
  readonly segments?: number;
}

const [LATE, AWAY] = [{ geometric: 20, max: 150 }, [0.7, 0, 0.9, 0.8]];

/** Each feature alone. The others have every two of them together. */
export const KINDS: Record<string, Kind> = {
  plain: {},
  'a delay': { delay: 150 },
  'a random delay': { delay: LATE },
  'two plays': { plays: 2 },
  'missing arms': { availability: AWAY },
  batches: { updateEvery: 40 },
  segments: { segments: 2 },
  'all at once': { delay: LATE, plays: 2, availability: AWAY, updateEvery: 40, segments: 2 },
  'all but plays': { delay: { ...LATE, conversionsOnly: true }, availability: AWAY, updateEvery: 40, segments: 2 },
};

export const EASY_MEANS = [0.9, 0.7, 0.3, 0.1];

/** Wrappers that override nothing. The second has state of its own, so its base's is reached another way. */
const IDLE_WRAPPERS = [
  definePolicy({
    type: 'idle',
    summary: '',
    params: z.object({ base: specField }),
    create: ({ base }, setting) => wrap(setting.policy(base), {}),
  }),
  definePolicy({
    type: 'idle-with-state',
    summary: '',
    params: z.object({ base: specField }),
    create(params, setting) {
      const base = setting.policy(params.base);
      return wrap(base, { init: (random) => ({ base: base.init(random), unused: intZeros() }) });
    },
  }),
];

export interface Setup extends Partial<Experiment> {
  readonly isReversed?: boolean;
  readonly means?: number[];
}

/** Some policies on an easy problem. The problem suits the first. */
export function easyExperiment(
  policies: Spec[],
  kind: Kind,
  { isReversed, means = EASY_MEANS, ...more }: Setup = {},
): Experiment {
  const { segments, availability, updateEvery, ...rounds } = kind;
  const specs = policies.map((spec) => (typeof spec === 'string' ? { type: spec } : spec));
  // It is solved only for two arms.
  const arms = JSON.stringify(specs).includes('bayes-optimal') ? [0, 3] : [0, 1, 2, 3];
  const ordered = (values: number[]): number[] => (isReversed ? arms.toReversed() : arms).map((arm) => values[arm]);
  const coins = { type: 'bernoulli', means: ordered(means) };
  return {
    environment: segments
      ? { type: 'segmented', environments: Array<Spec>(segments).fill(coins) }
      : suitedTo(specs[0], coins),
    policies: specs.map((spec, i) => ({ ...spec, updateEvery, label: `policy ${i + 1}` })),
    ...{ horizon: 1500, trials: 48, checkpoints: 3 },
    ...rounds,
    availability: availability && ordered(availability),
    ...more,
  };
}

export const run = (experiment: Experiment): Promise<Result> => simulate(experiment, { plugins: IDLE_WRAPPERS });

/** Undefined if the first policy refuses these rounds, which it must do by its own name. */
export async function runUnlessRefused(experiment: Experiment): Promise<Result | undefined> {
  try {
    return await run(experiment);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    expect(error.message).toMatch(/^(policies\.policy 1|policy "policy 1")/);
    return undefined;
  }
}
