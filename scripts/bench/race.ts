import { isDeepStrictEqual } from 'node:util';
import { BUILT_IN, type Spec } from '../../src/experiment/catalogue.ts';
import { type Experiment, type Result, simulate } from '../../src/index.ts';
import { exampleOf } from '../../src/node/catalogue-cases.ts';
import { isRecord } from '../../src/params/validate.ts';
import { estimateOf, millions, ONE_CORE, printTable, requireAgreement, type Simulate } from '../measure.ts';
import { loadWorkload, WORKLOADS } from '../workloads.ts';
import { simulateAt } from './earlier-commit.ts';
import { LARGE_CASES } from './many-arms.ts';
import { scratchFolder } from './peer-builder.ts';
import { ARMS, policyExperiment } from './policies.ts';

/** Short runs are more likely to miss the machine's slow spells. */
const SHARE_OF_TRIALS = 1 / 16;

/** A run of many arms aims at this many seconds. One that takes far longer is not repeated. */
const [SECONDS_A_RUN, LONG_ENOUGH] = [0.25, 5];

/** Whether the earlier version worked out the same numbers for a policy as this one does. */
function hasSameTunings(then: unknown, now: unknown): boolean {
  if (!isRecord(now)) return typeof now !== 'number' || then === now;
  return Object.keys(now).every((name) => hasSameTunings(isRecord(then) ? then[name] : undefined, now[name]));
}

/** Runs an experiment on both versions in turn. The first run of each compiles. */
async function race(name: string, earlier: Simulate, experiment: Experiment, repeat: number) {
  const runs: Result[][] = [[], []];
  for (let pass = 0; pass < repeat; pass++) {
    for (const [i, version] of [earlier, simulate].entries()) runs[i].push(await version(experiment, ONE_CORE));
  }
  const [then, now] = runs.map((results) => {
    const [first] = results;
    const seconds = Math.min(...results.map(({ timing }) => timing.simulateSeconds));
    return { first, speed: (first.trials * first.experiment.horizon) / seconds };
  });
  const isRetuned = !hasSameTunings(then.first.policies[0].resolved, now.first.policies[0].resolved);
  if (!isRetuned) requireAgreement(name, estimateOf(then.first), estimateOf(now.first));
  return { then, now, ratio: `${(now.speed / then.speed).toFixed(2)}${isRetuned ? '*' : ''}` };
}

/** Returns the tables that set this tree beside another commit, on one core of `native`. */
export async function racesAgainst(commit: string, repeat: number) {
  const earlier = await simulateAt(commit);
  // The cache starts empty, and a small run does what a process does only once. So each first run times one kernel.
  process.env.DRIFTARM_CACHE = scratchFolder;
  const small = { environment: { type: 'bernoulli', means: [0.5, 0.5] }, policies: ['fixed'], horizon: 1, trials: 1 };
  await earlier(small, ONE_CORE);
  const { device } = (await simulate(small, ONE_CORE)).backend;
  console.log('A * marks a policy whose defaults differ between the two, so that its regrets are not compared.');
  const where = `on one core of ${device}, best of ${repeat}`;

  async function workloads(): Promise<void> {
    const rows: string[][] = [];
    for (const { name } of WORKLOADS) {
      const workload = loadWorkload(name);
      const experiment = { ...workload, trials: workload.trials * SHARE_OF_TRIALS };
      const { then, now, ratio } = await race(name, earlier, experiment, repeat);
      const compiling = [then, now].map(({ first }) => `${first.timing.compileSeconds.toFixed(2)} s`);
      const [before, after] = [then, now].map(({ first }) => first.policies[0].curves['dynamic-regret']);
      const bits = isDeepStrictEqual(before.mean, after.mean) ? 'same' : 'other';
      rows.push([name, millions(then.speed), millions(now.speed), ratio, ...compiling, bits]);
    }
    const header = ['workload', commit, 'now', 'ratio', 'compiling then', 'compiling now', 'bits'];
    printTable(`Millions of trial-steps a second ${where}`, header, rows);
  }

  async function cell(name: string, experiment: Experiment | undefined): Promise<string> {
    if (!experiment) return '-';
    try {
      return (await race(name, earlier, experiment, repeat)).ratio;
    } catch (error) {
      // The other commit has classes of its own, so the error is known by its name.
      if (error instanceof Error && error.name === 'InputError') return 'new';
      throw error;
    }
  }

  async function policies(): Promise<void> {
    const rows: string[][] = [];
    for (const definition of BUILT_IN.policies) {
      const row = [definition.type];
      for (const arms of ARMS) {
        row.push(await cell(`${definition.type}, ${arms} arms`, await policyExperiment(exampleOf(definition), arms)));
      }
      rows.push(row);
    }
    printTable(`Speed as a multiple of ${commit}'s, ${where}`, ['policy', ...ARMS.map((arms) => `${arms} arms`)], rows);
  }

  async function everyday(): Promise<void> {
    const drawn = (means: object) => (arms: number) => ({ type: 'bernoulli', arms, means });
    const [flat, bell] = [drawn({ uniform: [0, 1] }), drawn({ beta: [5, 5] })];
    const jumping = (arms: number) => ({ type: 'random-piecewise', arms, changes: 4 });
    const rows: string[][] = [];
    for (const base of ['kl-ucb', 'thompson']) {
      const cases: [string, Spec, (arms: number) => Spec][] = [
        [`${base}, uniform means`, base, flat],
        [`${base}, Beta(5, 5) means`, base, bell],
        [`sliding-window-${base}`, `sliding-window-${base}`, jumping],
        ...['periodic-restart', 'monitored', 'cusum', 'glr'].map((type): (typeof cases)[number] => [
          `${type} of ${base}`,
          { type, base },
          jumping,
        ]),
      ];
      for (const [name, policy, environment] of cases) {
        const row = [name];
        for (const [arms, trials] of [
          [10, 64],
          [150, 16],
        ])
          row.push(await cell(name, { environment: environment(arms), policies: [policy], horizon: 10_000, trials }));
        rows.push(row);
      }
    }
    rows.push([
      'glr, 200,000 rounds',
      await cell('glr', { environment: flat(10), policies: ['glr'], horizon: 200_000, trials: 16 }),
      '',
    ]);
    printTable(
      `Speed over 10,000 rounds as a multiple of ${commit}'s, ${where}`,
      ['policy', '10 arms', '150 arms'],
      rows,
    );
  }

  async function manyArms(): Promise<void> {
    const rows: string[][] = [];
    for (const { name, arms, experiment } of LARGE_CASES) {
      // Each version gets the trials that take it about as long, since their speeds are far apart.
      const runs: Result[][] = [[], []];
      for (let pass = 0; pass <= repeat; pass++) {
        for (const [i, version] of [earlier, simulate].entries()) {
          const last = runs[i].at(-1);
          if (last && last.timing.simulateSeconds > LONG_ENOUGH) continue;
          const trials = last ? 16 * Math.ceil((last.trials / 16) * (SECONDS_A_RUN / last.timing.simulateSeconds)) : 16;
          runs[i].push(await version({ ...experiment, trials }, ONE_CORE));
        }
      }
      const [then, now] = runs.map((own) =>
        Math.max(...own.map(({ trials, timing }) => (trials * experiment.horizon) / timing.simulateSeconds)),
      );
      const [before, after] = runs.map((own) => estimateOf(own[own.length - 1]));
      const regrets = [before, after].map(({ regret, regretSe }) => `${regret.toFixed(0)} ± ${regretSe.toFixed(0)}`);
      requireAgreement(`${name}, ${arms} arms`, before, after);
      rows.push([name, String(arms), millions(then), millions(now), (now / then).toFixed(1), ...regrets]);
    }
    const header = ['policy', 'arms', commit, 'now', 'ratio', 'regret then', 'regret now'];
    printTable(`Millions of trial-steps a second ${where}`, header, rows);
  }

  return { workloads, everyday, 'many-arms': manyArms, policies };
}
