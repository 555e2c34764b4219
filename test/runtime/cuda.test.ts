import { expect, test } from '@jest/globals';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ARCHITECTURES, compileWorkload } from '../../scripts/kernel-facts.ts';
import { MANY_ARM_WORKLOADS, WORKLOADS } from '../../scripts/workloads.ts';
import { type Experiment, simulate, type SimulateOptions } from '../../src/index.ts';
import { Device } from '../../src/runtime/cuda/device.ts';
import { openDriver } from '../../src/runtime/cuda/driver.ts';
import { nvrtcCandidates } from '../../src/runtime/cuda/find-nvrtc.ts';
import { EXACT_OPTIONS, loadNvrtc } from '../../src/runtime/cuda/nvrtc.ts';
import { cli, temporaryFolders } from '../support/cli.ts';
import { withEnvironment } from '../support/experiments.ts';
import { type StandIn, standIn } from '../support/stand-in.ts';
import { isSampled, SAMPLE_SEED, testFirst, testWhere } from '../support/tiers.ts';
import { describeWithNvrtc, toolchain } from '../support/toolchains.ts';

const newFolder = temporaryFolders();
const nvrtcPath = (major: number): string => toolchain(`nvrtc-${major}/lib/libnvrtc.so.${major}`);

const EXPERIMENT: Experiment = {
  environment: { type: 'ar1', arms: 3, gamma: 0.9 },
  policies: [
    { type: 'sliding-window-ucb', window: 30 },
    { type: 'sliding-window-ucb', window: 30, alpha: 1 },
    'uniform',
  ],
  horizon: 60,
  trials: 333,
  regret: ['dynamic', 'static'],
};

const onCuda = (driver: StandIn, options: SimulateOptions = {}, env?: Record<string, string>) =>
  driver.use(() => simulate(EXPERIMENT, { backend: 'cuda', ...options }), env);

async function expectBitsOfNative(
  driver: StandIn,
  experiment = EXPERIMENT,
  env?: Record<string, string>,
): Promise<void> {
  const cuda = await driver.use(() => simulate(experiment), env);
  expect(cuda.backend).toMatchObject({ name: 'cuda', gpu: true });
  expect(cuda.policies).toEqual((await simulate(experiment, { backend: 'native' })).policies);
  expect([driver.get('allocations'), driver.get('streams')]).toEqual([0, 0]);
}

test('without a driver, cuda says so, auto keeps quiet, and --require-gpu fails', async () => {
  const small = { ...EXPERIMENT, policies: ['uniform'] };
  await expect(simulate(small, { backend: 'cuda' })).rejects.toThrow(/no NVIDIA driver is installed|no GPU is visible/);
  expect(await simulate(small)).toMatchObject({ backend: { name: 'native' }, notices: [] });
  const { status, stderr } = await cli(['run', 'garivier-moulines', '--require-gpu']);
  expect(status).toBe(1);
  expect(stderr).toMatch(/cuda backend is not available[^]*tfjs backend is not available: it would run on the CPU/);
});

describeWithNvrtc('the cuda backend', () => {
  test('a long run is split over launches, and resumes in the middle of a Philox block', async () => {
    const driver = await standIn(newFolder());
    await expectBitsOfNative(driver, {
      ...EXPERIMENT,
      policies: [EXPERIMENT.policies[0]],
      horizon: 30_001,
      trials: 3,
      checkpoints: 7,
    });
    expect(driver.get('resumedLaunches')).toBeGreaterThan(1);
  });

  test('many trials are split into batches and segments, shared among the chosen devices', async () => {
    const driver = await standIn(newFolder(), { devices: 2 });
    await expectBitsOfNative(driver, { ...EXPERIMENT, horizon: 3, trials: 70_001 });
    const before = driver.get('launches0');
    expect((await onCuda(driver, { devices: [1] })).backend.device).toBe('stand-in 1 (a CPU)');
    expect(driver.get('launches0')).toBe(before);
    await expect(onCuda(driver, { devices: [2] })).rejects.toThrow(
      'there is no GPU 2. The visible GPUs are numbered 0, 1.',
    );
  });

  test('many arms give the same bits in shared memory, across launches, and where they do not fit it', async () => {
    const manyArms = { environment: { type: 'bernoulli', arms: 40, means: 'ramp' }, policies: ['ucb'], trials: 3 };
    const roomy = await standIn(newFolder());
    await expectBitsOfNative(roomy, { ...manyArms, horizon: 12_000 });
    expect(Math.min(roomy.get('onChipLaunches'), roomy.get('resumedLaunches'))).toBeGreaterThan(0);
    const cramped = await standIn(newFolder(), { sharedBytes: 128 });
    await expectBitsOfNative(cramped, { ...manyArms, horizon: 100 });
    expect(cramped.get('onChipLaunches')).toBe(0);
  });

  testFirst(1).each([
    ['ucb', 'first', 150, 33],
    ['kl-ucb', 'random', 70, 40],
    ['thompson', 'random', 35, 100],
  ] as const)(
    'few trials of %s with %s ties spread over several threads, with the same bits',
    async (policy, ties, arms, trials) => {
      const driver = await standIn(newFolder(), { multiprocessors: 8 });
      const environment = { type: 'bernoulli', arms, means: { uniform: [0, 1] } };
      const check = (horizon: number, count: number) =>
        expectBitsOfNative(driver, { environment, policies: [policy], ties, horizon, trials: count });
      await check(2, 1100);
      const before = driver.get('spreadLaunches');
      await check(2, 1100);
      expect(driver.get('spreadLaunches')).toBe(before);
      await check(2 * arms, trials);
      expect(driver.get('spreadLaunches')).toBeGreaterThan(before);
    },
  );

  test('NVRTC 13 gives the same bits, and so does PTX for a device newer than NVRTC', async () => {
    await expectBitsOfNative(await standIn(newFolder()), EXPERIMENT, { DRIFTARM_NVRTC: nvrtcPath(13) });
    await expectBitsOfNative(await standIn(newFolder(), { architecture: 99 }));
  });

  test('batches fit the free memory, shrink when an allocation fails, and otherwise say what to do', async () => {
    const driver = await standIn(newFolder(), { freeBytes: 700_000 });
    const one = { ...EXPERIMENT, policies: ['uniform'] };
    await expectBitsOfNative(driver, one);
    expect(driver.get('failedAllocations')).toBe(0);
    driver.set({ freeBytes: 2 ** 28, largestAllocation: 1_000_000 });
    await expectBitsOfNative(driver, { ...one, trials: 2000 });
    expect(driver.get('failedAllocations')).toBeGreaterThan(0);
    driver.set({ largestAllocation: 1000 });
    await expect(onCuda(driver)).rejects.toThrow(/out of memory.*nvidia-smi.*lower the arms/);
    expect([driver.get('allocations'), driver.get('streams')]).toEqual([0, 0]);
  });

  test('aborting stops between launches and frees the device', async () => {
    const driver = await standIn(newFolder());
    const controller = new AbortController();
    const options = { signal: controller.signal, onProgress: () => controller.abort(new Error('enough')) };
    await expect(driver.use(() => simulate({ ...EXPERIMENT, horizon: 1e7, trials: 1 }, options))).rejects.toThrow(
      'enough',
    );
    expect([driver.get('allocations'), driver.get('streams')]).toEqual([0, 0]);
  });

  test.each<[string, Record<string, number>, Record<string, string>, RegExp]>([
    [
      'no device',
      { devices: 0 },
      {},
      /no GPU is visible: cuInit failed with CUDA_ERROR_NO_DEVICE.*CUDA_VISIBLE_DEVICES/,
    ],
    ['an old driver', { version: 11_080 }, {}, /supports CUDA 11\.8, and 12\.0 is needed; update the NVIDIA driver/],
    [
      'missing NVRTC',
      {},
      { DRIFTARM_NVRTC: 'examples' },
      /NVRTC.* was not found; install NVRTC 13.*"cuda-nvrtc>=13,<13\.1".*DRIFTARM_NVRTC/,
    ],
    [
      'NVRTC newer than the driver',
      { version: 12_040 },
      { DRIFTARM_NVRTC: nvrtcPath(13) },
      /too new for the driver.*install NVRTC 12 below 12\.5 .*"cuda-nvrtc>=12,<12\.5"/,
    ],
    [
      'NVRTC of a later minor version, for a GPU that needs PTX',
      { version: 12_040, architecture: 99 },
      {},
      /NVRTC 12\.9 is too new for the driver.*"cuda-nvrtc>=12,<12\.5"/,
    ],
    [
      'a GPU older than NVRTC',
      { architecture: 70 },
      { DRIFTARM_NVRTC: nvrtcPath(13) },
      /no longer supports sm_70; install NVRTC 12 .*"cuda-nvrtc>=12,<13"/,
    ],
    ['a device that computes wrongly', { wrongRoots: 1 }, {}, /failed the known-answer check.*cannot be trusted/],
  ])('%s is refused with a remedy', async (_, settings, env, message) => {
    await expect(onCuda(await standIn(newFolder(), settings), {}, env)).rejects.toThrow(message);
  });

  test('auto says why a GPU that is there is not used', async () => {
    const result = await onCuda(await standIn(newFolder()), { backend: 'auto' }, { DRIFTARM_NVRTC: 'examples' });
    expect(result.notices).toEqual([expect.stringMatching(/Running on native, not on the much faster cuda: NVRTC/)]);
  });

  test('auto passes over a GPU that computes wrongly', async () => {
    const driver = await standIn(newFolder(), { wrongRoots: 1 });
    const { backend, notices } = await onCuda(driver, { backend: 'auto' });
    expect([backend.name, notices]).toEqual(['native', [expect.stringContaining('failed the known-answer check')]]);
  });

  test("NVRTC is found in conda's and pip's layouts", async () => {
    const venv = newFolder();
    const folder = join(venv, 'lib/python3.12/site-packages/nvidia/cu13/lib');
    mkdirSync(folder, { recursive: true });
    symlinkSync(nvrtcPath(13), join(folder, 'libnvrtc.so.13'));
    const env = { DRIFTARM_NVRTC: undefined, CONDA_PREFIX: toolchain('nvrtc-12'), VIRTUAL_ENV: venv };
    const found = await withEnvironment(env, () => Promise.resolve(nvrtcCandidates()));
    expect(found).toEqual(expect.arrayContaining([nvrtcPath(12), join(folder, 'libnvrtc.so.13')]));
  });

  test.each(['SIGINT', 'SIGTERM'])('%s still ends a program after NVRTC has compiled', async (signal) => {
    const program = `
      const { loadNvrtc } = await import('./dist/runtime/cuda/nvrtc.js');
      await loadNvrtc(process.argv[1]).compile('__global__ void nothing() {}', 'compute_80');
      process.kill(process.pid, '${signal}');
      setInterval(() => undefined, 1000);`;
    const child = spawn(process.execPath, ['--input-type=module', '-e', program, nvrtcPath(12)], {
      timeout: 60_000,
      killSignal: 'SIGKILL',
    });
    expect(await once(child, 'exit')).toEqual([null, signal]);
  });

  test('doctor shows the devices, the versions and the check', async () => {
    const { stdout } = await cli(['doctor', '--backend', 'cuda'], { env: (await standIn(newFolder())).env });
    expect(stdout).toMatch(
      /cuda: ok[^]*driver for CUDA 13\.0; NVRTC 12\.9[^]*GPU 0: stand-in 0.*sm_80[^]*known answer: right/,
    );
  });
});

describeWithNvrtc('the stand-in driver', () => {
  /** Runs 64 threads over a buffer of 64 floats. */
  async function launch(body: string, options = EXACT_OPTIONS): Promise<string> {
    const driver = await standIn(newFolder());
    const source = `extern "C" __global__ void planted(float *x) { int i = threadIdx.x; ${body}; }`;
    const { image } = await loadNvrtc(nvrtcPath(12)).compile(source, 'sm_80', options);
    return driver
      .use(async () => {
        const device = new Device(openDriver(), 0);
        const stream = device.createStream();
        device.launch(stream, device.load(image, 'planted'), { blocks: 1, threads: 64 }, [device.allocate(256)]);
        await device.finished(stream);
        return 'ran';
      })
      .catch((error: Error) => `${error.message} ${driver.lastFault()}`);
  }

  test('catches a write one word out of bounds', async () => {
    expect(await launch('x[i] = 1')).toBe('ran');
    expect(await launch('x[i + 1] = 1')).toMatch(/CUDA_ERROR_ILLEGAL_ADDRESS.*access out of bounds: st\.global/);
  });

  test.each(['--fmad=true', '--prec-div=false', '--ftz=true'])('refuses %s', async (option) => {
    const body = 'x[i] = x[i] * x[0] + x[1] / x[2]';
    const [name] = option.split('=');
    expect(await launch(body)).toBe('ran');
    expect(await launch(body, [...EXACT_OPTIONS.filter((exact) => !exact.startsWith(name)), option])).toMatch(
      /inexact instruction/,
    );
  });
});

describeWithNvrtc(`the workloads (DRIFTARM_SAMPLE_SEED=${SAMPLE_SEED})`, () => {
  const cases = [...WORKLOADS, ...MANY_ARM_WORKLOADS].flatMap(({ name }) =>
    [13, 12].flatMap((major) => ARCHITECTURES.map((target) => ({ name, major, target }))),
  );
  const isAlwaysIn = (i: number): boolean => cases[i].major === 13 && cases[i].target === 'sm_90';

  testWhere((i) => isAlwaysIn(i) || isSampled(i, 1 / 12)).each(cases)(
    '$name compiles with NVRTC $major for $target, with nothing in local memory',
    async ({ name, major, target }) =>
      expect(await compileWorkload(loadNvrtc(nvrtcPath(major)), name, target)).toMatchObject({
        spillBytes: 0,
        stackBytes: 0,
      }),
  );
});
