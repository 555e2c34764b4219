// Laws that every policy keeps in every kind of round. Each needs only runs of the product itself, and no reference.
import { describe, expect, test } from '@jest/globals';
import type { Result } from '../../src/index.ts';
import { curvesOf, final } from '../support/experiments.ts';
import { EASY_MEANS, easyExperiment, isExempt, KINDS, POLICY_TYPES, run, runUnlessRefused } from '../support/laws.ts';
import { expectAgreement } from '../support/statistics.ts';
import { isSampled, testWhere } from '../support/tiers.ts';

const regretOf = (result: Result, policy = 0) => final(result, 'dynamic-regret', policy);

/** One pull of each arm, in the worst order, costs less than this. */
const OPENING_TURN = EASY_MEANS.length * (Math.max(...EASY_MEANS) - Math.min(...EASY_MEANS));

const kinds = Object.entries(KINDS);

describe.each(POLICY_TYPES)('%s', (type) => {
  let kindsRun = 0;
  // Plain rounds and the features together always run. Each feature alone is sampled.
  const isWanted = (i: number): boolean => Object.keys(kinds[i][1]).length !== 1 || isSampled(`${type} ${i}`, 1 / 3);

  testWhere(isWanted).each(kinds)('keeps the laws with %s', async (_, kind) => {
    const wrapped = ['idle', 'idle-with-state'].map((wrapper) => ({ type: wrapper, base: type }));
    const curves = ['pulls', 'restarts', 'detections'];
    const result = await runUnlessRefused(easyExperiment([type, ...wrapped], kind, { curves }));
    if (!result) return;
    kindsRun++;

    // A wrapper that overrides nothing changes nothing, and gives every curve of its base.
    const [own, ...others] = curvesOf(result);
    expect(others).toEqual([own, own]);

    // No unavailable arm is pulled, and regret is never negative.
    if (kind.availability) expect(final(result, 'pulls-2').mean).toBe(0);
    expect(result.policies[0].final.quantiles['dynamic-regret']['0.05']).toBeGreaterThanOrEqual(0);

    // Another policy, or another metric, changes no curve.
    const beside = await run(easyExperiment([type, 'uniform'], kind));
    expect(own).toMatchObject(curvesOf(beside)[0]);

    // A policy that learns clearly beats uniform play.
    const [regret, uniform] = [regretOf(beside), regretOf(beside, 1)];
    const isLate = kind.delay !== undefined || kind.updateEvery !== undefined;
    const mustLearn = !isExempt(type, 'learning') && !(isLate && isExempt(type, 'lateLearning'));
    if (mustLearn) expect(regret.mean + 4 * regret.se).toBeLessThan(0.8 * uniform.mean);

    // The order of the arms changes no mean, apart from one opening turn of each.
    if (isExempt(type, 'symmetry')) return;
    const reversed = regretOf(await run(easyExperiment([type], kind, { isReversed: true })));
    expectAgreement(reversed, regret.mean, regret.se, OPENING_TURN);
  });

  test('runs in some kind of round', () => expect(kindsRun).toBeGreaterThan(0));
});
