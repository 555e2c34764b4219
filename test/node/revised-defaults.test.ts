// A store tells a default that is left out from its former value exactly where the two differ.
import { expect, test } from '@jest/globals';
import { asPolicy, definePolicy, simulate, type Spec, specField, z } from '../../src/index.ts';
import { temporaryFolders } from '../support/cli.ts';
import { curvesOf } from '../support/experiments.ts';

const newFolder = temporaryFolders();
const SIZE = { horizon: 100, trials: 8, checkpoints: 1 };
const SPELLED = { type: 'ucb', alpha: 2 };

/** It passes on nothing of what its base's parameters came to. */
const opaque = definePolicy({
  type: 'opaque',
  summary: '',
  params: z.object({ base: specField }),
  create(params, setting) {
    const { init, act, learn } = setting.policy(params.base);
    return asPolicy({ init, act, learn });
  },
});

test.each<[string, (base: Spec) => Spec]>([
  ['alone', (base) => base],
  ['as a base', (base) => ({ type: 'periodic-restart', period: 50, base })],
  ["as a plugin's base", (base) => ({ type: 'opaque', base })],
])('on real rewards the two never share trials, %s', async (_, around) => {
  const environment = { type: 'gaussian', means: [0.3, 0.5], noiseSd: 0.1 };
  const experiment = { environment, policies: [around('ucb'), around(SPELLED)], ...SIZE };
  const stored = curvesOf(await simulate(experiment, { plugins: [opaque], out: newFolder() }));
  expect(stored).toEqual(curvesOf(await simulate(experiment, { plugins: [opaque] })));
  expect(stored[0]).not.toEqual(stored[1]);
});

test('on coins the two are the same experiment', async () => {
  const [experiment, out] = [{ environment: { type: 'bernoulli', means: [0.3, 0.5] }, ...SIZE }, newFolder()];
  await simulate({ ...experiment, policies: ['ucb'] }, { out });
  let steps = 0;
  await simulate({ ...experiment, policies: [SPELLED] }, { out, onProgress: (progress) => (steps = progress.steps) });
  expect(steps).toBe(0);
});
