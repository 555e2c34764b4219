import { describe, expect, test } from '@jest/globals';
import seedrandom from 'seedrandom';
import { asMetric, defineMetric, type Spec } from '../../src/index.ts';
import { zeros } from '../../src/tensor/index.ts';
import { glrAlarm, klBound, restartedKlUcbTwin, type RestartTwin } from '../support/baseline-twins.ts';
import { armsPulled, curvesOf, scripted, simulateWith, textbook } from '../support/experiments.ts';
import {
  adSwitchTwin,
  adwinAlarms,
  banditOverBanditTwin,
  masterTwin,
  rottingTwin,
  ucbScores,
} from '../support/prior-free-twins.ts';
import { describeFull, testFirst } from '../support/tiers.ts';
import { eachArm, expectTwin, rewardScript, type Sample, type Twin, weighted } from '../support/twins.ts';

type Kind = 'binary' | 'real';

const WASM = { backend: 'wasm' } as const;
const expectSame = (policy: Spec, twin: Twin, rewards: number[][]) => expectTwin(policy, twin, rewards, WASM);

/** The one good arm hands over to the next after each `stretch` of rounds. Real rewards stray outside [0, 1]. */
function handingOver(arms: number, rounds: number, stretch: number, kind: Kind): number[][] {
  const random = seedrandom(`handing over ${arms}`);
  return eachArm(rounds, (round) =>
    eachArm(arms, (arm) => (arm === Math.floor(round / stretch) % arms ? 0.95 : 0.1)).map((mean) =>
      kind === 'binary' ? Number(random() < mean) : Math.fround(mean + 0.4 * random() - 0.2),
    ),
  );
}

const cleared = defineMetric({
  name: 'cleared',
  summary: 'The arms that were restarted, added up over the rounds.',
  create: () =>
    asMetric({
      init: () => zeros(),
      update: (total, { events }) => total.add(events.restarted?.sum() ?? 0),
      curves: (total) => ({ cleared: total }),
    }),
});

/** One trial's pulls, and the rounds of its restarts. Each of those must show as an event for every arm. */
async function restartsOf(policy: Spec, rewards: number[][]): Promise<{ history: Sample[]; rounds: number[] }> {
  const horizon = rewards.length;
  const curves = ['pulls', 'restarts', 'cleared'];
  const result = await simulateWith(
    [scripted(rewards), cleared],
    {
      environment: 'scripted',
      policies: [textbook(policy)],
      horizon,
      trials: 1,
      checkpoints: horizon,
      curves,
      ties: 'first',
    },
    WASM,
  );
  const { restarts, cleared: arms } = result.policies[0].curves;
  expect(arms.mean).toEqual(restarts.mean.map((count) => count * rewards[0].length));
  return {
    history: armsPulled(result).map((arm, round) => ({ round, arm, reward: rewards[round][arm] })),
    rounds: restarts.mean.flatMap((count, round) => (count > (restarts.mean[round - 1] ?? 0) ? [round] : [])),
  };
}

describe.each(['raw-ucb', 'fewa'] as const)('%s', (type) => {
  testFirst(2).each<[number, number, Kind]>([
    [2, 3, 'real'],
    [1, 3, 'real'],
    [1.1, 3, 'binary'],
    [2, 19, 'binary'],
    [1, 19, 'binary'],
    [1.5, 10, 'real'],
  ])('with ratio %d, on %d arms and %s rewards, pulls as its twin does', async (ratio, arms, kind) => {
    const alpha = type === 'fewa' ? 0.3 : 1.4;
    await expectSame(
      { type, ratio, alpha, noiseSd: 0.6 },
      rottingTwin(type, alpha, ratio, 0.6),
      rewardScript(arms, 300, kind),
    );
  });
});

testFirst(1).each(['local', 'global'])('prior-free-glr with %s restarts explores more after each', async (restart) => {
  const [horizon, alarms] = [360, new Set<number>()];
  const rule: RestartTwin = {
    restarted(rewards, { arm, round }, arms) {
      if (!glrAlarm(rewards, 5, 1 / Math.sqrt(horizon))) return [];
      alarms.add(round);
      return restart === 'local' ? [arm] : eachArm(arms, (one) => one);
    },
    forced(round, [since]) {
      const share = 0.5 * Math.sqrt(((1 + alarms.size) * 3 * Math.log(horizon)) / horizon);
      return (restart === 'local' ? round : round - since) % Math.floor(3 / share);
    },
  };
  const policy = { type: 'prior-free-glr', restart, scale: 0.5, every: 5 };
  await expectSame(policy, restartedKlUcbTwin(rule), handingOver(3, horizon, 90, 'binary'));
  expect(alarms.size).toBeGreaterThan(1);
});

testFirst(2).each<[string, number, number, Kind]>([
  ['reset', 3, 3, 'real'],
  ['shrink', 3, 3, 'real'],
  ['reset', 1, 3, 'binary'],
  ['reset', 1, 3, 'real'],
  ['shrink', 1, 3, 'binary'],
  ['shrink', 2, 19, 'binary'],
])(
  'adwin with %s, every %d, on %d arms and %s rewards, restarts when its twin does',
  async (forget, every, arms, kind) => {
    const policy = { type: 'adwin', forget, every, delta: 0.3 };
    const { history, rounds } = await restartsOf(policy, handingOver(arms, 1500, 150, kind));
    expect(rounds).toEqual(adwinAlarms(history, forget, every, 0.3));
    expect(rounds.length).toBeGreaterThan(5);
  },
);

describeFull('in a small run', () => {
  test('adwin gives the same trials from a convex hull as from its log of samples', async () => {
    const policies = [{ type: 'adwin' }, { type: 'adwin', splits: 200 }];
    const experiment = { environment: 'random-piecewise', policies, horizon: 2000, trials: 16, curves: ['restarts'] };
    const [logged, onHull] = curvesOf(await simulateWith([], experiment, WASM));
    expect(onHull).toEqual(logged);
    expect(logged.restarts.mean.at(-1)).toBeGreaterThan(1);
  });
});

describe('bandit-over-bandit', () => {
  const sizes = { horizon: 900, block: 12, sigma: 0.4 };
  const evidence = (samples: Sample[]) => eachArm(3, (arm) => weighted(samples, arm, () => 1));
  const logTime = (samples: Sample[]): number => Math.log(Math.max(1, samples.length));
  testFirst(1).each<[object, Kind, (samples: Sample[]) => number[]]>([
    [{}, 'binary', (samples) => ucbScores(samples, 3, 0.4 ** 2 * 2 * Math.log(2 * 3 * 900 ** 2))],
    [
      { base: 'sliding-window-linear-ucb' },
      'real',
      (samples) => evidence(samples).map(({ count, total }) => total / (1 + count) + 1 / Math.sqrt(1 + count)),
    ],
    [{ width: 'window', alpha: 0.5 }, 'real', (samples) => ucbScores(samples, 3, 0.5 * logTime(samples))],
    [
      { base: 'sliding-window-kl-ucb' },
      'binary',
      (samples) => evidence(samples).map(({ count, total }) => klBound(total, count, logTime(samples))),
    ],
  ])('with %j, on %s rewards, pulls as its twin does', async (params, kind, scores) => {
    const policy = { type: 'bandit-over-bandit', block: 12, noiseSd: 0.4, ...params };
    await expectSame(policy, banditOverBanditTwin(sizes, scores), rewardScript(3, 900, kind));
  });

  test('restarts after each block', async () => {
    const { rounds } = await restartsOf('bandit-over-bandit', rewardScript(3, 50, 'binary'));
    expect(rounds).toEqual([11, 23, 35, 47]);
  });
});

testFirst(1).each<[string, number, Kind]>([
  ['pulls', 3, 'real'],
  ['horizon', 3, 'binary'],
  ['pulls', 19, 'binary'],
])('master with width %s, on %d arms and %s rewards, pulls as its twin does', async (width, arms, kind) => {
  const twin = masterTwin(arms, (pulls) => 0.3 * Math.log(width === 'pulls' ? pulls : 1024 ** 2));
  await expectSame({ type: 'master', alpha: 0.3, width }, twin, rewardScript(arms, 1024, kind));
});

testFirst(1).each<[Parameters<typeof adSwitchTwin>[2], number, Kind]>([
  [{ eviction: 0.5, every: 7, grid: 20, order: 'fewest' }, 3, 'real'],
  [{ eviction: 1, every: 50, grid: 20, order: 'oldest' }, 3, 'binary'],
  [{ eviction: 0.05, every: 3, grid: 30, order: 'fewest' }, 19, 'binary'],
  [{ eviction: 3, every: 1, grid: 15, order: 'oldest' }, 2, 'real'],
])('adswitch with %j, on %d arms and %s rewards, pulls and restarts as its twin does', async (params, arms, kind) => {
  const [policy, rewards] = [{ type: 'adswitch', ...params }, handingOver(arms, 900, 400, kind)];
  const { twin, seen } = adSwitchTwin(arms, 900, params);
  await expectSame(policy, twin, rewards);
  expect((await restartsOf(policy, rewards)).rounds.filter((round) => round < 899)).toEqual(seen.restarts);
  // Among many arms, none has enough samples for a change to show.
  expect([seen.checks.length > 0, seen.restarts.length > 0]).toEqual([true, arms <= 3]);
});
