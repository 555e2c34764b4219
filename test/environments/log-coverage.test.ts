// How often a log's 95% interval for a difference holds the truth, and how often it names the wrong winner.
import { expect, test } from '@jest/globals';
import { average } from '../../src/common/arrays.ts';
import { remembered } from '../../src/common/remembered.ts';
import type { Spec } from '../../src/experiment/catalogue.ts';
import { simulate } from '../../src/index.ts';
import { final } from '../support/experiments.ts';
import {
  logOfSite,
  RAMP,
  REPEAT_USERS,
  type Site,
  SLOW_RAMP,
  SMALL_SITE_MEANS,
  steady,
  TARGETED,
  WEEKEND,
} from '../support/log-scenarios.ts';
import { fileSaver } from '../support/logs.ts';
import { describeSlow, isSlow } from '../support/tiers.ts';
import { eachArm } from '../support/twins.ts';

const saved = fileSaver();
const FIXED: Spec[] = ['fixed', { type: 'fixed', arm: 2 }];
const LEARNER: Spec[] = ['uniform', 'thompson'];

interface Case {
  readonly site: Site;
  readonly policies: Spec[];
  /** The second policy's lead, or the true means on which to simulate it. */
  readonly truth: number | readonly number[];
  /** The shares that a separate float64 program of the method gave, on 200 to 400 logs. */
  readonly covers: number;
  readonly misleads: number;
}

const shifting = (site: Site, truth: number): Case => ({ site, policies: FIXED, truth, covers: 0.93, misleads: 0 });
const learning = (events: number, means: number[], policies: Spec[], covers: number, misleads: number): Case => ({
  site: steady(events, means),
  ...{ policies, truth: new Set(means).size === 1 ? 0 : means, covers, misleads },
});

const CASES: Record<string, Case> = {
  'a ramp, as a report': shifting(RAMP, -0.01),
  'a ramp, as events': shifting(SLOW_RAMP, -0.01),
  'weekends, as a report': shifting({ ...WEEKEND, day: 500 }, -0.01),
  'weekends, as events': shifting(WEEKEND, -0.01),
  'targeting, with the segment': shifting({ ...TARGETED, fields: { segment: 'member' } }, -0.04),
  'targeting, with the propensity': shifting({ ...TARGETED, fields: { propensity: 'p' } }, -0.04),
  'a small site': {
    ...learning(100_000, SMALL_SITE_MEANS, ['fixed', 'thompson'], 0.92, 0.005),
    site: steady(100_000, SMALL_SITE_MEANS, { day: 100_000 }),
  },
  'two identical arms': learning(10_000, [0.1, 0.1], LEARNER, 0.98, 0.015),
  'ten identical arms': learning(
    10_000,
    eachArm(10, () => 0.1),
    LEARNER,
    0.98,
    0.015,
  ),
  'explore-then-commit': learning(
    10_000,
    [0.1, 0.15],
    ['uniform', { type: 'explore-then-commit', pulls: 100 }],
    0.95,
    0,
  ),
  'repeat users': { site: REPEAT_USERS, policies: FIXED, truth: 0, covers: 0.95, misleads: 0.05 },
  'rare clicks': learning(20_000, [0.003, 0.0045, 0.006], LEARNER, 0.94, 0),
  'a handful of clicks': learning(2000, [0.002, 0.002], FIXED, 0.94, 0),
};

const LOGS = isSlow ? 200 : 20;
const MINUTES = 60_000;

async function trueLead({ site, policies, truth }: Case): Promise<number> {
  if (typeof truth === 'number') return truth;
  const experiment = {
    environment: { type: 'bernoulli', means: truth },
    policies,
    horizon: site.events,
    trials: 2000,
    checkpoints: 1,
  };
  const result = await simulate(experiment, { backend: 'auto' });
  return (final(result, 'expected-reward', 1).mean - final(result, 'expected-reward', 0).mean) / site.events;
}

const threeErrors = (share: number, logs: number): number => 3 * Math.sqrt((share * (1 - share)) / logs);

const counted = new Map<string, Promise<{ covers: number; misleads: number }>>();

/** The shares of a case's logs whose interval holds the truth, and whose winner is confident and wrong. */
const sharesOf = (name: string) =>
  remembered(counted, name, async () => {
    const one = CASES[name];
    const truth = await trueLead(one);
    let [covered, misled] = [0, 0];
    for (let seed = 0; seed < LOGS; seed++) {
      const environment = logOfSite(one.site, `${name} ${seed}`, saved);
      const experiment = { environment, policies: one.policies, checkpoints: 1, seed };
      const { policies, hasNoWinner } = await simulate(experiment, {
        baseline: one.policies[0] as string,
        backend: 'auto',
      });
      const { mean, se } = policies[1].final.difference;
      covered += Number(Math.abs(mean - truth) <= 1.96 * se);
      misled += Number(!hasNoWinner && Math.abs(mean) > 1.96 * se && mean * truth <= 0);
    }
    if (isSlow) process.stderr.write(`${name}: of ${LOGS} logs, ${covered} covered and ${misled} misled\n`);
    return { covers: covered / LOGS, misleads: misled / LOGS };
  });

/** The cases' shares, taken together, are within three binomial standard errors of those expected, or better. */
async function expectShares(names: readonly string[]): Promise<number> {
  const found: Pick<Case, 'covers' | 'misleads'>[] = [];
  for (const name of names) found.push(await sharesOf(name));
  const [seen, expected] = [found, names.map((name) => CASES[name])].map((all) => ({
    covers: average(all.map(({ covers }) => covers)),
    misleads: average(all.map(({ misleads }) => misleads)),
  }));
  const logs = LOGS * names.length;
  const least = expected.covers - threeErrors(expected.covers, logs);
  expect(seen.covers).toBeGreaterThanOrEqual(least);
  expect(seen.misleads).toBeLessThanOrEqual(expected.misleads + threeErrors(expected.misleads, logs));
  return (least - 0.8) / threeErrors(0.8, logs);
}

// A single case needs hundreds of logs for its share to be nearly normal.
describeSlow('each kind of log', () =>
  test.each(Object.keys(CASES))('%s', async (name) => void (await expectShares([name])), 20 * MINUTES),
);

test(
  'all kinds together, with a margin that an 80% interval would fail',
  async () => expect(await expectShares(Object.keys(CASES))).toBeGreaterThan(1),
  40 * MINUTES,
);
