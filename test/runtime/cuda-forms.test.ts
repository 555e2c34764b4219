import { expect, test } from '@jest/globals';
import { type Experiment, simulate } from '../../src/index.ts';
import { loadExperiment } from '../../src/node/load.ts';
import { chooseBackend } from '../../src/runtime/choose.ts';
import { axis, loop, zeros } from '../../src/tensor/index.ts';
import { ProgramBuilder } from '../../src/tensor/program.ts';
import { temporaryFolders } from '../support/cli.ts';
import { expressions, KEY, runProgram } from '../support/programs.ts';
import { cudaInForm, EVERY_FORM, PTX_ONLY, standIn } from '../support/stand-in.ts';
import { describeWithNvrtc } from '../support/toolchains.ts';

const newFolder = temporaryFolders();
const gpu = (settings: Record<string, number> = {}) => standIn(newFolder(), { ...PTX_ONLY, ...settings });

describeWithNvrtc("cuda has native's bits", () => {
  const EXPERIMENTS = {
    "npm start's experiment": { ...loadExperiment('examples/changing-arms.yaml'), horizon: 450 },
    '20 plays': {
      environment: { type: 'bernoulli', arms: 32, means: 'ramp' },
      policies: ['ucb', 'thompson', 'uniform'],
      plays: 20,
      horizon: 6,
    },
  };

  test.each(Object.entries(EXPERIMENTS))('on %s, at few trials and at many', async (_, given) => {
    const driver = await gpu({ multiprocessors: 4 });
    for (const trials of [32, 530]) {
      const experiment = { ...given, trials } as Experiment;
      const cuda = await driver.use(() => simulate(experiment, { backend: 'cuda' }));
      expect(cuda.policies).toEqual((await simulate(experiment, { backend: 'native' })).policies);
    }
  });
});

describeWithNvrtc('in every form of kernel', () => {
  const [outer, inner] = [axis('outer', 32), axis('inner', 32)];

  test.each(EVERY_FORM)('a reduction inside a reduction is the maximum of the minima: %s', async (form) => {
    const cuda = await (await gpu()).use(() => cudaInForm(form));
    const drawn = (random: Parameters<Parameters<typeof expressions>[0]>[0]) => random.uniform('u', outer, inner);
    const [[answers], cells] = await Promise.all([
      runProgram(
        cuda,
        expressions((random) => [drawn(random).min(inner).max(outer)]),
        3,
      ),
      runProgram(
        'wasm',
        expressions((random) => [drawn(random)]),
        3,
      ),
    ]);
    const rowsOf = (trial: number): number[][] =>
      Array.from({ length: 32 }, (_, row) => cells.slice(32 * row, 32 * row + 32).map((cell) => cell[trial]));
    expect([...answers]).toEqual([0, 1, 2].map((trial) => Math.max(...rowsOf(trial).map((row) => Math.min(...row)))));
  });

  test.each(EVERY_FORM)('trials may leave a loop over logarithms one by one: %s', async (form) => {
    const cuda = await (await gpu()).use(() => cudaInForm(form));
    const program = expressions((random) => {
      const passes = random.uniform('passes').mul(40).floor();
      const { total } = loop({
        times: 40,
        init: { total: zeros(), count: zeros() },
        while: ({ count }) => count.less(passes),
        step: ({ total, count }, pass) => ({ total: total.add(pass.add(1).toFloat().log()), count: count.add(1) }),
      });
      return [passes, total];
    });
    const [passes, totals] = await runProgram(cuda, program, 33);
    const logFactorial = (n: number): number => (n < 2 ? 0 : Math.log(n) + logFactorial(n - 1));
    passes.forEach((count, trial) => expect(totals[trial]).toBeCloseTo(logFactorial(count), 3));
  });
});

describeWithNvrtc('launches', () => {
  const sweeping = () => {
    const builder = new ProgramBuilder();
    const cells = axis('cells', 64);
    const { state } = builder.scan(300, zeros(), (total, round) =>
      total.add(builder.random('test', round).uniform('u', cells).max()),
    );
    return builder.finish({ state }, [300]);
  };

  test('start with one round, whatever the kernel', async () => {
    const driver = await gpu();
    await driver.use(() => runProgram('cuda', sweeping(), 3));
    expect(driver.get('longestFirstLaunch')).toBe(1);
  });

  test('keep their form when another run loads the other one', async () => {
    // One block at a time, so that the run has several batches.
    const driver = await gpu({ multiprocessors: 8 });
    const cuda = await driver.use(() => chooseBackend({ backend: 'cuda' }));
    const [program, trials] = [sweeping(), 96];
    await cuda.prepare([program]);
    driver.set({ freeBytes: 1 + (await bytesOfOneBlock()) });
    let other: Promise<void> | undefined;
    const job = { program, key: KEY, firstTrial: 0, trials, keep: { fromSlot: 0, slots: 1, trials } };
    const [{ kept, checked }] = await cuda.run([job], {
      onSteps: () => void (other ??= cuda.prepare([program], undefined, 1)),
    });
    await other;
    expect(checked).toHaveLength(3 * 8);
    expect([kept]).toEqual(await runProgram('wasm', program, trials));

    async function bytesOfOneBlock(): Promise<number> {
      await runProgram(cuda, program, 32);
      return driver.get('lastAllocation');
    }
  });

  test('hold no more trials at once than the limit on blocks allows', async () => {
    const driver = await gpu({ multiprocessors: 3, blocksPerMultiprocessor: 5 });
    expect((await driver.use(() => chooseBackend({ backend: 'cuda' }))).info.threads).toBe(3 * 5 * 32);
  });
});

describeWithNvrtc('with memory for just one block of threads', () => {
  // Its table is most of what a batch needs.
  const means = Array.from({ length: 3000 }, (_, round) => [0.5, (round % 97) / 100]);
  const experiment = {
    environment: { type: 'piecewise', segments: means.map((own) => ({ rounds: 1, means: own })) },
    policies: ['uniform'],
    horizon: 3000,
    checkpoints: 1,
  };

  test.each(['freeBytes', 'largestAllocation'])(
    'a run goes on when %s says so, and fails with a byte less',
    async (limit) => {
      const driver = await gpu();
      const run = (trials: number) => driver.use(() => simulate({ ...experiment, trials }, { backend: 'cuda' }));
      await run(32);
      const needed = driver.get('lastAllocation');
      driver.set({ [limit]: needed });
      expect((await run(70)).policies).toEqual(
        (await simulate({ ...experiment, trials: 70 }, { backend: 'wasm' })).policies,
      );
      driver.set({ [limit]: needed - 1 });
      await expect(run(70)).rejects.toThrow('out of memory');
    },
  );

  test('streams that find none leave their work to the one that has it', async () => {
    const driver = await gpu();
    const several = { environment: { type: 'bernoulli', means: [0.3, 0.6] }, horizon: 50, trials: 32 };
    const run = (policies: string[]) => driver.use(() => simulate({ ...several, policies }, { backend: 'cuda' }));
    await run(['ucb']);
    driver.set({ freeBytes: Math.floor(1.5 * driver.get('lastAllocation')) });
    const policies = ['ucb', 'uniform', 'fixed'];
    expect((await run(policies)).policies).toEqual(
      (await simulate({ ...several, policies }, { backend: 'wasm' })).policies,
    );
    expect(driver.get('failedAllocations')).toBeGreaterThan(0);
  });
});
