import { describe, expect, test } from '@jest/globals';
import seedrandom from 'seedrandom';
import { Chance } from '../../src/environments/logs/chance.ts';
import type { Spec } from '../../src/experiment/catalogue.ts';
import type { Result } from '../../src/experiment/result.ts';
import type { Experiment } from '../../src/experiment/schema.ts';
import { simulate, sweep } from '../../src/index.ts';
import { renderResult } from '../../src/report/ranking.ts';
import { final, simulateSmall } from '../support/experiments.ts';
import { logOfSite, REPEAT_USERS, type Site, SMALL_SITE_MEANS, steady, TARGETED } from '../support/log-scenarios.ts';
import { csvText, fileSaver, rateOf } from '../support/logs.ts';
import { planned } from '../support/plans.ts';
import { estimate, expectAgreement, expectRelativelyClose } from '../support/statistics.ts';
import { describeFull } from '../support/tiers.ts';
import { eachArm } from '../support/twins.ts';

const saved = fileSaver();
const TWO: Spec[] = ['fixed', { type: 'fixed', arm: 2 }];

const reportOf = (header: string, rows: readonly string[], fields: object = {}) => ({
  ...{ type: 'log', arm: 'arm', reward: 'clicks', count: 'views', time: 'day', ...fields },
  file: saved([header, ...rows].join('\n')),
});
const daily = (...rows: string[]) => reportOf('day,arm,views,clicks', rows);
const eventsOf = (header: string[], rows: unknown[][], fields: object = {}) => ({
  ...{ type: 'log', arm: 'arm', reward: 'click', ...fields },
  file: saved(csvText([header, ...rows])),
});
const run = (environment: Spec, policies = TWO, more: Partial<Experiment> = {}): Promise<Result> =>
  simulate(
    { environment, policies, checkpoints: 1, ...more },
    { baseline: planned({ environment, policies }).outline.policies[0].label },
  );
const leadOf = ({ policies }: Result) => policies[1].final.difference;
const noticesOf = (environment: Spec): string =>
  planned({ environment, policies: ['uniform'] }).outline.notices.join('\n');

/** 32 halves give a standard error to within 15%, and this allows three times that. */
const ERROR_OF_ERRORS = 0.45;

/** The rate of a fixed arm, and its standard error, over strata of [their events, the arm's views, its clicks]. */
function stratified(...strata: [number, number, number][]) {
  const all = strata.reduce((sum, [events]) => sum + events, 0);
  const terms = strata.map(([events, views, clicks]) => ({ share: events / all, rate: clicks / views, views }));
  return {
    mean: terms.reduce((sum, { share, rate }) => sum + share * rate, 0),
    se: Math.sqrt(terms.reduce((sum, { share, rate, views }) => sum + (share ** 2 * rate * (1 - rate)) / views, 0)),
  };
}

const RAMP_ROWS = ['1,A,9000,360', '1,B,1000,30', '2,A,5000,500', '2,B,5000,450'];
const SLOT_ROWS = ['1,top,A,1400,336', '1,top,B,600,180', '1,low,A,600,36', '1,low,B,3400,255'];
const isWeekend = (day: number): boolean => day % 7 > 4;

describe("a fixed arm's rate is its stratified mean, with that mean's error", () => {
  test.each<[string, Spec, ReturnType<typeof stratified>[]]>([
    [
      'where its traffic grows',
      daily(...RAMP_ROWS),
      [stratified([1e4, 9000, 360], [1e4, 5000, 500]), stratified([1e4, 1000, 30], [1e4, 5000, 450])],
    ],
    [
      'where it gets the weekends',
      daily(
        ...eachArm(112, (day) =>
          isWeekend(day) ? [`${day},A,100,10`, `${day},B,400,36`] : [`${day},A,300,12`, `${day},B,200,6`],
        ).flat(),
      ),
      [stratified([80, 24_000, 960], [32, 3200, 320]), stratified([80, 16_000, 480], [32, 12_800, 1152])],
    ],
    [
      'where it gets the top slot',
      reportOf('day,slot,arm,views,clicks', SLOT_ROWS),
      [stratified([2000, 1400, 336], [4000, 600, 36]), stratified([2000, 600, 180], [4000, 3400, 255])],
    ],
    [
      'with no time named',
      reportOf('day,arm,views,clicks', RAMP_ROWS, { time: undefined }),
      [stratified([1e4, 9000, 360], [1e4, 5000, 500]), stratified([1e4, 1000, 30], [1e4, 5000, 450])],
    ],
    [
      'beside a stray row',
      daily('1,A,5000,500', '1,B,5000,750', '1,qa,1,0'),
      [stratified([1, 5000, 500]), stratified([1, 5000, 750])],
    ],
  ])('%s', async (_, environment, expected) => {
    const result = await run(environment);
    expected.forEach(({ mean, se }, arm) => {
      expectRelativelyClose(rateOf(result, arm).mean, mean, 1e-6);
      expectRelativelyClose(result.loggedArms?.[arm].rate ?? NaN, mean, 1e-6);
      expectRelativelyClose(rateOf(result, arm).se, se, ERROR_OF_ERRORS);
    });
    expectRelativelyClose(leadOf(result).se, Math.hypot(expected[0].se, expected[1].se), ERROR_OF_ERRORS);
  });
});

test('a result says its kind, and has rates in place of regret', async () => {
  const result = await simulateSmall({
    environment: daily('1,A,500,50', '1,B,500,75', '1,qa,1,0'),
    policies: TWO,
    trials: 40,
  });
  expect(result).toMatchObject({ kind: 'worlds', trials: 64, experiment: { horizon: 1001, regret: [] } });
  expect(Object.keys(result.policies[1].curves)).toEqual(['reward', 'matches']);
  expectRelativelyClose(final(result, 'reward', 1).mean / final(result, 'matches', 1).mean, 0.15, 1e-6);
  expect(result.notices).toEqual(['The log has too few events of "qa", so no policy can pull that arm.']);
  expect(renderResult(result)).toMatch(
    /A \(50%, 0\.100\), B \(50%, 0\.150\), qa \(0\.1%, too few\)[^]*at random[^]*1 +fixed-2 +B +0\.150/,
  );
});

test('an arm that is gone, or is not for a segment, gives way to the others', async () => {
  const rollout = await run(daily('1,A,2000,200', '1,B,2000,100', '2,A,16000,1600'));
  expectRelativelyClose(rateOf(rollout, 1).mean, 0.2 * 0.05 + 0.8 * 0.1, 1e-6);
  expect(rollout.notices).toEqual([expect.stringMatching(/^fixed-2 .* in 80% of the rounds/)]);
  const rows = [
    '1,guest,A,3000,150',
    '1,guest,B,3000,120',
    '1,member,A,2000,400',
    '1,member,B,2000,380',
    '1,member,C,2000,320',
  ];
  const eligible = await run(reportOf('day,kind,arm,views,clicks', rows, { segment: 'kind' }), [
    { type: 'fixed', name: 'c' },
  ]);
  const { mean, se } = final(eligible, 'reward');
  expectAgreement({ mean: mean / 12_000, se: se / 12_000 }, (0.045 + 0.16) / 2);
});

test('a propensity column is used unasked, and one tiny propensity costs nothing', async () => {
  const rows = eachArm(5000, (i) => ['AB'[i % 2], Number(i % 20 < 2 || i % 20 === 3), 0.5]);
  const result = await run(eventsOf(['arm', 'click', 'pscore'], [...rows, ['B', 0, 0.002]]));
  expectRelativelyClose(rateOf(result, 0).mean, 0.1, 0.02);
  // The odd row weighs 500, beside 5000 for the others.
  expectRelativelyClose(rateOf(result, 1).mean, (0.2 * 5000) / 5500, 0.05);
  expect(result.notices).toEqual([expect.stringMatching(/"pscore" is taken as the propensity/)]);
});

test("a score that is not the arms' chance is refused", () => {
  const rows = eachArm(4000, (i) => ['AB'[i % 2], Number(i % 7 === 0), 0.1]);
  expect(() => noticesOf(eventsOf(['arm', 'click', 'propensity'], rows))).toThrow('set propensity: false');
  expect(noticesOf(eventsOf(['arm', 'click', 'propensity'], rows, { propensity: false }))).toBe('');
});

describe('where members mostly got one arm', () => {
  const targeted = (fields: object): Spec => logOfSite({ ...TARGETED, fields }, 'targeted', saved);

  test.each([{ context: 'member' }, { strata: 'member' }, { segment: 'member' }])(
    '%j makes the lead right',
    async (fields) => expectAgreement(leadOf(await run(targeted(fields))), -0.04),
  );

  test('the column is named if nothing allows for it, but not one that the arm fixes', () => {
    expect(noticesOf(targeted({}))).toMatch(/"member" predicts the arm.*strata: "member"/);
    const rows = eachArm(400, (i) => ['AB'[i % 2], Number(i % 3 === 0), ['red', 'blue'][i % 2], i % 7]);
    expect(noticesOf(eventsOf(['arm', 'click', 'colour', 'weekday'], rows))).toBe('');
  });
});

test("a report's amounts and outcomes are not taken for strata", () => {
  const rows = SLOT_ROWS.map((row, i) => `${row},${i % 2},${[3.5, 3.5, 1.5, 1.5][i]},${i}`);
  expect(noticesOf(reportOf('day,slot,arm,views,clicks,conversions,budget,line', rows))).toMatch(
    /each value of "slot", which/,
  );
  expect(noticesOf(reportOf('day,slot,arm,views,clicks', SLOT_ROWS, { strata: [] }))).toBe('');
});

test('a user id that repeats widens the interval to that of the users', async () => {
  const [withUsers, without] = await Promise.all(
    [{}, { user: false }].map((fields) => run(logOfSite({ ...REPEAT_USERS, fields }, 'users', saved))),
  );
  // A rate from Beta(1, 4) has a variance of 2 / 75. Each arm has 50 users with 20 events each, give or take.
  const ofEvents = (2 * 0.16) / 1000;
  expectRelativelyClose(leadOf(withUsers).se, Math.sqrt(ofEvents + (2 * (2 / 75)) / 50), ERROR_OF_ERRORS);
  expectRelativelyClose(leadOf(without).se, Math.sqrt(ofEvents), ERROR_OF_ERRORS);
  expect(withUsers.notices).toEqual([expect.stringMatching(/"user" is taken as the user/)]);
});

test.each([
  ['arm', (a: unknown[], b: unknown[]) => String(a[0]).localeCompare(String(b[0]))],
  ['reward', (a: unknown[], b: unknown[]) => Number(a[1]) - Number(b[1])],
])('events that were sorted by %s, or that share a time, give what any order gives', async (_, order) => {
  const rows = eachArm(2000, (i) => ['AB'[i % 2], Number(i % 20 < 2 || i % 20 === 3), 'today']);
  const header = ['arm', 'click', 'day'];
  const policies = [...TWO, 'ucb'];
  const sorted = await run(eventsOf(header, rows.toSorted(order)), policies);
  expect([0, 1].map((arm) => rateOf(sorted, arm).mean)).toEqual([expect.closeTo(0.1, 6), expect.closeTo(0.2, 6)]);
  const dated = rows.map(([arm, click]) => [arm, click, '2025-01-31']);
  expect((await run(eventsOf(header, dated, { time: 'day' }), policies)).policies).toEqual(sorted.policies);
});

describe('a context has a constant', () => {
  const random = seedrandom('contexts');
  const logged = (draw: () => unknown, meanOf: (value: never, arm: number) => number, chance = (_: never) => 0.5) =>
    eachArm(6000, () => {
      const value = draw() as never;
      const arm = Number(random() < chance(value));
      return [value, 'AB'[arm], Number(random() < meanOf(value, arm))];
    });
  const lessThanBest = async (rows: unknown[][], best: number) => {
    const result = await run(eventsOf(['x', 'arm', 'click'], rows, { context: 'x' }), ['linear-ucb']);
    // The slack is for what the policy spends on learning.
    expectAgreement(rateOf(result), best, 0, 0.01);
    return result;
  };

  test.each([[[0, 1]], [['desk', 'phone']]])('with the values %j, in worlds', async (values) => {
    const rows = logged(
      () => values[Number(random() < 0.5)],
      (value, arm) => ((value === values[0]) === (arm === 1) ? 0.5 : 0.1),
    );
    expect((await lessThanBest(rows, 0.5)).kind).toBe('worlds');
  });

  test('with many values, in replay', async () => {
    const result = await lessThanBest(
      logged(
        () => 2 * random() - 1,
        (_, arm) => [0.1, 0.3][arm],
      ),
      0.3,
    );
    expect(renderResult(result)).toMatch(/Replay played (49|50)% of the traffic/);
  });

  test('replay refuses one that predicts the arm, and worlds one with many values', () => {
    const rows = logged(
      random,
      () => 0.1,
      (x: number) => 0.3 + 0.4 * x,
    );
    expect(() => noticesOf(eventsOf(['x', 'arm', 'click'], rows, { context: 'x' }))).toThrow(
      'the context predicts the logged arm',
    );
    expect(() => noticesOf(eventsOf(['x', 'arm', 'click'], rows, { context: 'x', method: 'worlds' }))).toThrow(
      'at most 16 distinct',
    );
  });

  test('replay allows for a split that moves', async () => {
    const rows = eachArm(20_000, (i) => {
      const [second, level] = i < 10_000 ? [0.2, 0.1] : [0.6, 0.5];
      const arm = Number(random() < second);
      return [random(), 'AB'[arm], Number(random() < level - 0.05 * arm)];
    });
    expectAgreement(leadOf(await run(eventsOf(['x', 'arm', 'click'], rows, { context: 'x' }))), -0.05);
  });
});

test('no winner is named on a handful of clicks, in a run or a sweep', async () => {
  const environment = daily('1,A,1000,0', '1,B,1000,9');
  const result = await run(environment);
  expect(result).toMatchObject({ hasNoWinner: true, notices: [expect.stringMatching(/^No winner .* "A" and "B"/)] });
  expect(renderResult(result)).toMatch(/\? +fixed-2[^]*\? +fixed /);
  expect(rateOf(result).se).toBeGreaterThan(0);
  const { cells } = await sweep({ environment, policies: ['fixed'], sweep: { 'policies.fixed.arm': [1, 2] } });
  expect(cells[0].result.hasNoWinner).toBe(true);
  // An arm that neither policy pulls is not compared.
  expect((await run(daily('1,A,1000,50', '1,B,1000,90', '1,C,30,1'))).hasNoWinner).toBeUndefined();
});

test('a report of 200 million impressions plays 16.7 million rounds, and keeps its rates', () => {
  const rows = eachArm(10, (day) => [`${day},A,12000000,360000`, `${day},B,8000000,${200_000 + 8000 * day}`]).flat();
  const { experiment, log, notices } = planned({ environment: daily(...rows), policies: ['fixed'] }).outline;
  expect(experiment.horizon).toBe(2 ** 24 - 1);
  expect(log).toMatchObject({ arms: [{ rate: expect.closeTo(0.03, 8) }, { rate: expect.closeTo(0.0295, 8) }] });
  expect(notices).toEqual([expect.stringMatching(/all 200,000,000 events.* 8\.4% of the traffic/)]);
});

test.each<[string, Spec, Partial<Experiment>, string]>([
  ['arms on different days', daily('1,A,900,50', '2,B,900,70'), {}, 'no period and segment in which two arms'],
  [
    'arms that followed each other',
    eventsOf(
      ['arm', 'click', 't'],
      eachArm(900, (i) => ['AB'[Number(i > 500)], i % 2, i]),
      { time: 't' },
    ),
    {},
    'no period and segment',
  ],
  ['several plays', daily(...RAMP_ROWS), { plays: 2 }, 'each event has one arm and one reward'],
  ['availability', daily(...RAMP_ROWS), { availability: 0.5 }, 'the log itself shows'],
  ['regret', daily(...RAMP_ROWS), { regret: ['dynamic'] }, 'the true means are unknown'],
  ['an oracle', daily(...RAMP_ROWS), { policies: ['oracle-restart'] }, 'which a log does not have'],
  ['detections', daily(...RAMP_ROWS), { curves: ['detections'] }, 'need the true means'],
  ['a stray arm', daily(...RAMP_ROWS, '1,qa,1,0'), { policies: [{ type: 'fixed', name: 'qa' }] }, 'is never available'],
  [
    'an arm by a number that is a name',
    daily('1,0,900,50', '1,1,900,70'),
    { policies: [{ type: 'fixed', arm: 1 }] },
    'Set name: 1 for that one, or name: "0"',
  ],
  ['an unknown name', daily(...RAMP_ROWS), { policies: [{ type: 'fixed', name: 'C' }] }, 'unknown arm "C"'],
])('%s is refused with the reason', (_, environment, fields, message) =>
  expect(() => planned({ environment, policies: ['ucb'], ...fields })).toThrow(message),
);

test('fixed takes an arm by its name', async () => {
  const result = await run(daily('1,0,1000,10', '1,1,1000,200', '1,2,1000,50'), ['fixed', { type: 'fixed', name: 1 }]);
  expect([0, 1].map((policy) => rateOf(result, policy).mean)).toEqual([
    expect.closeTo(0.01, 6),
    expect.closeTo(0.2, 6),
  ]);
});

test.each([5, 100, 129, 1e6])('the heads of %d coins are binomial', (coins) => {
  const chance = new Chance(coins);
  const deviations = eachArm(20_000, () => (chance.heads(coins) - coins / 2) / Math.sqrt(coins / 4));
  expectAgreement(estimate(deviations), 0);
  expectAgreement(estimate(deviations.map((z) => z ** 2)), 1);
  expectAgreement(estimate(deviations.map((z) => z ** 4)), 3 - 2 / coins);
});

describeFull('over many logs, a learner earns what it does in the true environment', () => {
  const [BEFORE, AFTER] = [
    [0.7, 0.4, 0.2],
    [0.2, 0.4, 0.7],
  ];
  const changing: Site = {
    events: 6000,
    day: 600,
    visits: () => (t) => ({ chances: t < 3000 ? [0.6, 0.2, 0.2] : [0.2, 0.3, 0.5], means: t < 2400 ? BEFORE : AFTER }),
  };
  const piecewise = { type: 'piecewise', segments: [{ share: 0.4, means: BEFORE }, { means: AFTER }] };
  const forgetting = [
    { type: 'sliding-window-ucb', window: 600, alpha: 0.3 },
    { type: 'discounted-ucb', discount: 0.997, alpha: 0.3, updateEvery: 100 },
  ];

  test.each<[string, Site, Spec, Spec[], Partial<Experiment>]>([
    ['with windows and batches in real events', changing, piecewise, forgetting, {}],
    ['under a delay', changing, piecewise, forgetting, { delay: 300 }],
    [
      'under a random delay of conversions',
      changing,
      piecewise,
      forgetting,
      { delay: { geometric: 100, max: 500, conversionsOnly: true } },
    ],
    [
      'among twenty arms',
      steady(20_000, SMALL_SITE_MEANS, { day: 20_000 }),
      { type: 'bernoulli', means: SMALL_SITE_MEANS },
      ['thompson'],
      {},
    ],
  ])('%s', async (name, site, environment, policies, rounds) => {
    const common = { policies, checkpoints: 1, ...rounds };
    const truth = await simulate({ ...common, environment, horizon: site.events, trials: 500 });
    const results: Result[] = [];
    for (let seed = 0; seed < 24; seed++)
      results.push(
        await simulate({ ...common, environment: logOfSite(site, `${name} ${seed}`, saved), trials: 32, seed }),
      );
    policies.forEach((_, i) => {
      const { mean, se } = final(truth, 'expected-reward', i);
      expectAgreement(estimate(results.map((result) => rateOf(result, i).mean)), mean / site.events, se / site.events);
    });
  });
});
