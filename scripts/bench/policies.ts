import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import type { Experiment, Spec } from '../../src/index.ts';
import { changing, exampleOf, isRunnable } from '../../src/node/catalogue-cases.ts';
import { type BenchOptions, leastSeconds, millions, printTable } from '../measure.ts';

export const ARMS = [3, 10, 150];
const HORIZON = 2000;
const SECONDS_EACH = 0.1;
const WIDEST_GROUP = 16;

/** Each policy takes the first of these that it can run in. */
const environments = (arms: number): Spec[] => [
  changing(arms),
  { type: 'modulated-bernoulli', arms, prior: { choice: [0.2, 0.8] }, q: 0.01 },
];

/** A run of the policy that takes about a tenth of a second; undefined if it cannot have this many arms. */
export async function policyExperiment(
  policy: Spec,
  arms: number,
): Promise<(Experiment & { trials: number }) | undefined> {
  const pilot = environments(arms)
    .map((environment): Experiment => ({ environment, policies: [policy], horizon: HORIZON, trials: WIDEST_GROUP }))
    .find(isRunnable);
  if (!pilot) return undefined;
  const [seconds] = await leastSeconds([pilot], 2);
  return { ...pilot, trials: WIDEST_GROUP * Math.ceil(SECONDS_EACH / seconds) };
}

async function speedOf(policy: Spec, arms: number, repeat: number): Promise<string> {
  const experiment = await policyExperiment(policy, arms);
  if (!experiment) return '-';
  const [seconds] = await leastSeconds([experiment], repeat);
  return millions((experiment.trials * HORIZON) / seconds);
}

export async function benchPolicies({ repeat }: BenchOptions): Promise<void> {
  const rows: string[][] = [];
  for (const definition of BUILT_IN.policies) {
    const row = [definition.type];
    for (const arms of ARMS) row.push(await speedOf(exampleOf(definition), arms, repeat));
    rows.push(row);
  }
  const header = ['policy', ...ARMS.map((arms) => `${arms} arms`)];
  printTable(`Millions of trial-steps a second on one core, over ${HORIZON} rounds with random ties`, header, rows);
}
