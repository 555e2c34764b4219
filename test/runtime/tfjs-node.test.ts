import { expect, test } from '@jest/globals';
import { existsSync } from 'node:fs';
import { scriptFile, WORKLOADS } from '../../scripts/workloads.ts';
import type { Result } from '../../src/index.ts';
import { axis } from '../../src/tensor/index.ts';
import { cli, cliJson, start } from '../support/cli.ts';
import { final } from '../support/experiments.ts';
import { expressions, runProgram } from '../support/programs.ts';
import { expectAgreement } from '../support/statistics.ts';
import { testFirst } from '../support/tiers.ts';
import { describeIf, toolchain } from '../support/toolchains.ts';

const env = { DRIFTARM_TFJS_PROJECT: toolchain('tfjs-node-gpu') };
const built = existsSync(
  toolchain('tfjs-node-gpu/node_modules/@tensorflow/tfjs-node-gpu/lib/napi-v8/tfjs_binding.node'),
);

test('a package that does not load leaves tfjs on WebAssembly, with a notice', async () => {
  const args = ['run', 'garivier-moulines', '--horizon', '2', '--trials', '2', '--backend', 'tfjs'];
  const result = await cliJson<Result>(args, { env: { DRIFTARM_TFJS_PROJECT: 'examples' } });
  expect(result.backend).toMatchObject({ device: 'CPU (WebAssembly)', gpu: false });
  expect(result.notices.join()).toMatch(/tfjs-node-gpu did not load/);
});

describeIf(built, 'scripts/toolchains.sh tensorflow', 'tfjs on the real tfjs-node-gpu package', () => {
  testFirst(1).each(WORKLOADS)('$name agrees with native', async ({ name }) => {
    const run = (...flags: string[]) =>
      cliJson<Result>(['run', scriptFile(`workloads/${name}.yaml`), ...flags], { env });
    const [tfjs, native] = [
      await run('--backend', 'tfjs', '--trials', '48', '--seed', '1'),
      await run('--backend', 'native', '--trials', '8192'),
    ];
    expect(tfjs.backend).toMatchObject({ device: expect.stringMatching(/^CPU \(tfjs-node-gpu/), gpu: false });
    expectAgreement(
      final(tfjs, 'dynamic-regret'),
      final(native, 'dynamic-regret').mean,
      final(native, 'dynamic-regret').se,
    );
  });

  test("draws are native's and are made on the device, only checkpoints are read back, and no tensor leaks", async () => {
    const { stdout, stderr } = await start(process.execPath, ['--import', 'tsx', 'test/support/tfjs-node-probe.ts'], {
      env,
    }).done;
    if (stdout === '') throw new Error(stderr);
    const { draws, runs } = JSON.parse(stdout) as { draws: number[][]; runs: Record<string, number>[] };
    const native = await runProgram(
      'native',
      expressions((random) => [random.uniform('u', axis('arms', 6))]),
      3,
      { firstTrial: 3_999_999_990 },
    );
    expect(draws).toEqual(native.map((values) => [...values]));
    // Five curves and the expected reward's remainder at two checkpoints, however many rounds there are.
    expect(runs).toMatchObject([1, 2, 3, 4].map(() => ({ reads: 12, tensors: 0, nativeTensors: 0 })));
    // A round uploads a few scalars, and nothing for each trial.
    expect(runs[1].uploadedFloats - runs[0].uploadedFloats).toBe(runs[3].uploadedFloats - runs[2].uploadedFloats);
  });

  test('--require-gpu fails when TensorFlow has only the CPU', async () => {
    const outcome = await cli(['run', 'garivier-moulines', '--backend', 'tfjs', '--require-gpu'], { env });
    expect(outcome).toMatchObject({ status: 1, stderr: expect.stringContaining('a GPU is required') });
  });
});
