import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { filled } from '../../src/common/arrays.ts';
import type { Experiment, Spec } from '../../src/index.ts';
import { type BenchOptions, leastSeconds, printTable } from '../measure.ts';
import { MANY_ARM_WORKLOADS, scriptFile } from '../workloads.ts';
import { racePython } from './everyday.ts';
import { scratchFolder } from './peer-builder.ts';

const jumping = (arms: number): Spec => ({ type: 'random-piecewise', arms, changes: 4 });
const modulated = (q: number) => (arms: number) => ({ type: 'modulated-bernoulli', arms, q });

const cases = (name: string, sizes: number[], policy: (arms: number) => Spec, environment = jumping) =>
  sizes.map((arms) => ({
    name,
    arms,
    experiment: { environment: environment(arms), policies: [policy(arms)], horizon: Math.max(5000, 10 * arms) },
  }));

const discounted = (type: string) => (arms: number) => ({ type, discount: arms < 1000 ? 0.993 : 0.9999 });

/** The problems for which there is an algorithm that does not visit every arm, or every later round. */
export const LARGE_CASES = [
  ...cases('ucb', [1000, 10_000], () => 'ucb'),
  ...cases('sliding-window-ucb', [1000, 10_000], (arms) => ({ type: 'sliding-window-ucb', window: 5 * arms })),
  ...cases('epsilon-greedy', [1000, 10_000], () => 'epsilon-greedy'),
  ...cases('exp3', [150, 1000, 10_000], () => ({ type: 'exp3', exploration: 0.3 })),
  ...cases('discounted-ucb', [100, 1000], discounted('discounted-ucb')),
  ...cases('discounted-kl-ucb', [10, 100, 1000], discounted('discounted-kl-ucb')),
  ...cases('ucb, modulated', [150], () => 'ucb', modulated(0.001)),
  ...cases('posterior-sampling, modulated', [5], () => 'posterior-sampling', modulated(0.01)),
  ...cases('predictive-sampling, modulated', [5], () => 'predictive-sampling', modulated(0.01)),
];

const LARGE_KERNELS: Record<string, Experiment> = {
  '64 plays of 100 rested arms': {
    environment: { type: 'rotting', arms: 100, clock: 'pulls' },
    policies: ['ucb'],
    plays: 64,
  },
  '64 segments': {
    environment: { type: 'segmented', environments: filled(64, (i) => modulated((1 + i) / 1000)(10)) },
    policies: [{ type: 'per-segment', base: 'ucb' }],
  },
};

/** The seconds and the peak memory of a command with an empty cache. The compiler is among its processes. */
function coldRun(experiment: Experiment): string[] {
  const [file, report] = ['large.json', 'time.txt'].map((name) => join(scratchFolder, name));
  writeFileSync(file, JSON.stringify({ ...experiment, horizon: 10, trials: 16 }));
  const command = [process.execPath, scriptFile('../dist/cli/main.js'), 'run', file, '--quiet', '--backend', 'native'];
  execFileSync('/usr/bin/time', ['-f', '%e %M', '-o', report, ...command], {
    env: { ...process.env, DRIFTARM_CACHE: mkdtempSync(join(scratchFolder, 'cache-')) },
    stdio: 'ignore',
  });
  const [seconds, kilobytes] = readFileSync(report, 'utf8').split(' ').map(Number);
  return [seconds.toFixed(1), (kilobytes / 1024).toFixed(0)];
}

/** Thousands of arms beside the Python peers, Thompson sampling's growth with the arms, and the largest kernels. */
export async function benchManyArms(options: BenchOptions): Promise<void> {
  await racePython(MANY_ARM_WORKLOADS, options);
  const sizes = [1000, 3000, 10_000, 30_000, 100_000];
  const flat = sizes.map((arms) => ({ environment: jumping(arms), policies: ['thompson'], horizon: 100, trials: 16 }));
  const seconds = await leastSeconds(flat, options.repeat);
  printTable(
    'Thompson sampling on flat posteriors: nanoseconds for each arm of a trial-step, on one core',
    sizes.map((arms) => `${arms} arms`),
    [seconds.map((time, i) => ((1e9 * time) / (100 * 16 * sizes[i])).toFixed(1))],
  );
  printTable(
    'A short run with an empty cache, as GNU time measures it',
    ['kernel', 'seconds', 'peak MB'],
    Object.entries(LARGE_KERNELS).map(([name, experiment]) => [name, ...coldRun(experiment)]),
  );
}
