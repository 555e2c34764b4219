import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from '@jest/globals';
import { InputError } from '../../src/common/errors.ts';
import { type Experiment, type Result, simulate } from '../../src/index.ts';
import { chooseBackend } from '../../src/runtime/choose.ts';
import { axis, table, zeros } from '../../src/tensor/index.ts';
import { ProgramBuilder } from '../../src/tensor/program.ts';
import { cli, cliJson, start } from '../support/cli.ts';
import { final } from '../support/experiments.ts';
import { expressions, KEY, runProgram } from '../support/programs.ts';

const WASM = { backend: 'wasm' } as const;

/** Arm 1 loses a half in each round. */
const fixed = (horizon: number, trials: number): Experiment => ({
  environment: { type: 'bernoulli', means: [0.25, 0.75] },
  policies: ['fixed'],
  horizon,
  trials,
});
const ENDLESS = fixed(2 ** 24, 1e9);

/** Runs a script that has `simulate`, in a process of its own. */
function withLibrary(script: string, ...nodeOptions: string[]) {
  const source = `import { simulate } from '${pathToFileURL(resolve('dist/index.js')).href}'; ${script}`;
  return start(process.execPath, [...nodeOptions, '--input-type=module', '-e', source]).done;
}

describe('on wasm', () => {
  test('any number of threads gives the same bits, over many tasks', async () => {
    const experiment = {
      environment: { type: 'ar1', arms: 21, gamma: 0.9 },
      policies: ['posterior-sampling', { type: 'sliding-window-ucb', window: 50 }],
      horizon: 1001,
      trials: 1003,
      checkpoints: 5,
    };
    const [one, ...others] = await Promise.all([1, 2, 7].map((threads) => simulate(experiment, { ...WASM, threads })));
    for (const { policies } of others) expect(policies).toEqual(one.policies);
  });

  test("a trial's values do not depend on the task that runs it, even past trial 2^31", async () => {
    const program = expressions((random) => [random.uniform('u'), random.normal('z')]);
    const [firstTrial, trials] = [2 ** 31 - 100_001, 400_002];
    const whole = await runProgram('wasm', program, trials, { firstTrial });
    const [last] = await runProgram('tfjs', program, 5, { firstTrial: firstTrial + trials - 5 });
    expect([...whole[0].subarray(-5)]).toEqual([...last]);
  });

  test('sums and sums of squares are exact, from subnormals up', async () => {
    const values = [2 ** -149, -(2 ** -127), 1 + 2 ** -23, -(2 ** 24 - 1) * 2 ** 7, 2 ** 100, 0];
    const program = expressions(() => [table([axis('values', values.length)], values)]);
    const trials = 3 * 2 ** 20 + 1;
    const job = { program, key: KEY, firstTrial: 0, trials, keep: { fromSlot: 0, slots: 0, trials: 0 } };
    const [{ sums }] = await (await chooseBackend(WASM)).run([job]);
    const units = values.map((value) => BigInt(value * 2 ** 150));
    expect(values.map((_, slot) => [sums.totalOf(slot), sums.squaresOf(slot)])).toEqual(
      units.map((unit) => [BigInt(trials) * unit, BigInt(trials) * unit * unit]),
    );
  });

  test('a run reports progress within one long trial, stops on its signal, and spoils no later run', async () => {
    const controller = new AbortController();
    const seen: number[] = [];
    const onProgress = ({ steps }: { steps: number }): void => {
      if (seen.push(steps) === 2) controller.abort(new Error('enough'));
    };
    const slow = { ...ENDLESS, environment: { type: 'bernoulli', arms: 500, means: 'ramp' }, policies: ['thompson'] };
    await expect(simulate(slow, { ...WASM, signal: controller.signal, onProgress })).rejects.toThrow('enough');
    expect(0 < seen[0] && seen[0] < seen[1] && seen[1] < 2 ** 24).toBe(true);
    expect(final(await simulate(fixed(10, 5), WASM), 'dynamic-regret').mean).toBe(5);
  });

  test('an error in a progress callback ends the run', async () => {
    const onProgress = (): void => {
      throw new Error('no more');
    };
    await expect(simulate(ENDLESS, { ...WASM, onProgress })).rejects.toThrow('no more');
  });

  test('runs that wait for a thread can be aborted, and the others finish', async () => {
    const controller = new AbortController();
    const options = { ...WASM, signal: controller.signal, onProgress: () => controller.abort(new Error('enough')) };
    const aborted = Promise.allSettled(Array.from({ length: 9 }, () => simulate(ENDLESS, options)));
    const finished = await Promise.all([2, 4, 6].map((horizon) => simulate(fixed(horizon, 9), WASM)));
    expect(finished.map((result) => final(result, 'dynamic-regret').mean)).toEqual([1, 2, 3]);
    expect(await aborted).toEqual(Array(9).fill({ status: 'rejected', reason: controller.signal.reason as Error }));
  });

  test('a state beyond 32-bit addresses is refused before it runs', async () => {
    const builder = new ProgramBuilder();
    const { state } = builder.scan(1, zeros(axis('rows', 2 ** 15), axis('columns', 2 ** 14)), (all) => all.add(1));
    const program = builder.finish({ corner: state.at({ rows: 0, columns: 0 }) }, [1]);
    const preparing = (await chooseBackend(WASM)).prepare([program]);
    await expect(preparing).rejects.toThrow(InputError);
    await expect(preparing).rejects.toThrow(/needs 8\.0 GiB .* wasm has at most 4\.0 GiB\. Lower the number of arms/);
  });

  test('a run loads no native code, and leaves nothing that keeps its process alive', async () => {
    const { stdout, stderr } = await withLibrary(`
      await simulate(${JSON.stringify(fixed(10, 5))}, { backend: 'wasm' });
      const addons = process.report.getReport().sharedObjects.filter((path) => path.endsWith('.node'));
      console.log(JSON.stringify([addons, process.getActiveResourcesInfo().filter((kind) => /Port|Timeout/.test(kind))]));`);
    expect({ stdout: stdout.trim(), stderr }).toEqual({ stdout: '[[],[]]', stderr: '' });
  });

  test("npm start's experiment runs with an empty PATH, and doctor checks the known answer", async () => {
    const env = { PATH: '' };
    const args = ['run', 'examples/changing-arms.yaml', '--trials', '16'];
    expect((await cliJson<Result>(args, { env })).backend).toMatchObject({ name: 'wasm', gpu: false });
    expect((await cli(['doctor'], { env })).stdout).toMatch(
      /wasm: ok\n.*SIMD.*\n +known answer: right[^]*auto takes wasm/,
    );
  });
});

test('without WebAssembly, wasm says so', async () => {
  const { stdout } = await withLibrary(
    `await simulate(${JSON.stringify(fixed(1, 1))}, { backend: 'wasm' }).catch(({ message }) => console.log(message));`,
    '--no-expose-wasm',
  );
  expect(stdout).toContain('The wasm backend is not available: WebAssembly with SIMD did not run');
});

test.each(['native', 'wasm', 'tfjs'])('thirty %s runs that share a signal give no warning', async (backend) => {
  const { status, stderr } = await withLibrary(`
    const options = { backend: '${backend}', signal: new AbortController().signal };
    await Promise.all(Array.from({ length: 30 }, () => simulate(${JSON.stringify(fixed(10, 5))}, options)));`);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});
