import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { type HostSetting, merge, replay, simulate, sweep, type TrialBlock, tune } from '../../src/index.ts';
import { start, temporaryFolders } from '../support/cli.ts';
import { curvesOf, final } from '../support/experiments.ts';
import { blockBound } from '../support/host-policies.ts';
import { describeFull } from '../support/tiers.ts';

const newFolder = temporaryFolders();

const EXPERIMENT = {
  environment: { type: 'bernoulli', means: [0.25, 0.75] },
  policies: ['mine', 'uniform'],
  ...{ horizon: 20, trials: 29, checkpoints: 2 },
};

/** The blocks that a call plays, as first trial + trials. */
async function playing<T>(call: (options: { plugins: [ReturnType<typeof blockBound>] }) => Promise<T>) {
  const settings: HostSetting[] = [];
  const result = await call({ plugins: [blockBound(settings)] });
  return { result, settings, blocks: settings.map(({ firstTrial, trials }) => `${firstTrial}+${trials}`).join(' ') };
}

const inMemory = async (changes: object = {}) =>
  (await playing((options) => simulate({ ...EXPERIMENT, ...changes }, options))).result;

describe('blocks', () => {
  test('have a fixed size, and seeds that only the seed and the block settle', async () => {
    const seedsOf = async (changes: object): Promise<number[]> =>
      (await playing((options) => simulate({ ...EXPERIMENT, ...changes }, options))).settings.map(({ seed }) => seed);
    expect((await playing((options) => simulate(EXPERIMENT, options))).blocks).toBe('0+8 8+8 16+8 24+5');
    const seeds = await seedsOf({});
    expect(await seedsOf({ horizon: 3, trials: 32 })).toEqual(seeds);
    expect(new Set([...seeds, ...(await seedsOf({ seed: 1 }))]).size).toBe(8);
  });

  test('are played once, and give the same trials, whichever are kept whole', async () => {
    const { result, blocks } = await playing((options) => simulate({ ...EXPERIMENT, keepCurves: 11 }, options));
    expect(blocks).toBe('0+8 8+8 16+8 24+5');
    expect(result.policies[0].curves).toMatchObject((await inMemory()).policies[0].curves);
  });

  test('are run whole for a trace, which is then of the trial that was measured', async () => {
    const rewards: number[] = [];
    const onTrials = ({ label, finals }: TrialBlock): void => void (label === 'mine' && rewards.push(...finals.reward));
    await playing((options) => simulate(EXPERIMENT, { ...options, onTrials }));
    for (const [trial, block] of [
      [3, '0+8'],
      [26, '24+5'],
    ] as const) {
      // prettier-ignore
      const { result, blocks } = await playing((options) => replay(EXPERIMENT, trial, options));
      expect([blocks, result[0].columns.reward.reduce((a, b) => a + b)]).toEqual([block, rewards[trial - 1]]);
    }
  });

  test('end a run to a precision, which then has the bits of a plain run of that many trials', async () => {
    const { result, settings } = await playing((options) =>
      simulate({ ...EXPERIMENT, trials: 1e4 }, { ...options, precision: 0.1 }),
    );
    expect(result.trials).toBeGreaterThan(256);
    expect(8 * settings.length).toBe(result.trials);
    expect(curvesOf(result)).toEqual(curvesOf(await inMemory({ trials: result.trials })));
  });
});

describe('in a folder', () => {
  test('more trials play only the partial block again, and the same trials play none', async () => {
    const out = newFolder();
    const run = (trials: number) => playing((options) => simulate({ ...EXPERIMENT, trials }, { ...options, out }));
    expect((await run(19)).blocks).toBe('0+8 8+8 16+3');
    const more = await run(29);
    expect(more.blocks).toBe('16+8 24+5');
    expect(curvesOf(more.result)).toEqual(curvesOf(await inMemory()));
    const again = await run(19);
    expect(curvesOf(again.result)).toEqual(curvesOf(await inMemory({ trials: 19 })));
    expect((await run(29)).blocks).toBe('');
  });

  test('a failure loses no block that was finished', async () => {
    const out = newFolder();
    await expect(simulate(EXPERIMENT, { plugins: [blockBound([], 16)], out })).rejects.toThrow(/out of memory/);
    const { result, blocks } = await playing((options) => simulate(EXPERIMENT, { ...options, out }));
    expect(blocks).toBe('16+8 24+5');
    expect(curvesOf(result)).toEqual(curvesOf(await inMemory()));
  });

  test('shards cut only between blocks, and cells of other sizes share the whole ones', async () => {
    const [out, grid] = [newFolder(), { ...EXPERIMENT, sweep: { trials: [5, 19, 29] } }];
    const blocks: string[] = [];
    for (const shard of ['3/3', '1/3', '2/3'])
      blocks.push((await playing((options) => sweep(grid, { ...options, out, shard }))).blocks);
    expect(blocks).not.toContain('');
    expect(blocks.join(' ').split(' ').sort()).toEqual(['0+5', '0+8', '16+3', '16+8', '24+5', '8+8']);
    for (const { values, result } of (await merge(out)).cells)
      expect(result.policies.map(({ curves }) => curves)).toEqual(curvesOf(await inMemory(values)));
  });

  test('tune chooses as it does in memory, and counts the steps that it played', async () => {
    const grid = { ...EXPERIMENT, trials: 100, sweep: { 'policies.mine.greed': [0.2, 0.9, 0.901] } };
    const loose = await playing((options) => tune(grid, options));
    const stored = await playing((options) => tune(grid, { ...options, out: newFolder() }));
    expect(stored.result).toMatchObject({ searchSteps: loose.result.searchSteps });
    expect(stored.result.cells[0].result.policies).toEqual(loose.result.cells[0].result.policies);
    expect(loose.result.cells[0].chosen.mine.greed).toBeGreaterThan(0.8);
    const played = loose.settings.reduce((steps, { trials, horizon }) => steps + trials * horizon, 0);
    expect(played).toBe(loose.result.searchSteps + 100 * 20);
  });
});

describe('a store', () => {
  const PLUGIN = `import { defineHostPolicy, z } from 'driftarm';
    import { ARM } from './settings.js';
    export default defineHostPolicy({
      type: 'mine', summary: '', params: z.object({ shift: z.number().default(0) }), VERSION
      create: ({ shift }, { trials }) => ({ choose: () => new Int32Array(trials).fill(ARM + shift) }),
    });`;
  const small = { ...EXPERIMENT, policies: ['mine'] };
  const CHANGED = /different work for "mine": a plugin or a data file has changed/;

  function project(version = '') {
    const folder = newFolder();
    const write = (name: string, text: string): void => writeFileSync(join(folder, name), text);
    write('mine.ts', PLUGIN.replace('VERSION', version));
    write('settings.ts', 'export const ARM = 0;');
    return { write, options: { plugins: [join(folder, 'mine.ts')], out: join(folder, 'out') } };
  }

  test('notices a change to the plugin, or to a file that it imports', async () => {
    const { write, options } = project();
    await simulate(small, options);
    write('settings.ts', 'export const ARM = 1;');
    await expect(simulate(small, options)).rejects.toThrow(CHANGED);
    expect(final(await simulate(small, { ...options, force: true }), 'dynamic-regret').mean).toBe(0);
    write('mine.ts', PLUGIN.replace('VERSION', '').replace('ARM + shift', 'shift'));
    await expect(simulate(small, options)).rejects.toThrow(CHANGED);
  });

  test('tells settings apart, which the traced program does not', async () => {
    const { options } = project();
    await sweep({ ...small, sweep: { 'policies.mine.shift': [0] } }, options);
    const { cells } = await sweep({ ...small, sweep: { 'policies.mine.shift': [0, 1] } }, options);
    expect(cells[0].result.policies.map(({ curves }) => curves['dynamic-regret']?.mean.at(-1))).toEqual([10, 0]);
  });

  test('goes by storeVersion alone, where there is one', async () => {
    const { write, options } = project("storeVersion: 'a',");
    await simulate(small, options);
    write('settings.ts', 'export const ARM = 1;');
    expect(final(await simulate(small, options), 'dynamic-regret').mean).toBe(10);
    write('mine.ts', PLUGIN.replace('VERSION', "storeVersion: 'b',"));
    await expect(simulate(small, options)).rejects.toThrow(CHANGED);
  });

  describeFull('of a policy in the script that runs it', () => {
    test('notices a change to a class beside it, and keeps the trials when only the experiment grows', async () => {
      const cwd = newFolder();
      mkdirSync(join(cwd, 'out'));
      const run = (arm: number, trials: number) => {
        const script = `import { defineHostPolicy, simulate, z } from ${JSON.stringify(join(process.cwd(), 'dist/index.js'))};
          class Mine { constructor(n) { this.n = n; } choose() { return new Int32Array(this.n).fill(${arm}); } }
          const mine = defineHostPolicy({ type: 'mine', summary: '', params: z.object({}), blockTrials: 8,
            create: (_, { trials, firstTrial }) => (console.log(firstTrial), new Mine(trials)) });
          await simulate(${JSON.stringify({ ...small, trials })}, { plugins: [mine], out: 'out' });`;
        writeFileSync(join(cwd, 'study.mjs'), script);
        return start(process.execPath, ['study.mjs'], { cwd }).done;
      };
      expect((await run(0, 24)).stdout).toBe('0\n8\n16\n');
      expect((await run(0, 32)).stdout).toBe('0\n24\n');
      expect((await run(1, 32)).stderr).toMatch(CHANGED);
    });
  });
});
