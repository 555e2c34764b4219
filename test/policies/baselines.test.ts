import { describe, expect, test } from '@jest/globals';
import seedrandom from 'seedrandom';
import { normalScale } from '../../src/bandit/scale.ts';
import { BESSON_PROBLEMS } from '../../src/experiment/presets/baselines.ts';
import { axis, type BackendName, simulate, type Spec, table } from '../../src/index.ts';
import { klReach } from '../../src/policies/parts/kl-index.ts';
import {
  cusumAlarm,
  exp3sTwin,
  glrAlarm,
  klBound,
  klUcbTwin,
  monitoredAlarm,
  normalThompsonTwin,
  only,
  randomArm,
  restartCount,
  restartedKlUcbTwin,
  type RestartTwin,
} from '../support/baseline-twins.ts';
import { curvesOf, final, scripted, simulateWith } from '../support/experiments.ts';
import { expressions, runProgram } from '../support/programs.ts';
import { expectAgreement, expectShare, integrate } from '../support/statistics.ts';
import { describeFirst, describeFull, describeSlow, testFirst } from '../support/tiers.ts';
import { eachArm, expectTwin, rewardScript, type Sample, sum, type Twin, weighted } from '../support/twins.ts';

interface Setup {
  readonly backend: BackendName;
  readonly arms: number;
  readonly kind: 'binary' | 'real';
}

const SETUPS: Setup[] = [
  { backend: 'wasm', arms: 3, kind: 'binary' },
  { backend: 'wasm', arms: 19, kind: 'real' },
  { backend: 'tfjs', arms: 3, kind: 'real' },
];

const MEMORIES = [
  { prefix: '', fields: {}, weight: () => 1 },
  { prefix: 'sliding-window-', fields: { window: 41 }, weight: (age: number) => Number(age < 41) },
  { prefix: 'discounted-', fields: { discount: 0.95 }, weight: (age: number) => 0.95 ** age },
];

/** Every arm's mean flips between about 0.1 and 0.9 several times, so that detectors fire. */
function flippingScript(arms: number, kind: Setup['kind']): number[][] {
  const random = seedrandom('flips');
  return eachArm(400, (round) =>
    eachArm(arms, (arm) => {
      const mean = (Math.floor(round / 90) + arm) % arms === 0 ? 0.9 : 0.1;
      return kind === 'binary' ? Number(random() < mean) : Math.fround(mean + 0.6 * (random() - 0.5));
    }),
  );
}

describeFirst(1).each(SETUPS)(
  'on $backend with $arms arms and $kind rewards, against float64',
  ({ backend, arms, kind }) => {
    const rewards = rewardScript(arms, 200, kind);
    const follows = (policy: Spec, twin: Twin, script = rewards) => expectTwin(policy, twin, script, { backend });

    test.each(MEMORIES)('kl-ucb with $fields', ({ prefix, fields, weight }) =>
      follows({ type: `${prefix}kl-ucb`, level: 0.8, ...fields }, klUcbTwin(0.8, weight)),
    );

    testFirst(1).each(MEMORIES.toReversed())('normal thompson with $fields', ({ prefix, fields, weight }) =>
      follows(
        { type: `${prefix}thompson`, prior: { normal: [0.4, 0.8] }, noiseSd: 0.6, ...fields },
        normalThompsonTwin(0.4, 0.8, 0.6, weight),
      ),
    );

    test('epsilon-greedy', () =>
      follows({ type: 'epsilon-greedy', epsilon: 0.3 }, (history) => {
        const explored = randomArm('policy', 0.3, history.length, arms);
        if (explored !== undefined) return only(explored, arms);
        return eachArm(arms, (arm) => weighted(history, arm, () => 1)).map(({ count, total }) =>
          count === 0 ? Infinity : total / count,
        );
      }));

    test('exp3s', () => follows({ type: 'exp3s', exploration: 0.3, mixing: 0.01 }, exp3sTwin(0.3, { mixing: 0.01 })));

    test('rexp3 under updateEvery weighs rewards by the probabilities that it acted on', () =>
      follows(
        { type: 'rexp3', exploration: 0.5, period: 75, updateEvery: 20 },
        exp3sTwin(0.5, { period: 75, batch: 20 }),
      ));

    test('updateEvery acts on the samples and the time of the last multiple', () =>
      follows({ type: 'sliding-window-kl-ucb', window: 41, updateEvery: 7 }, (history) =>
        klUcbTwin(1, MEMORIES[1].weight)(history.slice(0, history.length - (history.length % 7)), arms),
      ));

    const all = eachArm(arms, (arm) => arm);
    const rules: [string, Spec, RestartTwin][] = [
      [
        'monitored',
        { type: 'monitored', window: 12, threshold: 3.5, exploration: 0.22 },
        {
          restarted: (own) => (monitoredAlarm(own, 12, 3.5) ? all : []),
          forced: (round, [since]) => (round - since) % Math.ceil(arms / 0.22),
        },
      ],
      [
        'cusum',
        { type: 'cusum', warmUp: 7, drift: 0.11, threshold: 1.5, exploration: 0.2 },
        {
          restarted: (own, { arm }) => (cusumAlarm(own, 7, 0.11, 1.5) ? [arm] : []),
          forced: (round) => randomArm('policy/cusum', 0.2, round, arms),
          time: (_, kept) => kept.flat().length,
        },
      ],
      [
        'glr, local',
        { type: 'glr', delta: 1, every: 3, exploration: 0.22 },
        {
          restarted: (own, { arm }) => (glrAlarm(own, 3, 1) ? [arm] : []),
          forced: (round) => round % Math.floor(arms / 0.22),
        },
      ],
      [
        'glr, global, over a window',
        {
          type: 'glr',
          restart: 'global',
          delta: 1,
          every: 1,
          exploration: 0.22,
          base: { type: 'sliding-window-kl-ucb', window: 60 },
        },
        {
          restarted: (own) => (glrAlarm(own, 1, 1) ? all : []),
          forced: (round, [since]) => (round - since) % Math.floor(arms / 0.22),
          window: 60,
        },
      ],
      [
        'periodic-restart',
        { type: 'periodic-restart', period: 70 },
        { restarted: (_, { round }) => ((round + 1) % 70 === 0 ? all : []) },
      ],
    ];

    test.each(rules)('%s', async (_, policy, rule) => {
      const history = await follows(policy, restartedKlUcbTwin(rule), flippingScript(arms, kind));
      expect(restartCount(rule, history, arms)).toBeGreaterThan(0);
    });

    test('oracle-restart over a window forgets one arm at a time', () => {
      const steps = eachArm(200, (round) => eachArm(arms, (arm) => ((Math.floor(round / (31 + arm)) + arm) % 4) / 4));
      const changing = (round: number) => all.filter((arm) => steps[round + 1]?.[arm] !== steps[round][arm]);
      const rule = {
        restarted: (_: number[], { round }: Sample) => changing(round),
        time: (t: number) => t,
        window: 45,
      };
      const base = { type: 'sliding-window-kl-ucb', window: 45 };
      return follows({ type: 'oracle-restart', base }, restartedKlUcbTwin(rule), steps);
    });
  },
);

describe('on real rewards far from 0, against float64', () => {
  const [ARMS, NOISE] = [3, 6];
  const rewards = flippingScript(ARMS, 'real').map((row) => row.map((reward) => Math.fround(500 + 20 * reward)));
  const facts = { scale: normalScale([502, 518], NOISE) };
  const sinceRestart = (alarm: (own: number[]) => boolean) => (history: readonly Sample[]) => {
    const kept = eachArm(ARMS, (): number[] => []);
    for (const { arm, reward } of history) if (alarm((kept[arm] = [...kept[arm], reward]))) kept[arm] = [];
    return kept;
  };
  const mean = (values: number[]): number => sum(values) / values.length;
  const normalAlarm = (own: number[]): boolean =>
    own.slice(1).some((_, i) => {
      const [s, n] = [i + 1, own.length];
      const ratio = (((s * (n - s)) / n) * (mean(own.slice(0, s)) - mean(own.slice(s))) ** 2) / (2 * NOISE ** 2);
      return ratio > Math.log(3 * n ** 1.5);
    });
  const greedy = { type: 'epsilon-greedy', epsilon: 0 };

  test.each<[Spec, (own: number[]) => boolean]>([
    [{ type: 'glr', delta: 1, every: 1, exploration: 0, base: greedy }, normalAlarm],
    [
      { type: 'cusum', warmUp: 7, changes: 1, exploration: 0, base: greedy },
      (own) => cusumAlarm(own, 7, 0.1 * 2 * NOISE, Math.log(400) * 2 * NOISE),
    ],
  ])('%j goes by the noise', async (policy, alarm) => {
    const kept = sinceRestart(alarm);
    const twin: Twin = (history) => kept(history).map((own) => (own.length > 0 ? mean(own) : Infinity));
    const history = await expectTwin(policy, twin, rewards, { facts });
    expect(kept(history).flat().length).toBeLessThan(history.length);
  });
});

test("KL-UCB's bound is within 2e-6 of its distance from the mean to 1, a thirtieth of what 14 bisections leave", async () => {
  const means = [1e-18, 1e-7, 1e-3, 0.03, 0.25, 0.5, 0.9, 0.999];
  const cases = means.flatMap((p) => [0, 1e-7, 1e-5, 1e-3, 0.03, 0.5, 3, 1e4, 1e31].map((d) => [p, 1 - p, d]));
  const along = axis('cases', cases.length);
  const [p, complement, d] = [0, 1, 2].map((i) =>
    table(
      [along],
      cases.map((one) => one[i]),
    ),
  );
  const reaches = await runProgram(
    'wasm',
    expressions(() => [klReach(p, complement, d)]),
  );
  cases.forEach(([mean, rest, allowed], i) => {
    const exact = allowed === 0 ? mean : klBound(mean, 1, allowed);
    expect(Math.abs(-Math.expm1(-reaches[i][0]) - exact)).toBeLessThan(2e-6 * rest);
  });
});

describe('Thompson sampling with Beta priors, beside a known arm of mean 0.6', () => {
  const rewards = [1, 1, 0, 1, 0, 0, 1, 1].map((reward) => [0, reward]);
  const aboveKnown = (a: number, b: number): number => {
    const density = (x: number): number => x ** (a - 1) * (1 - x) ** (b - 1);
    return integrate(density, 0.6, 1, 400) / integrate(density, 0, 1, 1000);
  };

  testFirst(1).each([
    { type: 'discounted-thompson', discount: 0.6, weight: (age: number) => 0.6 ** age },
    { type: 'thompson', weight: () => 1 },
    { type: 'sliding-window-thompson', window: 2, weight: (age: number) => Number(age < 2) },
  ])('$type pulls as often as a sum over all paths says', async ({ weight, ...policy }) => {
    const pullsFrom = (history: Sample[]): number => {
      const round = history.length;
      if (round === rewards.length) return 0;
      const { count, total } = weighted(history, 1, weight);
      const chance = aboveKnown(3 + total, 2 + count - total);
      const after = (arm: number): number => arm + pullsFrom([...history, { round, arm, reward: rewards[round][arm] }]);
      return sum([(1 - chance) * after(0), chance * after(1)]);
    };
    const result = await simulateWith([scripted(rewards)], {
      environment: 'scripted',
      policies: [{ ...policy, prior: [0.6, { beta: [3, 2] }] }],
      horizon: rewards.length,
      trials: 500_000,
      checkpoints: 1,
      curves: ['pulls'],
    });
    expectAgreement(final(result, 'pulls-2'), pullsFrom([]));
  });

  describeFull('with shapes below 1', () => {
    test("Jeffreys' prior follows the arcsine law", async () => {
      const result = await simulate({
        environment: { type: 'bernoulli', means: [0, 1] },
        policies: [{ type: 'thompson', prior: [0.6, { beta: [0.5, 0.5] }] }],
        horizon: 1,
        trials: 500_000,
      });
      expectShare(final(result, 'reward').mean * 500_000, 500_000, 1 - (2 / Math.PI) * Math.asin(Math.sqrt(0.6)));
    });
  });
});

describeSlow('on problem 1', () => {
  const run = (policies: Spec[], environment = BESSON_PROBLEMS[0]) =>
    simulate({ environment, policies, horizon: 5000, trials: 16, curves: ['restarts'] });

  test('restarts are counted, and only where a rule makes them', async () => {
    const result = await run(['oracle-restart', { type: 'periodic-restart', period: 600 }, 'kl-ucb']);
    const { mean } = result.policies[0].curves.restarts;
    expect(mean).toEqual(result.rounds.map((round) => Math.min(4, Math.floor(round / 1000))));
    expect(final(result, 'restarts', 1)).toMatchObject({ mean: 8, sd: 0 });
    expect(result.policies[2].curves.restarts).toBeUndefined();
  });

  test('updateEvery: 1 is the plain policy, and a policy that ignores feedback ignores updateEvery', async () => {
    const [a, b, c, d] = curvesOf(
      await run(['ucb', { type: 'ucb', updateEvery: 1 }, 'uniform', { type: 'uniform', updateEvery: 50 }]),
    );
    expect(b).toEqual(a);
    expect(d).toEqual(c);
  });
});
