import { expect, test } from '@jest/globals';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Revision } from '../../src/experiment/revision.ts';
import { REVISIONS } from '../../src/experiment/revisions.ts';
import {
  doctor,
  type Experiment,
  merge,
  report,
  type Result,
  simulate,
  type SimulateOptions,
  sweep,
} from '../../src/index.ts';
import { catalogueCases } from '../../src/node/catalogue-cases.ts';
import { compareWithWasm } from '../../src/node/doctor.ts';
import { temporaryFolders } from '../support/cli.ts';
import { PTX_ONLY, type StandIn, standIn } from '../support/stand-in.ts';
import { partsIn, textOf } from '../support/sweeps.ts';
import { describeWithNvrtc } from '../support/toolchains.ts';

const newFolder = temporaryFolders();

/** On the stand-in's two multiprocessors, 64 trials take the kernel for few, with four threads each, and 300 the usual one. */
const FEW: Experiment = {
  environment: { type: 'bernoulli', arms: 40, means: 'ramp' },
  policies: ['ucb'],
  horizon: 90,
  trials: 64,
  checkpoints: 3,
};
const MANY = { ...FEW, trials: 300 };
const [IN_FEW_FORM, ALWAYS] = [{ wrongDifferences: 1 }, { wrongDifferences: 2 }];

const gpu = (settings: Record<string, number> = {}) => standIn(newFolder(), { ...PTX_ONLY, ...settings });
const on = (driver: StandIn, experiment: Experiment, options?: SimulateOptions) =>
  driver.use(() => simulate(experiment, options));
const expectRight = async ({ policies }: Pick<Result, 'policies'>, experiment: Experiment) =>
  expect(policies).toEqual((await simulate(experiment, { backend: 'wasm' })).policies);

describeWithNvrtc('on a sound GPU', () => {
  test.each([
    [1, 1],
    [6, 6],
    [34, 8],
    [300, 8],
  ])('a batch of %d trials has %d checked', async (trials, checkedTrials) => {
    const { backend, notices } = await on(await gpu(), { ...FEW, trials });
    expect([backend, notices]).toEqual([expect.objectContaining({ name: 'cuda', checkedTrials }), []]);
  });

  test('a result from the CPU has no such count', async () => {
    expect((await simulate(FEW, { backend: 'wasm' })).backend).not.toHaveProperty('checkedTrials');
  });

  test('a folder keeps the count, so that a resumed run and a merge add to it', async () => {
    const [driver, out, grid] = [await gpu(), newFolder(), newFolder()];
    await on(driver, FEW, { out });
    expect((await on(driver, { ...FEW, trials: 100 }, { out })).backend.checkedTrials).toBe(16);
    expect(textOf(out, 'report.html')).toContain('The CPU repeated 16 trials, with the same bits.');
    const experiment = { ...FEW, sweep: { horizon: [50, 60] } };
    await driver.use(() => sweep(experiment, { out: grid, shard: '1/1' }));
    expect((await merge(grid)).cells.map(({ result }) => result.backend.checkedTrials)).toEqual([8, 8]);
    expect(JSON.parse(textOf(grid, 'summary.json'))).toMatchObject({ backend: { checkedTrials: 16 } });
  });
});

describeWithNvrtc('trials that 0.2.0 stored', () => {
  const withPlays = (plays: number): Experiment => ({ ...FEW, plays, horizon: 3, trials: 4 });

  /** Runs as the release would have, which is with the revisions from before the correction to cuda. */
  async function asReleased(run: () => Promise<unknown>): Promise<void> {
    const revisions = REVISIONS as Revision[];
    const later = revisions.splice(revisions.findIndex(({ backend }) => backend === 'cuda'));
    await run().finally(() => revisions.push(...later));
  }

  test.each([
    ['cuda', 17, true],
    ['cuda', 2, false],
    ['wasm', 17, false],
  ] as const)('from %s with %d plays are set aside: %s', async (backend, plays, isSetAside) => {
    const [driver, out] = [await gpu(), newFolder()];
    await asReleased(() => on(driver, withPlays(plays), { backend, out }));
    await report(out);
    expect(textOf(out, 'report.html').includes('17 or more plays')).toBe(isSetAside);
    const result = await simulate(withPlays(plays), { backend: 'wasm', out });
    expect([result.backend.name, result.notices]).toEqual([isSetAside ? 'wasm' : backend, []]);
    expect(partsIn(out)).toHaveLength(isSetAside ? 2 : 1);
  });
});

describeWithNvrtc('on a GPU with a fault that the known answer does not reach', () => {
  test('a named backend fails with the facts for a bug report, and stores nothing', async () => {
    const [driver, out] = [await gpu(ALWAYS), newFolder()];
    expect(await driver.use(() => doctor({ backend: 'cuda' }))).toMatchObject({ auto: 'cuda' });
    await expect(on(driver, MANY, { backend: 'cuda', out })).rejects.toThrow(
      /GPU 0 gave a value that differs.*bug report.*driftarm \d.*stand-in 0.*sm_99.*CUDA 13\.0; NVRTC 12\.9; the usual kernel; in trial \d+ after round \d+, ".+" is \S+ on the GPU and \S+ on the CPU/,
    );
    expect([partsIn(out), existsSync(join(out, 'result.json'))]).toEqual([[], false]);
    expect([driver.get('allocations'), driver.get('streams')]).toEqual([0, 0]);
  });

  test('the fault is caught if only the last block of threads has it', async () => {
    const driver = await gpu({ ...ALWAYS, firstWrongBlock: 9 });
    await expect(on(driver, MANY, { backend: 'cuda' })).rejects.toThrow(/in trial (29[789]|300) /);
  });

  test('auto leaves the kernel for few trials, stays on the GPU, and says so once', async () => {
    const [driver, told] = [await gpu(IN_FEW_FORM), [] as string[]];
    const result = await on(driver, FEW, { onNotice: (notice) => told.push(notice) });
    await expectRight(result, FEW);
    expect(result.backend).toMatchObject({ name: 'cuda', checkedTrials: 8 });
    expect(result.notices).toEqual([expect.stringMatching(/^Running cuda's usual kernels.*with 4 threads each/)]);
    expect(told).toEqual(result.notices);
  });

  test('auto goes on to the CPU when both forms are wrong, and stores and names only that', async () => {
    const [driver, out] = [await gpu(ALWAYS), newFolder()];
    const result = await on(driver, FEW, { out });
    await expectRight(result, FEW);
    expect(result.backend).toEqual({
      name: 'native',
      device: expect.any(String),
      gpu: false,
      threads: expect.any(Number),
    });
    expect(result.notices.at(-1)).toMatch(/^Running on native, not on the much faster cuda: GPU 0 gave a value/);
    await expectRight(await simulate(FEW, { out, backend: 'wasm' }), FEW);
    expect(readdirSync(join(out, 'work'))).toHaveLength(1);
  });

  test('later runs in the process do not try that GPU again', async () => {
    const driver = await gpu(ALWAYS);
    await on(driver, MANY);
    const launches = driver.get('launches0');
    expect((await on(driver, MANY)).notices).toEqual([expect.stringContaining('GPU 0 gave a value')]);
    expect(driver.get('launches0')).toBe(launches);
  });

  test.each([{ requireGpu: true }, { devices: [0] }])(
    'auto with %j fails rather than take the CPU',
    async (options) => {
      await expect(on(await gpu(ALWAYS), MANY, options)).rejects.toThrow(/^GPU 0 gave a value that differs/);
    },
  );

  test("doctor's comparison names the cases that differ", async () => {
    const cases = catalogueCases({ horizon: 20, trials: 300 }).filter(({ name }) => name === 'policy ucb');
    const compare = async (settings = {}) => (await gpu(settings)).use(() => compareWithWasm('cuda', cases));
    expect(await compare()).toEqual({ backend: 'cuda', cases: 1, different: [] });
    expect((await compare(ALWAYS)).different).toEqual([
      { name: 'policy ucb', reason: expect.stringContaining('differs') },
    ]);
  });
});
