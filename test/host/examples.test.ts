import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { greedy } from '../../examples/host/greedy.ts';
import { type Result, simulate } from '../../src/index.ts';
import { cliJson, temporaryFolders } from '../support/cli.ts';
import { final } from '../support/experiments.ts';
import { expectAgreement } from '../support/statistics.ts';
import { describeFull } from '../support/tiers.ts';
import { toolchain } from '../support/toolchains.ts';

const newFolder = temporaryFolders();

test('the manual shows the greedy example as it is', () => {
  expect(readFileSync('docs/host-policies.md', 'utf8')).toContain(readFileSync('examples/host/greedy.ts', 'utf8'));
});

test('greedy loses only what it explores, once it knows the arms', async () => {
  const environment = { type: 'gaussian', means: [0, 1], noiseSd: 0.01 };
  const result = await simulate({ environment, policies: ['greedy'], horizon: 200 }, { plugins: [greedy] });
  // Half of its explorations take the worse arm. So does one greedy pull, unless an exploration has already.
  expectAgreement(final(result, 'dynamic-regret'), 200 * 0.05 + 0.9 / 0.95);
});

const CONTEXTUAL = [
  ...['run', '--env', 'contextual:theta=[[1,0],[0,1],[-1,0]],noiseSd=0.1', '--set', 'delay={uniform: [0, 3]}'],
  ...['--policy', 'neural', '--policy', 'uniform', '--horizon', '300', '--trials', '40'],
];

/** A policy that ignores the context gets about uniform play's regret here, since every arm's mean is 0 on average. */
function expectToLearn(result: Result): void {
  const [neural, uniform] = [0, 1].map((policy) => final(result, 'dynamic-regret', policy));
  expect(neural.mean + 4 * neural.se).toBeLessThan(uniform.mean / 2);
}

describeFull('the neural example', () => {
  test('learns from the context, on WebAssembly', async () => {
    expectToLearn(await cliJson<Result>([...CONTEXTUAL, '--plugin', 'examples/host/neural.ts']));
  });
});

const installed = toolchain('tfjs-node-gpu/node_modules');
describeFull(
  'the neural example, beside tfjs-node-gpu',
  () => {
    test('learns with it, as there is no WebAssembly backend to fall back on', async () => {
      const project = newFolder();
      symlinkSync(installed, join(project, 'node_modules'));
      cpSync('examples/host/neural.ts', join(project, 'neural.ts'));
      expect(existsSync(join(installed, '@tensorflow/tfjs-backend-wasm'))).toBe(false);
      expectToLearn(await cliJson<Result>([...CONTEXTUAL, '--plugin', resolve(project, 'neural.ts')]));
    });
  },
  { present: existsSync(installed), remedy: 'scripts/toolchains.sh tensorflow' },
);
