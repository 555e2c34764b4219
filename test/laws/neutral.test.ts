// A setting that should change nothing changes nothing.
import { describe, expect, test } from '@jest/globals';
import { replay } from '../../src/index.ts';
import { curvesOf, final } from '../support/experiments.ts';
import { easyExperiment, type Kind, KINDS, POLICY_TYPES, run, runUnlessRefused } from '../support/laws.ts';
import { expectAgreement } from '../support/statistics.ts';
import { sum } from '../support/twins.ts';

const SHORT = { horizon: 300, trials: 48 };

describe.each(POLICY_TYPES)('%s', (type) => {
  const under = (kind: Kind) => runUnlessRefused(easyExperiment([type], kind, SHORT));

  test('is the same with no delay, one play, every arm there, and an update in every round', async () => {
    const neutral = {
      delay: { uniform: [0, 0] as [number, number] },
      plays: 1,
      availability: [1, 1, 1, 1],
      updateEvery: 1,
    };
    const [plain, spelled] = [
      await run(easyExperiment([type], {}, SHORT)),
      await run(easyExperiment([type], neutral, SHORT)),
    ];
    expect(curvesOf(spelled)).toEqual(curvesOf(plain));
  });

  // A policy that draws as it learns makes other draws inside the loop over arrivals.
  test.each<[string, Kind, Kind]>([
    [
      'a delay of 30 and one from 30 to 30',
      { delay: 30, updateEvery: 7 },
      { delay: { uniform: [30, 30] }, updateEvery: 7 },
    ],
    ['no segments and one', {}, { segments: 1 }],
  ])('is the same with %s', async (_, ...kinds) => {
    const [first, second] = [await under(kinds[0]), await under(kinds[1])];
    if (!first || !second) return;
    const { mean, se } = final(first, 'dynamic-regret');
    expectAgreement(final(second, 'dynamic-regret'), mean, se, 1e-4 * mean);
  });

  test('among equal arms has no regret, and always has the best arm', async () => {
    const means = [0.5, 0.5, 0.5, 0.5];
    for (const kind of [{ availability: [0.1, 0.1, 0.1, 0.1] }, KINDS['all at once']]) {
      const result = await runUnlessRefused(easyExperiment([type], kind, { horizon: 60, trials: 4, means }));
      if (result)
        expect(['dynamic-regret', 'best-arm-pulls'].map((curve) => final(result, curve).mean)).toEqual([0, 60]);
    }
  });

  test('has a trace that adds up to its result', async () => {
    for (const kind of [KINDS['all but plays'], KINDS.plain]) {
      const experiment = easyExperiment([type], kind, { horizon: 200, trials: 1 });
      const result = await runUnlessRefused(experiment);
      if (!result) continue;
      const [{ columns }] = await replay(experiment, 1);
      return expect(sum([...columns.reward])).toBe(final(result, 'reward').mean);
    }
    throw new Error('it runs in neither kind of round');
  });
});
