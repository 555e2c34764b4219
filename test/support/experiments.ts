import { z } from 'zod';
import { asEnvironment, defineEnvironment } from '../../src/bandit/environment.ts';
import type { BanditFacts } from '../../src/bandit/facts.ts';
import { normalScale } from '../../src/bandit/scale.ts';
import { BUILT_IN, type Spec } from '../../src/experiment/catalogue.ts';
import type { Horizon } from '../../src/experiment/schema.ts';
import { type Experiment, type Plugin, type Result, simulate, type SimulateOptions } from '../../src/index.ts';
import { axis, table } from '../../src/tensor/index.ts';
import type { Estimate } from './statistics.ts';

export function final({ policies }: Result, curve: string, policy: number | string = 0): Estimate & { sd: number } {
  const { curves } =
    typeof policy === 'number' ? policies[policy] : policies.filter(({ label }) => label === policy)[0];
  const { mean, sd, se } = curves[curve];
  return { mean: mean[mean.length - 1], sd: sd[sd.length - 1], se: se[se.length - 1] };
}

export const curvesOf = ({ policies }: Pick<Result, 'policies'>) => policies.map(({ curves }) => curves);

/** A scale at which widths are the textbook's, and a regression's origin is 0. */
const UNIT_NOISE = { noiseSd: 1, scale: normalScale([-1, 1], 1) };

/** A policy in its textbook form, which clips real rewards to [0, 1] where it needs them there. */
export function textbook(policy: Spec): Spec {
  const spec = typeof policy === 'string' ? { type: policy } : policy;
  const takesRange = BUILT_IN.policies.some(({ type, params }) => type === spec.type && 'rewardRange' in params.shape);
  return takesRange ? { rewardRange: [0, 1], ...spec } : spec;
}

/** An environment, named `scripted`, that pays `rewards[round][arm]`. */
export function scripted(rewards: number[][], facts: Partial<BanditFacts> = {}) {
  const arms = axis('arms', rewards[0].length);
  const paid = table([axis('rounds', rewards.length, { resizable: true }), arms], rewards.flat());
  const binary = rewards.flat().every((reward) => reward === 0 || reward === 1);
  return defineEnvironment({
    type: 'scripted',
    summary: 'Given rewards.',
    params: z.object({}),
    create: () =>
      asEnvironment({
        arms,
        rewards: binary ? 'binary' : 'real',
        ...(!binary && !facts.rewards && UNIT_NOISE),
        ...facts,
        init: () => undefined,
        means: (_, round) => paid.at({ rounds: round }),
        reward: ({ mean }) => mean,
      }),
  });
}

export const simulateWith = (
  plugins: Plugin[],
  experiment: Experiment,
  options: SimulateOptions = {},
): Promise<Result> => simulate(experiment, { ...options, plugins });

/** The arm (from 0) pulled in each round of a single trial that was read at every round. */
export function armsPulled({ policies, rounds }: Result, policy = 0): number[] {
  const pulls = Object.entries(policies[policy].curves).filter(([name]) => name.startsWith('pulls-'));
  return rounds.map((_, t) => pulls.findIndex(([, { mean }]) => mean[t] > (mean[t - 1] ?? 0)));
}

/** Runs `work` with environment variables set, or unset if undefined. */
export async function withEnvironment<T>(
  settings: Record<string, string | undefined>,
  work: () => Promise<T>,
): Promise<T> {
  const apply = (values: Record<string, string | undefined>): void => {
    for (const [name, value] of Object.entries(values)) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  };
  const before = Object.fromEntries(Object.keys(settings).map((name) => [name, process.env[name]]));
  apply(settings);
  try {
    return await work();
  } finally {
    apply(before);
  }
}

/** For small runs: wasm has the bits of native, and compiles in milliseconds. */
export const simulateSmall = (experiment: Experiment<Horizon>, plugins: Plugin[] = []): Promise<Result> =>
  simulate(experiment, { backend: 'wasm', plugins });

/** The environment, as the only segment if the policy needs segments. */
export const suitedTo = ({ type }: { type: string }, environment: Spec): Spec =>
  type === 'per-segment' ? { type: 'segmented', environments: [environment] } : environment;
