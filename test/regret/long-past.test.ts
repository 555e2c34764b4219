// The infinite past of chains that are too slow to mix within a stored burn-in.
import { expect, test } from '@jest/globals';
import { simulate, type Spec } from '../../src/index.ts';
import { final } from '../support/experiments.ts';
import { expectAgreement } from '../support/statistics.ts';

const twoValued = (choice: number[], q: number): Spec => ({
  type: 'modulated-bernoulli',
  arms: 2,
  prior: { choice },
  q,
});

test('the oracle tells close means apart, where they hardly ever change', async () => {
  const experiment = { environment: twoValued([0.495, 0.505], 1e-7), policies: ['uniform'], trials: 600 };
  const result = await simulate({ ...experiment, regret: ['infinite-past', 'dynamic'] }, { backend: 'auto' });
  // The arms differ half of the time, and uniform play then loses 0.005 a round. The oracle is wrong under 1% of the time.
  expectAgreement(final(result, 'infinite-past-regret'), 2.5, 0, 0.025);
  expectAgreement(final(result, 'dynamic-regret'), 2.5);
  expect(result.notices.filter((notice) => notice.includes('past'))).toEqual([]);
});

const SLOW = 4e-4;

test.each<[string, Spec]>([
  ['redrawn means', twoValued([0.45, 0.55], 2 * SLOW)],
  [
    'a hidden chain',
    {
      type: 'hidden-markov',
      chains: Array(2).fill({
        initial: [0.5, 0.5],
        transition: [
          [1 - SLOW, SLOW],
          [SLOW, 1 - SLOW],
        ],
        means: [0.45, 0.55],
      }),
    },
  ],
])('with %s, it starts as an oracle that has watched for long is', async (_, environment) => {
  const size = { environment, policies: ['uniform'], trials: 4000 };
  const options = { backend: 'auto' } as const;
  const start = await simulate({ ...size, horizon: 1, regret: ['infinite-past'] }, options);
  const later = await simulate({ ...size, horizon: 6000, checkpoints: [3000, 6000], regret: ['past'] }, options);
  const { mean, se } = later.policies[0].curves['past-benchmark'];
  // The error of a difference of totals is at most the sum of theirs.
  expectAgreement(final(start, 'infinite-past-benchmark'), (mean[1] - mean[0]) / 3000, (se[0] + se[1]) / 3000);
});

test('a past that would never settle is refused', () =>
  expect(
    simulate({ environment: twoValued([0.5, 0.5001], 1e-12), policies: ['uniform'], regret: ['infinite-past'] }),
  ).rejects.toThrow('would need over 4194304 rounds'));
