import { describe, expect, test } from '@jest/globals';
import { type Experiment, simulate, type Spec } from '../../src/index.ts';
import { only, randomArm } from '../support/baseline-twins.ts';
import { final } from '../support/experiments.ts';
import { planned, stateAfter } from '../support/plans.ts';
import { stepwise } from '../support/prior-free-twins.ts';
import { referenceDraw } from '../support/reference-philox.ts';
import { expectAgreement, expectRelativelyClose } from '../support/statistics.ts';
import { describeSlow } from '../support/tiers.ts';
import { drawnFrom, eachArm, expectTwin, rewardScript, sum, weighted } from '../support/twins.ts';

const WASM = { backend: 'wasm' } as const;
const exactly = (...means: number[]): Spec => ({ type: 'gaussian', means, noiseSd: 0 });
const run = (environment: Spec, policy: Spec, more: Partial<Experiment>) =>
  simulate({ environment, policies: [policy], curves: ['pulls', 'restarts'], ...more }, WASM);
const normalized = (weights: number[]): number[] => weights.map((weight) => weight / sum(weights));

describe('explore-then-commit', () => {
  test('commits to the worse arm as often as two binomials say, and stays there after a tie', async () => {
    const binomial = (p: number): number[] => [1, 3, 3, 1].map((ways, k) => ways * p ** k * (1 - p) ** (3 - k));
    const wrong = sum(
      binomial(0.4).flatMap((p, i) => binomial(0.6).map((q, j) => (p * q * (Math.sign(i - j) + 1)) / 2)),
    );
    const coins = { type: 'bernoulli', means: [0.4, 0.6] };
    const result = await run(coins, { type: 'explore-then-commit', pulls: 3 }, { horizon: 56, trials: 20_000 });
    const pulls = final(result, 'pulls-1');
    expectAgreement(pulls, 3 + 50 * wrong);
    // Each trial pulls it 3 times or 53, so the variance follows from the mean.
    expectRelativelyClose(pulls.sd ** 2, (pulls.mean - 3) * (53 - pulls.mean), 1e-3);
  });

  test.each<[string, object, Partial<Experiment>, number[]]>([
    ['once', {}, {}, [4, 92, 4, 0]],
    ['in every 40 rounds', { every: 40 }, {}, [12, 76, 12, 2]],
    // The last of the 12 rewards comes after round 18.
    ['until late feedback is in', {}, { delay: 6 }, [6, 88, 6, 0]],
    ['two at a time', {}, { plays: 2 }, [4, 98, 98, 0]],
  ])('tests the arms in turn, %s', async (_, params, rounds, expected) => {
    const policy = { type: 'explore-then-commit', pulls: 4, ...params };
    const result = await run(exactly(0.1, 0.9, 0.5), policy, { horizon: 100, trials: 4, ...rounds });
    const { curves } = result.policies[0];
    const counts = ['pulls-1', 'pulls-2', 'pulls-3', 'restarts'].map((name) => curves[name]?.mean.at(-1) ?? 0);
    expect(counts).toEqual(expected);
  });

  test('says so if it can never commit', () => {
    const policies = [{ type: 'explore-then-commit', pulls: 10, every: 20 }];
    expect(planned({ environment: exactly(0, 1), policies }).outline.notices).toEqual([
      expect.stringMatching(/never commits/),
    ]);
  });
});

describe('softmax', () => {
  const chances = normalized([0.2, 0.5, 0.9].map((mean) => Math.exp(mean / 0.4)));
  const policy = { type: 'softmax', temperature: 0.4 };

  test('tries each arm, and then draws by exp(mean / temperature), however large the means', async () => {
    const result = await run(exactly(1000.2, 1000.5, 1000.9), policy, { horizon: 203, trials: 500 });
    chances.forEach((chance, arm) => expectAgreement(final(result, `pulls-${arm + 1}`), 1 + 200 * chance));
  });

  test('draws two plays one after the other', async () => {
    const result = await run(exactly(0.2, 0.5, 0.9), policy, {
      horizon: 202,
      trials: 500,
      plays: 2,
      checkpoints: [2, 202],
    });
    chances.forEach((p, arm) => {
      const second = sum(chances.map((q, first) => (first === arm ? 0 : (q * p) / (1 - q))));
      const { mean, se } = result.policies[0].curves[`pulls-${arm + 1}`];
      expectAgreement({ mean: mean[1] - mean[0], se: se[1] }, 200 * (p + second));
    });
  });

  test('pulls as its twin does on 0/1 rewards', async () => {
    const twin = (history: Parameters<typeof weighted>[0]): number[] => {
      const means = eachArm(3, (arm) => weighted(history, arm, () => 1)).map(({ count, total }) =>
        count ? total / count : Infinity,
      );
      if (means.includes(Infinity)) return means;
      return drawnFrom(
        normalized(means.map((mean) => Math.exp(mean / 0.4))),
        referenceDraw('uniform', 'policy/arm', history.length),
      );
    };
    await expectTwin(policy, twin, rewardScript(3, 300, 'binary'), WASM);
  });
});

test.each([true, false])('gradient with baseline %s pulls as its twin does', async (baseline) => {
  const [preferences, rewards] = [[0, 0, 0], [] as number[]];
  const chances = (): number[] => normalized(preferences.map(Math.exp));
  const twin = stepwise(
    ({ arm, reward }) => {
      const usual = !baseline ? 0 : rewards.length > 0 ? sum(rewards) / rewards.length : reward;
      chances().forEach((p, one) => (preferences[one] += 0.2 * (reward - usual) * (Number(one === arm) - p)));
      rewards.push(reward);
    },
    (round) => drawnFrom(chances(), referenceDraw('uniform', 'policy/arm', round)),
  );
  await expectTwin({ type: 'gradient', stepSize: 0.2, baseline }, twin, rewardScript(3, 300, 'real'), WASM);
});

test.each<{ decay?: number; stepSize?: number; initial?: number }>([
  { decay: 0.99, stepSize: 0.2 },
  { stepSize: 0.1, initial: 5 },
  { initial: 0.4 },
])('epsilon-greedy with %j pulls as its twin does', async (params) => {
  const { decay = 1, stepSize, initial } = params;
  const [estimates, counts] = [eachArm(4, () => initial ?? Infinity), eachArm(4, () => 0)];
  const twin = stepwise(
    ({ arm, reward }) => {
      const [old, step] = [estimates[arm], stepSize ?? 1 / ++counts[arm]];
      estimates[arm] = old === Infinity ? reward : old + step * (reward - old);
    },
    (round) => {
      const forced = randomArm('policy', 0.3 * decay ** round, round, 4);
      return forced === undefined ? estimates : only(forced, 4);
    },
  );
  await expectTwin({ type: 'epsilon-greedy', epsilon: 0.3, ...params }, twin, rewardScript(4, 300, 'real'), WASM);
});

describeSlow('over ten million rounds', () => {
  const horizon = 1e7;

  test("epsilon-greedy's tiny steps still add up", async () => {
    const policies = [{ type: 'epsilon-greedy', stepSize: 1e-7, initial: 100 }];
    const state = await stateAfter({ environment: exactly(101), policies, horizon });
    expect(state['policy.value.value-1'][0]).toBeCloseTo(101 - Math.exp(-1), 4);
  });

  test('a decay next to 1 still counts', async () => {
    const policies = [{ type: 'epsilon-greedy', epsilon: 0.1, decay: 1 - 2e-8 }];
    const result = await simulate({ environment: exactly(0, 1), policies, horizon, trials: 16 });
    expectAgreement(final(result, 'dynamic-regret'), (0.05 * -Math.expm1(-0.2)) / 2e-8, 0, 1);
  });

  test("gradient's pulls of a worse arm grow as ln t / (2 stepSize gap)", async () => {
    const experiment = { environment: exactly(0, 1), policies: [{ type: 'gradient', stepSize: 0.01 }], trials: 16 };
    const { mean, se } = (await simulate({ ...experiment, horizon, checkpoints: [1e6, 1e7] })).policies[0].curves[
      'dynamic-regret'
    ];
    expectAgreement({ mean: mean[1] - mean[0], se: Math.hypot(...se) }, Math.log(10) / 0.02);
  });
});
