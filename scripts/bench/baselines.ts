import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { BESSON_PROBLEMS } from '../../src/experiment/presets/baselines.ts';
import type { Plugin, Spec } from '../../src/index.ts';
import { catalogueWith } from '../../src/node/plugins.ts';
import {
  fastest,
  measure,
  type Measurement,
  millions,
  ONE_CORE,
  printTable,
  requireAgreement,
  runForJson,
} from '../measure.ts';
import { scriptFile } from '../workloads.ts';
import { buildPeer, scratchFolder } from './peer-builder.ts';

const REPEATS = 5;
/** For each C file, the trials of each of its policies. driftarm runs `MORE_TRIALS` times as many. */
const PEER_TRIALS = {
  baselines: {
    thompson: 400,
    'kl-ucb': 100,
    glr: 100,
    'prior-free-glr': 100,
    'explore-then-commit': 12_000,
    softmax: 4000,
    gradient: 2000,
  },
  'prior-free': {
    'raw-ucb': 1200,
    fewa: 1200,
    adwin: 400,
    'adwin:forget=shrink': 400,
    'bandit-over-bandit': 4000,
    adswitch: 100,
    master: 1200,
  },
};
const MORE_TRIALS = 8;
const [PROBLEM_1] = BESSON_PROBLEMS;

let device = '';

/** Timed in CPU seconds, as the C is, so that other work on the machine does not count. */
async function ours(environment: Spec, policy: Spec, trials: number, plugins: Plugin[] = []): Promise<Measurement> {
  const experiment = { environment, policies: [policy], horizon: 5000, trials };
  const before = process.cpuUsage();
  const measured = await measure(experiment, { ...ONE_CORE, plugins });
  const { user, system } = process.cpuUsage(before);
  device = measured.device;
  return { ...measured, speed: (1e6 * experiment.horizon * trials) / (user + system) };
}

/** A table row. The runs alternate, so that a slow spell of the machine falls on both contenders. */
async function race(name: string, ...contenders: (() => Measurement | Promise<Measurement>)[]): Promise<string[]> {
  const runs = contenders.map((): Measurement[] => []);
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    for (const [i, run] of contenders.entries()) runs[i].push(await run());
  }
  const [first, second] = runs.map(fastest);
  // Where every trial has the same regret, float32's rounding is the only error.
  requireAgreement(name, { ...first, regretSe: Math.hypot(first.regretSe, first.regret * 2 ** -24) }, second);
  return [name, millions(first.speed), millions(second.speed), (first.speed / second.speed).toFixed(2)];
}

/** `type` or `type:field=text`. */
function specOf(name: string): Spec {
  const [type, ...settings] = name.split(':');
  return { type, ...Object.fromEntries(settings.map((setting) => setting.split('=') as [string, string])) };
}

/** Policies against plain scalar C, and a plugin against its built-in twin. All on one core. */
export async function benchBaselines(): Promise<void> {
  const againstC: string[][] = [];
  for (const [file, policies] of Object.entries(PEER_TRIALS)) {
    const peer = await buildPeer(file);
    for (const [policy, trials] of Object.entries(policies)) {
      const inC = () => runForJson<Measurement>(peer, [policy, String(trials)]);
      againstC.push(await race(policy, () => ours(PROBLEM_1, specOf(policy), MORE_TRIALS * trials), inC));
    }
  }
  const title = `Millions of trial-steps a second on one core of ${device}, best of ${REPEATS}`;
  printTable(title, ['problem 1', 'native', 'scalar C', 'ratio'], againstC);

  const plugin = join(scratchFolder, 'my-ucb.ts');
  copyFileSync(scriptFile('../examples/plugins/my-ucb.ts'), plugin);
  const loaded = (await catalogueWith([plugin])).policies.filter(({ type }) => type === 'my-ucb');
  const twins = (name: string, environment: Spec, trials: number): Promise<string[]> =>
    race(
      name,
      () => ours(environment, 'my-ucb', trials, loaded),
      () => ours(environment, 'ucb', trials),
    );
  printTable(
    title,
    ['UCB', 'plugin', 'built in', 'ratio'],
    [
      await twins('problem 1', PROBLEM_1, 32_768),
      await twins('150 arms', { type: 'bernoulli', arms: 150, means: 'ramp' }, 4096),
    ],
  );
}
