// Laws of a wrapper and its base. The kinds of round go round in turn, so each wrapper and each base meets most of them.
import { describe, expect, test } from '@jest/globals';
import type { Spec } from '../../src/index.ts';
import { curvesOf, final } from '../support/experiments.ts';
import { easyExperiment, KINDS, POLICY_TYPES, runUnlessRefused, WRAPPER_TYPES } from '../support/laws.ts';

const ON_REQUEST = ['restarts', 'detections'];
const kinds = Object.entries(KINDS);

/** Any base can be restarted as a whole. */
const around = (type: string, base: Spec): Spec => ({
  type,
  base,
  ...(['cusum', 'glr', 'prior-free-glr', 'oracle-restart'].includes(type) && { restart: 'global' }),
});

describe.each(WRAPPER_TYPES)('%s', (type) => {
  const cases = POLICY_TYPES.map(
    (base, i) => [base, ...kinds[(i + WRAPPER_TYPES.indexOf(type)) % kinds.length]] as const,
  );

  let basesRun = 0;

  test.each(cases)('over %s, with %s, gives every curve of its base', async (base, _, kind) => {
    const policies = [around(type, base), base, around(type, { type: 'idle-with-state', base })];
    const size = { horizon: 120, trials: 8, curves: [...ON_REQUEST, 'pulls'] };
    // This one chooses its base's window, and so takes no other wrapper for a base.
    const result = await runUnlessRefused(
      easyExperiment(policies.slice(0, type === 'bandit-over-bandit' ? 2 : 3), kind, size),
    );
    if (!result) return;
    basesRun++;
    const [wrapped, bare, overIdle = wrapped] = curvesOf(result);
    expect(Object.keys(wrapped)).toEqual(expect.arrayContaining(Object.keys(bare)));
    expect(overIdle).toEqual(wrapped);
    if (kind.availability) expect(final(result, 'pulls-2').mean).toBe(0);
  });

  test('runs over some base', () => expect(basesRun).toBeGreaterThan(0));
});

describe.each(POLICY_TYPES.filter((type) => type !== 'per-segment'))('with one segment, a copy of %s', (base) => {
  const [name, kind] = kinds[POLICY_TYPES.indexOf(base) % kinds.length];

  test(`is that policy, with ${name}`, async () => {
    const size = { horizon: 300, trials: 8, curves: ON_REQUEST };
    const result = await runUnlessRefused(
      easyExperiment([{ type: 'per-segment', base }, base], { ...kind, segments: 1 }, size),
    );
    if (result) expect(curvesOf(result)[0]).toEqual(curvesOf(result)[1]);
  });
});
