import { afterEach, describe, expect, jest, test } from '@jest/globals';
import seedrandom from 'seedrandom';
import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import { axis, simulate, type Spec, zeros } from '../../src/index.ts';
import { ar1Deviation } from '../../src/inference/ar1.ts';
import { catalogueWith } from '../../src/node/plugins.ts';
import { ProgramBuilder } from '../../src/tensor/program.ts';
import { Random } from '../../src/tensor/random.ts';
import { final, scripted, textbook } from '../support/experiments.ts';
import { type Columns, stateAfter } from '../support/plans.ts';
import { runProgram } from '../support/programs.ts';
import { estimate, expectAgreement, expectRelativelyClose, expectShare } from '../support/statistics.ts';
import { describeFirst, describeFull, describeSlow, testFirst } from '../support/tiers.ts';
import { eachArm, sum } from '../support/twins.ts';

const LONG = 1e7;
const constantRewards = (...means: number[]): Spec => ({ type: 'gaussian', means, noiseSd: 0 });
const longRun = (environment: Spec, policy: Spec) => ({ environment, policies: [policy], horizon: LONG, trials: 1 });

/** Every sum of rewards in a policy's state, with the count that is kept beside it. */
function sumsIn(state: Columns): { total: number; count: number }[] {
  const sums = Object.keys(state).flatMap((name) => {
    const [, part, arm] = /^(policy.*)\.total\.value(-\d+)$/.exec(name) ?? [];
    if (!part) return [];
    const [count] = state[`${part}.count${arm}`] ?? state[`${part}.count.value${arm}`];
    return [{ total: state[name][0], count }];
  });
  expect(sums).not.toHaveLength(0);
  return sums;
}

test('a regret of 0.1 a round comes to 1e6 in 1e7 rounds, under every notion', async () => {
  const regret = BUILT_IN.regrets.map(({ name }) => name);
  const result = await simulate({ ...longRun(constantRewards(0.1, 0.2), 'fixed'), regret, checkpoints: 1 });
  for (const curve of ['reward', 'expected-reward', ...regret.map((name) => `${name}-regret`)])
    expectRelativelyClose(final(result, curve).mean, 1e6, 2e-7);
});

describe("a policy's own sums over 1e7 rounds", () => {
  /** UCB's regret in float64, on means of 0.69 and 0.70. */
  function ucbRegret(noise: () => number): number {
    let [worse, worseTotal, better, betterTotal] = [1, 0.69 + noise(), 1, 0.7 + noise()];
    for (let t = 2; t < LONG; t++) {
      const reach = 2 * Math.log(t);
      if (worseTotal / worse + Math.sqrt(reach / worse) > betterTotal / better + Math.sqrt(reach / better)) {
        worse++;
        worseTotal += 0.69 + noise();
      } else {
        better++;
        betterTotal += 0.7 + noise();
      }
    }
    return 0.01 * worse;
  }

  test('UCB tells 0.69 from 0.70 as float64 does', async () => {
    const result = await simulate(longRun(constantRewards(0.69, 0.7), { type: 'ucb', alpha: 2 }));
    // An index is rounded to 6e-8, against a gap of 0.01 that enters the regret squared.
    expectRelativelyClose(
      final(result, 'dynamic-regret').mean,
      ucbRegret(() => 0),
      1e-4,
    );
  });

  describeSlow('with noise', () => {
    test('UCB tells 0.69 from 0.70 as float64 does', async () => {
      const random = seedrandom.alea('noise');
      const noise = () => 0.1 * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
      const twin = estimate(eachArm(8, () => ucbRegret(noise)));
      const environment = { type: 'gaussian', means: [0.69, 0.7], noiseSd: 0.1 };
      const result = await simulate({ ...longRun(environment, { type: 'ucb', alpha: 2 }), trials: 32 });
      expectAgreement(final(result, 'dynamic-regret'), twin.mean, twin.se);
    });
  });

  testFirst(1).each<Spec>([
    'epsilon-greedy',
    'kl-ucb',
    'thompson',
    { type: 'thompson', prior: { beta: [1, 1] } },
    { type: 'weighted-ucb', weights: 'since-change' },
    { type: 'weighted-ucb', weights: 'horizon-window', exponent: 1.2 },
    { type: 'sliding-window-ucb', window: 500_000 },
    { type: 'cusum', base: 'ucb' },
    { type: 'monitored', base: 'ucb' },
    { type: 'glr', base: 'ucb', every: 1000 },
    { type: 'oracle-restart', base: 'ucb' },
  ])('%j still sees a mean of 0.7, and no change', async (policy) => {
    const state = await stateAfter(longRun(constantRewards(0.7), textbook(policy)));
    for (const { total, count } of sumsIn(state)) expectRelativelyClose(total / count, 0.7, 2e-7);
    expect(state['policy.restarts']?.[0] ?? 0).toBe(0);
  });

  test("Exp3's log-weights gain r at every pull, when pulls are uniform", async () => {
    const state = await stateAfter(longRun(constantRewards(0.7, 0.1), textbook({ type: 'exp3', exploration: 1 })));
    expectRelativelyClose(state['policy.value-1'][0], 0.7 * state['pulls-1'][0], 2e-7);
    expectRelativelyClose(state['policy.value-2'][0], 0.1 * state['pulls-2'][0], 2e-7);
  });

  test("with no rewards, Exp3.S's weights draw together by 1 + e mixing a round", async () => {
    const environment = { type: 'piecewise', segments: [{ rounds: 20, means: [1, 0] }, { means: [0, 0] }] };
    const experiment = longRun(environment, { type: 'exp3s', exploration: 0.2, mixing: 1e-8 });
    const gapAfter = async (rounds: number): Promise<number> => {
      const state = await stateAfter(experiment, { rounds });
      return state['policy.value-1'][0] - state['policy.value-2'][0];
    };
    expectRelativelyClose((await gapAfter(LONG)) / (await gapAfter(20)), (1 + Math.E * 1e-8) ** (20 - LONG), 1e-5);
  });
});

describe('a probability of 1e-9', () => {
  const [q, trials] = [1e-9, 1_000_000];
  const leaving = [
    [1 - q, q],
    [0, 1],
  ];
  const once = (environment: Spec, policy: Spec = 'fixed') => ({ environment, policies: [policy], trials });
  afterEach(() => void jest.restoreAllMocks());

  /** So rare an event needs a first word of 0. Given that word, its probability is 2^23 times as large. */
  function givenFirstWordZero(draw: string): void {
    const { uniform } = Random.prototype;
    jest.spyOn(Random.prototype, 'uniform').mockImplementation(function (this: Random, name, ...axes) {
      return uniform.call(this, name, ...axes).mul(Number(name !== draw));
    });
  }

  const secondArm = (type: string, field: string) =>
    once({ type: 'bernoulli', means: [1, 0] }, { type, [field]: q, ...(type === 'cusum' && { base: 'fixed' }) });

  testFirst(2).each([
    { draw: 'success', of: 'reward.value', experiment: once({ type: 'bernoulli', means: [q] }) },
    {
      draw: 'leave',
      of: 'environment-1',
      experiment: once({ type: 'hidden-markov', initial: [1, 0], transition: leaving, means: [[0], [1]] }),
    },
    {
      draw: 'leave',
      of: 'reward.value',
      experiment: once({ type: 'markov', arms: 1, clock: 'pulls', chains: { transition: leaving } }),
    },
    // A random pull is of arm 2 half the time.
    { draw: 'explore', of: 'pulls-2', p: q / 2, experiment: secondArm('cusum', 'exploration') },
    {
      draw: 'explore',
      of: 'pulls-2',
      p: q / 2,
      experiment: { ...secondArm('epsilon-greedy', 'epsilon'), ties: 'first' as const },
    },
  ])('is kept by $experiment.policies.0 in $experiment.environment.type', async ({ draw, of, p = q, experiment }) => {
    givenFirstWordZero(draw);
    expectShare(sum([...(await stateAfter(experiment))[of]]), trials, p * 2 ** 23);
  });

  test('is kept by modulated-bernoulli', async () => {
    givenFirstWordZero('redraw');
    const experiment = once({ type: 'modulated-bernoulli', arms: 1, prior: { choice: [0, 1] }, q });
    const rewards = (await stateAfter(experiment, { rounds: 2 }))['reward.value'];
    expectShare(rewards.filter((total) => total === 1).length, trials, (q / 2) * 2 ** 23);
  });

  test("as is random-piecewise's one change in 1e7 rounds", async () => {
    givenFirstWordZero('change');
    const experiment = { ...once({ type: 'random-piecewise', changes: 1 }), horizon: LONG };
    const left = (await stateAfter(experiment, { rounds: 1 }))['environment.left'];
    expectShare(trials - sum([...left]), trials, 2 ** 23 / (LONG - 1));
  });

  const known = { initial: [1], transition: [[1]], means: [0.4] };
  const switching = [
    [1 - q / 2, q / 2],
    [q / 2, 1 - q / 2],
  ];
  testFirst(1).each([
    { type: 'modulated-bernoulli', prior: [0.4, { choice: [0, 1] }], q: [0, q] },
    { type: 'hidden-markov', chains: [known, { initial: [0.5, 0.5], transition: switching, means: [0, 1] }] },
  ])("moves the belief of $type's filter", async (model) => {
    const state = await stateAfter(longRun({ type: 'bernoulli', means: [1, 0] }, { type: 'posterior-greedy', model }));
    const risen = -Math.expm1(LONG * Math.log1p(-q)) / 2;
    expect(state['pulls-2'][0]).toBe(1);
    expectRelativelyClose(state['policy.value-2-1'][0], 1 - risen, 2e-7);
    expectRelativelyClose(state['policy.value-2-2'][0], risen, 1e-6);
  });
});

describeFirst(1).each([1 - 1e-7, 1 - 1e-6])('a decay of %d a round', (gamma) => {
  testFirst(1).each(['ucb', 'kl-ucb', 'thompson'])("gives discounted-%s a geometric series' count", async (type) => {
    const state = await stateAfter(longRun(constantRewards(0.7), { type: `discounted-${type}`, discount: gamma }));
    const [{ count, total }] = sumsIn(state);
    const series = (1 - gamma ** LONG) / (1 - gamma);
    expectRelativelyClose(count, series, 1e-6);
    expectRelativelyClose(total, 0.7 * series, 1e-6);
  });

  test('gives the discrepancy of discounted weights', async () => {
    const half = LONG / 2;
    const environment = { type: 'piecewise', segments: [{ rounds: half, means: [0] }, { means: [1] }] };
    const experiment = longRun(environment, { type: 'discounted-ucb', discount: gamma });
    // D is the share of the weight that lies before the change.
    let [before, after, expected] = [(1 - gamma ** half) / (1 - gamma), 0, 0];
    for (let round = 0; round < half; round++) {
      expected += before / (before + after);
      before *= gamma;
      after = after * gamma + 1;
    }
    const result = await simulate({ ...experiment, curves: ['discrepancy'] });
    expectRelativelyClose(final(result, 'discrepancy').mean, expected, 1e-6);
  });

  /** Two AR(1) paths with the same noise, one from 0 and one from 1. */
  async function twoPaths(rounds: number, trials: number): Promise<number[][]> {
    const arms = axis('arms', 1);
    const { advance } = ar1Deviation({ gamma, sd: 1 }, arms);
    const builder = new ProgramBuilder();
    const { state } = builder.scan(rounds, [zeros(arms), zeros(arms).add(1)], (paths, round) =>
      paths.map((path) => advance(path, builder.random('environment', round))),
    );
    const program = builder.finish({ low: state[0], high: state[1] }, [rounds]);
    return (await runProgram('native', program, trials)).map((values) => [...values]);
  }

  test('makes AR(1) forget its start as gamma^t, and gain a variance of 1 - gamma^2t', async () => {
    const rounds = Math.round(1 / (1 - gamma));
    const [low, high] = await twoPaths(rounds, 16);
    expectAgreement(estimate(high.map((end, trial) => end - low[trial])), gamma ** rounds);
    const [early] = await twoPaths(100, 100_000);
    expectAgreement(estimate(early.map((value) => value ** 2)), 1 - gamma ** 200);
  });

  testFirst(1).each([gamma, 1])('leaves the Kalman filter at gamma %d equal to float64', async (own) => {
    const [priors, rewards] = [
      [0, 1],
      [1.7, -7],
    ];
    const model = { type: 'ar1', gamma: own, means: priors };
    const state = await stateAfter(longRun(constantRewards(...rewards), { type: 'posterior-greedy', model }));
    // Arm 2 is pulled in the first round, and is idle from then on.
    expect(state['pulls-2'][0]).toBe(1);
    for (const arm of [0, 1]) {
      let [deviation, variance] = [0, 1];
      for (let round = 0; round < LONG; round++) {
        const gain = (round === 0) === (arm === 1) ? variance / (variance + 1) : 0;
        deviation = own * (deviation + gain * (rewards[arm] - priors[arm] - deviation));
        variance = own * own * variance * (1 - gain) + (1 - own) * (1 + own);
      }
      expectRelativelyClose(state[`policy.deviation.value-${arm + 1}`][0], deviation, 1e-5);
      expectRelativelyClose(state[`policy.variance.value-${arm + 1}`][0], variance, 1e-5);
    }
  });
});

describe('a window that 100,000 real rewards have passed through keeps no trace of them', () => {
  const random = seedrandom('window');
  const rewards = [...eachArm(100_000, () => [random(), random()]), ...eachArm(5000, () => [0, 0])];
  const stateOf = async (policy: Spec): Promise<Columns> =>
    stateAfter(
      { environment: 'scripted', policies: [policy], horizon: rewards.length },
      { catalogue: await catalogueWith([scripted(rewards)]) },
    );
  // Plain float32 leaves about 1e-4.
  const TRACE = 1e-9;

  testFirst(1).each<Spec>([
    ...['sliding-window-ucb', 'sliding-window-kl-ucb', 'sliding-window-thompson', 'approx-discrepancy-ucb'].map(
      (type) => ({ type, window: 50 }),
    ),
    { type: 'inter-discrepancy-ucb', windows: [10, 50] },
    { type: 'weighted-ucb', weights: 'drift-window', exponent: 0.5 },
  ])('%j', async (policy) => {
    for (const { total } of sumsIn(await stateOf(policy))) expect(Math.abs(total)).toBeLessThan(TRACE);
  });

  test('monitored', async () => {
    const state = await stateOf({ type: 'monitored', base: 'uniform', threshold: 1000, exploration: 0 });
    for (const arm of [1, 2]) expect(Math.abs(state[`policy.watch.difference.value-${arm}`][0])).toBeLessThan(TRACE);
  });
});

describe('among 1000 arms with a discount of 0.9, whose weights underflow', () => {
  const pullsOf = async (type: string, horizon: number, means: unknown): Promise<number[]> => {
    const environment = { type: 'gaussian', arms: 1000, means, noiseSd: 0 };
    const state = await stateAfter({ environment, policies: [{ type, discount: 0.9 }], horizon, ties: 'first' });
    return eachArm(1000, (arm) => state[`pulls-${arm + 1}`][0]);
  };

  testFirst(1).each(['discounted-ucb', 'discounted-kl-ucb'])(
    '%s takes them in turn, as the longest idle has the widest interval',
    async (type) => expect(new Set(await pullsOf(type, 5000, 0.5))).toEqual(new Set([5])),
  );

  describeFull('discounted-thompson', () => {
    test('falls back on the prior, and so pulls equal arms equally', async () => {
      const pulls = await pullsOf('discounted-thompson', 30_000, 0.5);
      expect(Math.min(...pulls)).toBeGreaterThan(0);
      expectShare(sum(pulls.slice(0, 500)), 30_000, 0.5);
    });
  });
});
