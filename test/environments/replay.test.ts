import { describe, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Spec } from '../../src/experiment/catalogue.ts';
import type { Result } from '../../src/experiment/result.ts';
import type { Experiment } from '../../src/experiment/schema.ts';
import { report, simulate, sweep } from '../../src/index.ts';
import { temporaryFolders } from '../support/cli.ts';
import { final, simulateSmall } from '../support/experiments.ts';
import { csvText, fileSaver, loggedEvents, rateOf } from '../support/logs.ts';
import { planned } from '../support/plans.ts';
import { estimate, expectAgreement } from '../support/statistics.ts';
import { isSlow } from '../support/tiers.ts';
import { eachArm, sum } from '../support/twins.ts';

const [saved, newFolder] = [fileSaver(), temporaryFolders()];
const EVEN = () => [1 / 3, 1 / 3, 1 / 3];
const HEADER = ['arm', 'click', 'p'];
const logOf = (rows: unknown[][], fields: object = {}, header = HEADER): Spec => ({
  type: 'log',
  file: saved(csvText([header, ...rows])),
  ...{ arm: 'arm', reward: 'click', method: 'replay', ...fields },
});

test("a fixed arm's rate is that of its own events, and a result has no regret", async () => {
  const events = loggedEvents('fixed', 3000, EVEN, () => [0.2, 0.5, 0.8]);
  const own = events.filter(([arm]) => arm === 2).map(([, reward]) => reward);
  const result = await simulateSmall({
    environment: logOf(events, { propensity: 'p' }),
    policies: ['fixed', { type: 'fixed', arm: 2 }],
    trials: 1000,
  });
  expect(result).toMatchObject({
    kind: 'replay',
    armNames: ['1', '2', '3'],
    experiment: { horizon: 3000, regret: [] },
    notices: [],
  });
  expect(Object.keys(result.policies[1].curves)).toEqual(['reward', 'matches']);
  expect([final(result, 'matches', 1).mean, rateOf(result, 1).mean]).toEqual([own.length, sum(own) / own.length]);
  // 125 halves give a standard error to within 1 / sqrt(2 × 124).
  expectAgreement({ mean: rateOf(result, 1).se / estimate(own).se, se: 0.064 }, 1);
  expect(result.policies[0].final.difference).toMatchObject({
    from: 'fixed-2',
    mean: rateOf(result).mean - rateOf(result, 1).mean,
  });
});

describe('on logs of identical arms, intervals cover', () => {
  const logs = isSlow ? 200 : 12;
  const asEvents = (events: number[][]) => logOf(events);
  function asDailyCounts(events: number[][]): Spec {
    const days = eachArm(10, (day) => events.slice(day * 300, (day + 1) * 300));
    const rows = days.flatMap((own, day) =>
      [1, 2, 3]
        .map((arm) => own.filter((event) => event[0] === arm))
        .map((shown, arm) => [day, arm + 1, shown.length, sum(shown.map(([, click]) => click))]),
    );
    return logOf(rows, { time: 'day', count: 'views' }, ['day', 'arm', 'views', 'click']);
  }

  test.each([asEvents, asDailyCounts])('%p', async (written) => {
    const [covered, widths] = [{ lift: 0, rate: 0 }, [] as number[]];
    for (let seed = 0; seed < logs; seed++) {
      const events = loggedEvents(`identical ${seed}`, 3000, EVEN, () => [0.1, 0.1, 0.1]);
      const experiment = {
        environment: written(events),
        policies: ['uniform', 'thompson', 'fixed'],
        trials: 256,
        checkpoints: 1,
        seed,
      };
      const result = await simulate(experiment, { baseline: 'uniform', backend: isSlow ? 'native' : 'wasm' });
      const [lift, rate] = [result.policies[1].final.difference, rateOf(result, 2)];
      covered.lift += Number(Math.abs(lift.mean) <= 1.96 * lift.se);
      covered.rate += Number(Math.abs(rate.mean - 0.1) <= 1.96 * rate.se);
      widths.push(rate.se / Math.sqrt((rate.mean * (1 - rate.mean)) / events.filter(([arm]) => arm === 1).length));
    }
    // Two standard errors below 95%, which is 92% of 200 logs.
    for (const count of Object.values(covered))
      expect(count / logs).toBeGreaterThanOrEqual(0.95 - 2 * Math.sqrt((0.95 * 0.05) / logs));
    expect(estimate(widths).mean).toBeLessThan(1.5);
  });
});

describe('replay agrees with simulating as many rounds as match', () => {
  const [BEFORE, AFTER] = [
    [0.7, 0.4, 0.2],
    [0.2, 0.4, 0.7],
  ];
  const policies = [
    'thompson',
    { type: 'sliding-window-ucb', window: 150, alpha: 0.3 },
    { type: 'discounted-ucb', discount: 0.99, alpha: 0.3, updateEvery: 25 },
  ];
  const segments = [{ share: 0.4, means: BEFORE }, { means: AFTER }];

  test.each([
    ['even shares', EVEN, {}, 1 / 3],
    [
      'propensities that move',
      (share: number) => (share < 0.5 ? [0.6, 0.2, 0.2] : [0.2, 0.3, 0.5]),
      { propensity: 'p' },
      0.2,
    ],
  ])('with %s', async (name, chances, fields, least) => {
    const truth = await simulateSmall({ environment: { type: 'piecewise', segments }, policies, horizon: 600 });
    const replays: Result[] = [];
    for (let seed = 0; seed < 24; seed++) {
      const events = loggedEvents(`${name} ${seed}`, 600 / least, chances, (share) => (share < 0.4 ? BEFORE : AFTER));
      replays.push(
        await simulateSmall({ environment: logOf(events, fields), policies, trials: 32, checkpoints: 1, seed }),
      );
    }
    policies.forEach((_, i) => {
      const { mean, se } = final(truth, 'expected-reward', i);
      expectAgreement(estimate(replays.map((result) => rateOf(result, i).mean)), mean / 600, se / 600);
    });
  });
});

test('one tiny propensity does not throw the log away', async () => {
  const events = [...loggedEvents('tiny', 3000, EVEN, () => [0.2, 0.5, 0.8]), [1, 0, 1e-4]];
  const result = await simulateSmall({ environment: logOf(events, { propensity: 'p' }), policies: ['fixed'] });
  expect(final(result, 'matches').mean).toBe(events.filter(([arm]) => arm === 1).length);
  expect(result.notices).toContainEqual(expect.stringMatching(/propensities below 33% are taken as that/));
});

test('segments and contexts reach the policy', async () => {
  const rows = loggedEvents(
    'segments',
    2000,
    () => [0.5, 0.5],
    () => [0, 0],
  ).map(([arm], i) => [arm, Number(arm === 1 + (i % 2)), ['new', 'old'][i % 2], 2 * (i % 2) - 1]);
  const environment = logOf(rows, { segment: 'kind', context: 'x' }, ['arm', 'click', 'kind', 'x']);
  const result = await simulateSmall({
    environment,
    policies: [{ type: 'per-segment', base: 'ucb' }, 'linear-ucb', 'ucb'],
    trials: 64,
  });
  expect([0, 1].map((policy) => rateOf(result, policy).mean > 0.95)).toEqual([true, true]);
  expectAgreement(rateOf(result, 2), 0.5);
});

describe('where a second arm comes late', () => {
  const events = loggedEvents(
    'late',
    4000,
    (share) => (share < 0.5 ? [1, 0] : [0.5, 0.5]),
    () => [0, 1],
  ).map(([arm, click]) => [arm, click]);

  test('the shares are seen to move', () =>
    expect(planned({ environment: logOf(events), policies: ['uniform'] }).outline.notices).toEqual([
      expect.stringMatching(/are uneven/),
      expect.stringMatching(/move over time.*lifetimes: logged/),
    ]));

  test('its lifetime makes the rate right', async () => {
    const result = await simulateSmall({ environment: logOf(events, { lifetimes: 'logged' }), policies: ['uniform'] });
    expect(result.notices).toEqual([]);
    expectAgreement(rateOf(result), 0.25);
  });
});

test('a sweep of a log has the rates of its runs, and a report', async () => {
  const experiment = {
    environment: logOf(loggedEvents('sweep', 900, EVEN, () => [0.2, 0.5, 0.8])),
    policies: ['ucb'],
    trials: 40,
  };
  const out = newFolder();
  const { cells } = await sweep(
    { ...experiment, sweep: { 'policies.ucb.alpha': [2, 0.1], seed: [0, 1] } },
    { out, backend: 'wasm' },
  );
  expect(cells[0].result.policies[0].final.rate).toEqual(rateOf(await simulateSmall(experiment)));
  expect(readFileSync(join(out, 'ranking.md'), 'utf8')).toMatch(/reward rate.*\n.*\n.*alpha=0.1/);
  expect((await report(join(out, 'cells', 'seed=0.json'), { out: newFolder() })).figures.join()).toContain(
    'reward-rate.svg',
  );
});

test.each<[Partial<Experiment>, string]>([
  [{ delay: 5 }, 'delay: cannot go with replay'],
  [{ plays: 2 }, 'plays: cannot go with a log'],
  [{ availability: 0.5 }, 'availability: cannot go with a log'],
  [{ regret: ['dynamic'] }, 'the true means are unknown'],
  [{ policies: ['oracle-restart'] }, 'which a log does not have'],
  [{ curves: ['detections'] }, 'need the true means'],
  [{ horizon: 3 }, 'there are only 2 events'],
])('%j is refused with the reason', (fields, message) =>
  expect(() =>
    planned({
      environment: logOf([
        [1, 0, 1],
        [2, 1, 1],
      ]),
      policies: ['ucb'],
      ...fields,
    }),
  ).toThrow(message),
);
