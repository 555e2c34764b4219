import { expect, test } from '@jest/globals';
import { classify, simulate } from '../../src/index.ts';
import { catalogueCases } from '../../src/node/catalogue-cases.ts';
import { final } from '../support/experiments.ts';
import { expectAgreement } from '../support/statistics.ts';
import { describeFull } from '../support/tiers.ts';

describeFull('tfjs agrees with native on every catalogue entry', () => {
  test.each(catalogueCases({ horizon: 45, trials: 70 }, { manyArms: false }))('$name', async ({ experiment }) => {
    const [native, tfjs] = await Promise.all([
      simulate(experiment, { backend: 'native' }),
      simulate(experiment, { backend: 'tfjs' }),
    ]);
    const curves = Object.keys(native.policies[0].curves);
    expect(Object.keys(tfjs.policies[0].curves)).toEqual(curves);
    // The draws are the same, so the errors are far below those of independent trials.
    for (const curve of curves)
      expectAgreement(
        { mean: final(tfjs, curve).mean, se: 0 },
        final(native, curve).mean,
        final(native, curve).se,
        1e-3,
      );
  });

  test('bounds and the Monte Carlo classifier', async () => {
    const experiment = {
      environment: 'liu-example-3',
      policies: ['weighted-ucb', 'inter-discrepancy-ucb'],
      horizon: 20,
      trials: 50,
      ties: 'first' as const,
    };
    const [native, tfjs] = await Promise.all(
      (['native', 'tfjs'] as const).map((backend) => simulate(experiment, { backend, bounds: true })),
    );
    const values = ({ policies }: typeof native) =>
      policies.flatMap(({ bounds = [] }) => bounds.map(({ value }) => value && Math.log(value)));
    expect(values(tfjs)).toEqual(values(native).map((value) => value && expect.closeTo(value, 2)));
    const { stationary } = await classify(
      { type: 'liu-example-3', q: 0.5 },
      { method: 'monte-carlo', rounds: 4, trials: 8000, backend: 'tfjs' },
    );
    expect(stationary.verdict).toBe('no');
  });
});
