import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { kernelFor } from '../../src/compiler/kernel.ts';
import type { Revision, Run } from '../../src/experiment/revision.ts';
import { changesTo, REVISIONS } from '../../src/experiment/revisions.ts';
import { type CellResult, merge, report, simulate } from '../../src/index.ts';
import { sweep } from '../../src/node/sweep.ts';
import { ucb } from '../../src/policies/ucb.ts';
import { constant } from '../../src/tensor/index.ts';
import { cli, cliJson, temporaryFolders } from '../support/cli.ts';
import { planned } from '../support/plans.ts';
import { countedSweep, partsIn, textOf } from '../support/sweeps.ts';

const newFolder = temporaryFolders();
const released = REVISIONS.length;
const revisions = REVISIONS as Revision[];
afterEach(() => {
  revisions.length = released;
  jest.restoreAllMocks();
});

const SMALL = {
  environment: { type: 'bernoulli', means: [0.4, 0.6] },
  policies: ['ucb', 'uniform'],
  horizon: 50,
  trials: 100,
  checkpoints: 2,
  sweep: { 'policies.ucb.alpha': [0.5, 2] },
};
const STEPS = SMALL.horizon * SMALL.trials;

/** Makes `ucb` trace another graph, which means the same. */
function rewriteUcb(): void {
  const { create } = ucb;
  jest.spyOn(ucb, 'create').mockImplementation((params, setting) => {
    const policy = create(params, setting);
    return { ...policy, score: (state, decision) => constant(1).mul(policy.score?.(state, decision) ?? NaN) };
  });
}

const sourceOfUcb = (): string =>
  kernelFor(planned({ environment: SMALL.environment, policies: ['ucb'] }).policies[0].program).source;

test("a store resumes with nothing run twice after a built-in's graph is rewritten", async () => {
  const out = newFolder();
  const first = await countedSweep(SMALL, { out });
  const before = sourceOfUcb();
  rewriteUcb();
  expect(sourceOfUcb()).not.toBe(before);
  expect(await countedSweep(SMALL, { out })).toMatchObject({ steps: 0, policies: first.policies });
  expect((await countedSweep({ ...SMALL, trials: 110 }, { out, shard: '1/1' })).steps).toBe(3 * 10 * SMALL.horizon);
});

describe('after a revision', () => {
  test('of the draws alone, trials are kept, and the result says that it spans releases', async () => {
    const out = newFolder();
    await countedSweep(SMALL, { out, shard: '1/1' });
    revisions.push({ of: ['uniform'], change: 'it has a faster sampler' });
    const { steps, cells } = await countedSweep({ ...SMALL, trials: 200 }, { out });
    expect(steps).toBe(3 * STEPS);
    expect(cells[0].result.notices).toEqual([expect.stringMatching(/^The trials of uniform span releases/)]);
  });

  test('that corrects some specs, theirs alone are set aside, named and run again', async () => {
    const out = newFolder();
    const first = await countedSweep(SMALL, { out });
    const parts = partsIn(out);
    revisions.push({
      of: ['ucb'],
      change: 'a small alpha was wrong',
      corrects: (models) => models.some(({ alpha }) => alpha === 0.5),
    });
    const outdated =
      'ucb(alpha=0.5) was simulated before a correction: a small alpha was wrong. Run it again for the right result.';

    const notices: string[] = [];
    await report(out, { onNotice: (notice) => void notices.push(notice) });
    const [{ result }] = (await merge(out)).cells;
    expect([result.policies, result.notices]).toEqual([first.policies[0], [outdated]]);
    expect(notices).toEqual([outdated]);

    const again = await countedSweep(SMALL, { out });
    expect(again.steps).toBe(STEPS);
    expect(again.notices[0]).toMatch(
      /^The stored trials of ucb\(alpha=0.5\) are set aside and run again, since a small alpha/,
    );
    expect(again.cells[0].result.notices).toEqual([]);
    expect(partsIn(out)).toEqual(expect.arrayContaining(parts));
  });

  test('that this release does not know, the store is refused', async () => {
    const out = newFolder();
    revisions.push({ of: ['ucb'], change: 'something' });
    await countedSweep(SMALL, { out, shard: '1/1' });
    revisions.pop();
    await expect(merge(out)).rejects.toThrow('Upgrade driftarm');
  });

  test("that corrects a preset, the same command runs that preset's policy again", async () => {
    const cwd = newFolder();
    const command = [
      'sweep',
      'garivier-moulines',
      '--vary',
      'seed=1',
      '--trials',
      '2',
      '--out',
      'out',
      '--shard',
      '1/1',
    ];
    await cliJson([...command, '--set', 'policies.discounted-ucb.alpha=0.6'], { cwd });
    // As the release before the correction would have left it.
    const path = join(cwd, 'out/manifest.json');
    writeFileSync(path, JSON.stringify({ ...(JSON.parse(textOf(path)) as object), revision: 1 }));
    expect(await cli(command, { cwd })).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('discounted-ucb are set aside'),
    });
  });
});

const weakOn = (transition: number[][]): Run => ({
  regret: ['weak'],
  environment: { type: 'markov', chains: { transition } },
});
const rare = (weights: number[]): Run => ({ environment: { type: 'bernoulli', means: { choice: [1, 0], weights } } });
const TABLE = { type: 'table', file: 'arms.csv' };

test.each<[string, Run, boolean]>([
  ['a rare weight', rare([1e-8, 1]), true],
  ['ordinary weights', rare([1, 3]), false],
  ['a tiny Beta prior', { policy: { type: 'glr', base: { type: 'thompson', prior: { beta: [0.001, 1] } } } }, true],
  ["Jeffreys' prior", { policy: { type: 'thompson', prior: { beta: [0.5, 0.5] } } }, false],
  [
    'a reducible chain',
    weakOn([
      [1, 0],
      [0, 1],
    ]),
    true,
  ],
  [
    'an irreducible chain',
    weakOn([
      [0, 1],
      [1, 0],
    ]),
    false,
  ],
  ['an auto tuning on a table', { environment: TABLE, policy: { type: 'sliding-window-ucb', window: 'auto' } }, true],
  [
    'a table with a column called auto',
    { environment: { ...TABLE, columns: ['auto', 'thompson'] }, policy: { type: 'ucb' } },
    false,
  ],
])('the trials that 0.1.0 stored for %s are outdated: %j, %s', (_, run, isOutdated) => {
  const changes = changesTo(run, 1);
  expect(changes).not.toEqual([]);
  expect(changes.some(({ isCorrection }) => isCorrection)).toBe(isOutdated);
});

test.each<[Run, boolean]>([
  [{ policy: { type: 'glr' }, delay: 5 }, true],
  [{ policy: { type: 'per-segment', base: 'monitored', updateEvery: 9 } }, true],
  [{ policy: { type: 'glr', updateEvery: 9 } }, false],
  [{ policy: { type: 'explore-then-commit' }, delay: { uniform: [0, 9] } }, true],
  [{ policy: { type: 'explore-then-commit' }, delay: 5 }, false],
  [{ policy: { type: 'posterior-greedy' }, environment: { type: 'ar1' }, delay: 5 }, true],
  [{ policy: { type: 'posterior-greedy' }, environment: { type: 'bernoulli' }, delay: 5 }, false],
  [{ policy: { type: 'ucb' }, availability: [0.5, 0.9] }, true],
  [{ policy: { type: 'ucb' }, availability: [0.5, 1] }, false],
  [{ policy: { type: 'ucb' }, delay: 5, plays: 2 }, false],
])('the trials that 0.2.0 stored for %j are outdated: %s', (run, isOutdated) => {
  expect(changesTo({ ...run, armCount: 2 }, 7).map(({ isCorrection }) => isCorrection)).toEqual(
    isOutdated ? [true] : [],
  );
});

describe('a store that uses a plugin and a data file', () => {
  const experiment = {
    environment: { type: 'table', file: 'arms.csv', roundsPerRow: 25 },
    policies: ['my-ucb', { type: 'periodic-restart', base: 'ucb', period: 20 }],
    horizon: 50,
    trials: 40,
    regret: ['dynamic', 'pseudo'],
    sweep: { seed: [1, 2] },
  };
  async function stored() {
    const directory = newFolder();
    const [plugin, data] = [join(directory, 'mine.ts'), join(directory, 'arms.csv')];
    cpSync('examples/plugins/my-ucb.ts', plugin);
    writeFileSync(data, 'a,b\n0.25,0.75\n0.5,0.25\n');
    const options = { out: join(directory, 'out'), directory, plugins: [plugin], shard: '1/1' };
    await countedSweep(experiment, options);
    return { plugin, data, options };
  }

  test('merges and reports with both gone', async () => {
    const { plugin, data, options } = await stored();
    const expected = await countedSweep(experiment, { ...options, out: undefined, shard: undefined });
    for (const file of [plugin, data]) rmSync(file);
    const { cells } = await merge(options.out);
    const shown = ({ policies, armNames, experiment }: CellResult) => ({ policies, armNames, experiment });
    expect(cells.map(({ result }) => shown(result))).toEqual(expected.cells.map(({ result }) => shown(result)));
    expect((await report(options.out)).figures).not.toEqual([]);
  });

  test('resumes after edits that change nothing, and refuses one that does', async () => {
    const { plugin, data, options } = await stored();
    writeFileSync(plugin, `// A comment.\n${readFileSync(plugin, 'utf8')}`);
    writeFileSync(data, 'a;b\r\n0,25;0,75\r\n0,5;0,25\r\n0,1;0,1\r\n');
    expect((await countedSweep(experiment, options)).steps).toBe(0);
    writeFileSync(data, 'a,b\n0.25,0.75\n0.5,0.2500001\n');
    await expect(countedSweep(experiment, options)).rejects.toThrow('a plugin or a data file has changed');
  });

  test("resumes after a built-in's graph is rewritten, once some trials are run again", async () => {
    const { options } = await stored();
    rewriteUcb();
    const { steps, notices } = await countedSweep(experiment, options);
    expect([steps, notices[0]]).toEqual([
      0,
      expect.stringMatching(/periodic-restart are assumed unchanged: up to 32 stored trials/),
    ]);
  });

  test('notices a change to a file that its plugin imports', async () => {
    const directory = newFolder();
    const plugin = join(directory, 'mine.ts');
    writeFileSync(
      plugin,
      `import { ALPHA } from './settings.ts';\n${textOf('examples/plugins/my-ucb.ts').replace('param(alpha)', 'param(ALPHA)')}`,
    );
    const run = (alpha: number) => {
      writeFileSync(join(directory, 'settings.ts'), `export const ALPHA = ${alpha};`);
      return simulate(
        { environment: SMALL.environment, policies: ['my-ucb'], trials: 40 },
        { out: join(directory, 'out'), plugins: [plugin] },
      );
    };
    await run(2);
    await expect(run(2.1)).rejects.toThrow('a plugin or a data file has changed');
  });
});

test('a sweep of a plugin resumes where several of its settings trace to one program', async () => {
  const options = { out: newFolder(), backend: 'wasm', plugins: ['examples/plugins/windowed-moss.ts'] } as const;
  const experiment = {
    environment: 'liu-example-1',
    policies: ['windowed-moss'],
    horizon: 5,
    trials: 4,
    sweep: { 'policies.windowed-moss.window': [10, 20] },
  };
  const [first, again] = [await sweep(experiment, options), await sweep(experiment, options)];
  expect(again.cells[0].result.policies).toEqual(first.cells[0].result.policies);
});
