import { expect, test } from '@jest/globals';
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { shareOf } from '../../src/environments/logs/share.ts';
import { readLog } from '../../src/environments/logs/read-log.ts';
import { openData } from '../../src/experiment/recipe.ts';
import type { Experiment } from '../../src/experiment/schema.ts';
import {
  armsAxis,
  asEnvironment,
  bernoulliRewards,
  defineEnvironment,
  type Progress,
  simulate,
  sweep,
  table,
  tune,
  where,
  z,
} from '../../src/index.ts';
import { loadExperiment } from '../../src/node/load.ts';
import { filesIn } from '../../src/node/text-file.ts';
import type { SweepExperiment } from '../../src/study/sweep/grid.ts';
import { variantLabel } from '../../src/study/sweep/names.ts';
import type { CellResult, SweepSummary } from '../../src/study/sweep/summary.ts';
import type { Across } from '../../src/study/tune/race.ts';
import { temporaryFolders } from '../support/cli.ts';
import { csvText, fileSaver, loggedEvents } from '../support/logs.ts';
import { estimate, expectAgreement } from '../support/statistics.ts';
import { describeSlow } from '../support/tiers.ts';
import { eachArm, sum } from '../support/twins.ts';

const [newFolder, saved] = [temporaryFolders(), fileSaver()];
const WASM = { backend: 'wasm' } as const;
const bits = ({ cells }: { cells: { result: CellResult }[] }) =>
  cells.map(({ result }) => result.policies.map(({ curves }) => curves));

/** Arm 1 has the least regret in the first cell and arm 2 in the second. Arm 3 has the least in its worst. */
const TWO_CELLS = {
  policies: ['fixed', 'uniform'],
  horizon: 20,
  trials: 300,
  sweep: {
    environment: [
      [1, 0.2, 0.45, 0],
      [0.3, 0.9, 0.35, 0],
    ].map((means) => ({ type: 'bernoulli', means })),
    'policies.fixed.arm': [1, 2, 3, 4],
  },
};

test.each([
  [undefined, [1, 2]],
  ['mean', [1, 1]],
  ['worst', [3, 3]],
] as const)('across %s, it chooses the arms %j', async (across, arms) => {
  const seen: Progress[] = [];
  const tuned = await tune(TWO_CELLS, { ...WASM, across, onProgress: (progress) => seen.push(progress) });
  expect(tuned.cells.map(({ id, chosen }) => [id, chosen])).toEqual(
    ['bernoulli', 'bernoulli-2'].map((name, at) => [`environment=${name}`, { fixed: { arm: arms[at] } }]),
  );
  expect(tuned).toMatchObject({ format: 1, searchSteps: 2 * 4 * 128 * 20, gridSteps: 2 * 5 * 300 * 20 });
  expect(tuned.cells[0].result.policies.map(({ label }) => label)).toEqual(['fixed', 'uniform']);
  expect(tuned.cells[0].result.notices).toEqual(
    arms[0] === 1 ? [expect.stringMatching(/best arm, 1, is at the edge .* A lower one/)] : [],
  );
  expect(seen.map(({ steps }) => steps)).toEqual(seen.map(({ steps }) => steps).sort((a, b) => a - b));
  expect(seen.at(-1)?.steps).toBe(tuned.searchSteps + 2 * 2 * 300 * 20);
});

test("where all settings are equally good, its mean is unbiased, and a sweep's best is not", async () => {
  const experiment = {
    environment: { type: 'bernoulli', arms: 8, means: { uniform: [0, 1] } },
    policies: ['fixed'],
    ...{ horizon: 1, trials: 50 },
    sweep: { 'policies.fixed.arm': eachArm(8, (arm) => arm + 1), seed: eachArm(60, (seed) => seed) },
  };
  const bestOf = ({ cells }: { cells: { result: CellResult }[] }) =>
    estimate(
      cells.map(({ result }) =>
        Math.max(...result.policies.map(({ curves }) => curves['expected-reward']?.mean[0] ?? NaN)),
      ),
    );
  expectAgreement(bestOf(await tune(experiment, WASM)), 0.5);
  // The greatest of 8 normal draws is 1.4236 standard deviations above their mean.
  expectAgreement(bestOf(await sweep(experiment, WASM)), 0.5 + 1.4236 / Math.sqrt(12 * 50));
});

test('a stopped tuning resumes to the same bits, and tuned.yaml repeats them', async () => {
  const experiment = {
    environment: { type: 'bernoulli', means: [0.4, 0.5] },
    policies: [{ type: 'ucb', label: 'my.ucb' }],
    ...{ horizon: 200, trials: 2000 },
    sweep: { horizon: [20, 200], 'policies.my.ucb.alpha': [0.01, 0.1, 0.11, 4] },
  };
  const [out, stop, whole] = [newFolder(), new AbortController(), await tune(experiment, WASM)];
  const onProgress = ({ steps }: Progress): void =>
    void (steps > whole.searchSteps / 2 && stop.abort(new Error('stopped')));
  await expect(tune(experiment, { ...WASM, out, signal: stop.signal, onProgress })).rejects.toThrow('stopped');
  const resumed = await tune(experiment, { ...WASM, out });
  expect([bits(resumed), resumed.searchSteps]).toEqual([bits(whole), whole.searchSteps]);
  expect(bits(await sweep(loadExperiment(join(out, 'tuned.yaml')) as SweepExperiment, WASM))).toEqual(bits(whole));
  await expect(tune({ ...experiment, seed: 1 }, { ...WASM, out })).rejects.toThrow('differs in seed');
});

test.each([false, true])(
  'on a log, the winners meet only events that had no part in the choice; counts: %s',
  async (asCounts) => {
    // Arm 1 is the better in the first half of the events, and arm 2 in the second.
    const events = loggedEvents(
      'halves',
      1000,
      () => [0.5, 0.5],
      (share) => (share < 0.5 ? [1, 0] : [0, 1]),
    );
    const file = saved(
      csvText([['arm', 'click', 'n', 'time'], ...events.map(([arm, click], i) => [arm, click, 1, i])]),
    );
    const environment = {
      type: 'log',
      file: basename(file),
      arm: 'arm',
      reward: 'click',
      time: 'time',
      ...(asCounts && { count: 'n' }),
    };
    const out = newFolder();
    const experiment = { environment, policies: ['fixed'], trials: 64, sweep: { 'policies.fixed.arm': [1, 2] } };
    const { cells } = await tune(experiment, { ...WASM, directory: dirname(file), out });
    expect(cells[0]).toMatchObject({
      chosen: { fixed: { arm: 1 } },
      result: { experiment: { horizon: 500 }, policies: [{ final: { rate: { mean: 0 } } }] },
    });
    const again = await simulate(loadExperiment(join(out, 'tuned.yaml')) as Experiment, { ...WASM, directory: out });
    expect(again.policies).toEqual(cells[0].result.policies);
  },
);

test('two shares of a report have each event once, also where the cut falls within a day', () => {
  const rows = readLog(openData(filesIn(), saved('arm,click,n\na,30,100\nb,50,101\n')), {
    arm: 'arm',
    reward: 'click',
    count: 'n',
  });
  const [early, late] = [shareOf(rows, [0, 0.3]), shareOf(rows, [0.3, 1])];
  const both = (field: 'counts' | 'rewards') =>
    [0, 1].map((row) => (early[field]?.[row] ?? NaN) + (late[field]?.[row] ?? NaN));
  expect([both('counts'), both('rewards'), sum([...(early.counts ?? [])])]).toEqual([[100, 101], [30, 50], 60]);
});

test.each([
  [{ ...TWO_CELLS, sweep: { environment: TWO_CELLS.sweep.environment } }, {}, 'nothing to tune'],
  [TWO_CELLS, { across: 'best' as Across }, 'across: got "best"'],
  [TWO_CELLS, { perTrial: true }, 'needs --out'],
])('mistake %# is refused', (experiment, options, message) =>
  expect(tune(experiment, options)).rejects.toThrow(message),
);

describeSlow('on examples/tuning.yaml at 10,000 trials', () => {
  test("it picks the grid's winner or one level with it, for a quarter of the steps", async () => {
    const seeds = Number(process.env.DRIFTARM_TUNING_SEEDS ?? 1);
    let successes = 0;
    for (let seed = 0; seed < seeds; seed++) {
      const experiment = { ...(loadExperiment('examples/tuning.yaml') as SweepExperiment), trials: 10_000, seed };
      const out = newFolder();
      const tuned = await tune(experiment, { backend: 'native' });
      await sweep(experiment, { out, backend: 'native' });
      const { cells } = JSON.parse(readFileSync(join(out, 'summary.json'), 'utf8')) as SweepSummary;
      const isGood = tuned.cells.every(({ chosen }, at) =>
        Object.entries(chosen).every(
          ([policy, values]) =>
            cells[at].variants.find(({ label }) => label === variantLabel(policy, values))?.standing !== 'worse',
        ),
      );
      successes += Number(isGood && 4 * tuned.searchSteps <= tuned.gridSteps);
    }
    expect(successes).toBeGreaterThanOrEqual(Math.ceil(0.95 * seeds));
  }, 3_600_000);
});

test.each(['mean', 'worst'] as const)(
  'across %s, on rested arms it goes by reward and not by regret',
  async (across) => {
    // Arm 1 earns more. But pulling it makes arm 2 far better still, and so gives the higher regret.
    const wearing = defineEnvironment({
      type: 'wearing',
      summary: '',
      params: z.object({ low: z.number() }),
      create: ({ low }) => {
        const arms = armsAxis(2);
        return asEnvironment({
          arms,
          rested: true,
          ...bernoulliRewards,
          init: () => table([arms], [0.3, low]),
          means: (means) => means,
          advance: (means, { arm }) => where(arm.equal(0), table([arms], [0.5, 1]), means),
        });
      },
    });
    const experiment = {
      ...{ environment: { type: 'wearing', low: 0.2 }, policies: ['fixed'], horizon: 50, trials: 128 },
      sweep: { 'environment.low': [0.2, 0.25], 'policies.fixed.arm': [1, 2] },
    };
    const { cells } = await tune(experiment, { ...WASM, across, plugins: [wearing] });
    expect(cells.map(({ chosen }) => chosen.fixed.arm)).toEqual([1, 1]);
  },
);

test('edits to tuned.yaml outlive another tune, and a forced run in its folder', async () => {
  const out = newFolder();
  const [file, notices] = [join(out, 'tuned.yaml'), [] as string[]];
  const options = { ...WASM, out, across: 'mean' as const, onNotice: (notice: string) => notices.push(notice) };
  const edited = (): string => (appendFileSync(file, `# Note ${notices.length}\n`), readFileSync(file, 'utf8'));
  const kept = (): string[] =>
    readdirSync(out)
      .filter((name) => name.includes('edited'))
      .sort();
  await tune(TWO_CELLS, options);
  await tune(TWO_CELLS, options);
  expect(kept()).toEqual([]);
  const first = edited();
  await tune(TWO_CELLS, options);
  expect(notices).toContainEqual(expect.stringContaining('tuned.yaml had been edited'));
  const second = edited();
  await simulate(
    { environment: TWO_CELLS.sweep.environment[0], policies: ['ucb'], horizon: 5 },
    { ...WASM, out, force: true },
  );
  expect(kept().map((name) => readFileSync(join(out, name), 'utf8'))).toEqual([first, second]);
});
