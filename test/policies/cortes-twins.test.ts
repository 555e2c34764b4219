import { describe, expect, test } from '@jest/globals';
import { asPolicy } from '../../src/bandit/policy.ts';
import { traceTrial } from '../../src/experiment/trial-trace.ts';
import {
  asWeighting,
  type BackendName,
  definePolicy,
  type Experiment,
  simulate,
  type Spec,
  weightedUcbPolicy,
  type Weighting,
  z,
  zeros,
} from '../../src/index.ts';
import { catalogueWith } from '../../src/node/plugins.ts';
import { slidingWindow } from '../../src/policies/parts/memory.ts';
import { chooseBackend } from '../../src/runtime/choose.ts';
import { final } from '../support/experiments.ts';
import { planned } from '../support/plans.ts';
import { expectRelativelyClose } from '../support/statistics.ts';
import { eachArm, sum } from '../support/twins.ts';

// The paper's formulas in float64, with explicit weight vectors over one traced trial.

const [ARMS, HORIZON, ALPHA] = [4, 300, 2.2];

interface Pull {
  readonly round: number;
  readonly reward: number;
  readonly mean: number;
}

/** Unscaled weights on an arm's pulls, at the start of `round`, where its next mean is `next`. */
type Weights = (pulls: Pull[], round: number, next: number) => number[];

const uniform: Weights = (pulls) => pulls.map(() => 1);
const last =
  (count: (pulls: number) => number): Weights =>
  (pulls) =>
    pulls.map((_, i) => Number(i >= pulls.length - count(pulls.length)));
const window =
  (rounds: number): Weights =>
  (pulls, now) =>
    pulls.map(({ round }) => Number(round >= now - rounds));
const sinceChange: Weights = (pulls, _, next) => pulls.map(({ mean }) => Number(mean === next));
const sameState: Weights = (pulls) =>
  pulls.map((_, i) => Number((pulls[i - 1]?.reward ?? 0) === pulls[pulls.length - 1].reward));
const byAge =
  (weight: (age: number) => number): Weights =>
  (pulls) =>
    pulls.map((_, i) => weight(pulls.length - 1 - i));

const geometric = definePolicy({
  type: 'geometric',
  summary: "Weights that shrink by 0.9 with each of the arm's pulls.",
  params: z.object({ alpha: z.number() }),
  create: ({ alpha }, setting) =>
    weightedUcbPolicy(
      setting,
      asWeighting({
        init: () => ({ weights: zeros(setting.arms), squares: zeros(setting.arms), samples: zeros(setting.arms) }),
        recall: ({ weights, squares, samples }) => ({
          count: weights.square().div(squares.maximum(1)),
          total: samples.mul(weights).div(squares.maximum(1)),
        }),
        learn: ({ weights, squares, samples }, { arm }, sample) => ({
          weights: weights.setAt(arm, weights.at(arm).mul(0.9).add(1)),
          squares: squares.setAt(arm, squares.at(arm).mul(0.81).add(1)),
          samples: samples.setAt(arm, samples.at(arm).mul(0.9).add(sample)),
        }),
      }),
      { alpha },
    ),
});

/** Each round's pulled arm and, for each arm, its mean, its pulls and what each weight vector makes of them. */
async function replay(experiment: Experiment, families: Weights[], backend: BackendName) {
  const catalogue = await catalogueWith([geometric]);
  const [{ columns }] = await traceTrial(planned(experiment, catalogue), 1, await chooseBackend({ backend }));
  const pulls = eachArm(ARMS, (): Pull[] => []);
  return eachArm(experiment.horizon ?? 0, (round) => {
    const arms = eachArm(ARMS, (arm) => {
      const mean = columns[`mean-${arm + 1}`][round];
      const views = families.flatMap((weights) => {
        const raw = weights(pulls[arm], round, mean);
        const q = raw.map((weight) => weight / sum(raw));
        const weigh = (part: keyof Pull): number => sum(q.map((weight, s) => weight * pulls[arm][s][part]));
        return sum(raw) > 0
          ? [{ estimate: weigh('reward'), norm: Math.hypot(...q), discrepancy: mean - weigh('mean'), weights }]
          : [];
      });
      return { mean, views, count: pulls[arm].length };
    });
    const pulled = columns.arm[round] - 1;
    pulls[pulled].push({ round, reward: columns.reward[round], mean: arms[pulled].mean });
    return { round, pulled, arms };
  });
}

type Round = Awaited<ReturnType<typeof replay>>[number];
const reach = (time: number): number => Math.sqrt(ALPHA * Math.log(Math.max(1, time)));

/** Theorems 1 to 7 on one path. `bestOf` is each round's best arm, or the best in hindsight. */
function boundOf(rounds: Round[], type: string, families: number, bestOf: (round: Round) => number): number {
  const tail = ALPHA / (ALPHA - 2);
  const constant = type.startsWith('inter')
    ? 2 * tail + families / (ALPHA - 1)
    : type.startsWith('approx')
      ? 2 * tail
      : tail;
  const perArm = eachArm(ARMS, (arm) => {
    const terms = rounds.flatMap((round) => {
      const [own, best] = [round.arms[arm], round.arms[bestOf(round)]];
      const gap = best.mean - own.mean;
      if (gap <= 0 || own.views.length === 0 || best.views.length === 0) return [];
      const ratios = best.views.map((leader) =>
        Math.min(
          ...own.views.flatMap((upper) =>
            own.views.map((lower) => {
              const width = upper.estimate - lower.estimate + (upper.norm + lower.norm) * reach(HORIZON);
              const lead = type === 'discrepancy-ucb' ? 0 : leader.discrepancy - lower.discrepancy;
              return ((width + Math.max(lead, 0)) / (gap - Math.min(lead, 0))) ** 2;
            }),
          ),
        ),
      );
      return [{ gap, pulls: own.count * Math.max(...ratios) }];
    });
    return Math.max(0, ...terms.map(({ gap }) => gap)) * (Math.max(0, ...terms.map(({ pulls }) => pulls)) + constant);
  });
  return (
    sum(perArm) +
    sum(rounds.map((round) => Math.min(0, round.arms[bestOf(round)].mean - round.arms[round.pulled].mean)))
  );
}

const RARELY = { type: 'rarely-changing', arms: ARMS, clock: 'rounds' };
const DRIFTING = { type: 'drifting', arms: ARMS, clock: 'pulls' };
const FLIPPING = {
  type: 'piecewise',
  noiseSd: 0.1,
  segments: [{ share: 0.5, means: [9, 0, 1, 2] }, { means: [0, 9, 1, 2] }],
};

const CASES: [Spec, { type: string; [field: string]: unknown }, Weights[]][] = [
  [{ type: 'rotting', arms: ARMS, clock: 'pulls' }, { type: 'weighted-ucb' }, [uniform]],
  [RARELY, { type: 'weighted-ucb' }, [sinceChange]],
  [{ ...RARELY, clock: 'pulls' }, { type: 'weighted-ucb' }, [sinceChange]],
  [DRIFTING, { type: 'weighted-ucb' }, [last((m) => Math.ceil(m ** (4 / 9)))]],
  [
    { ...DRIFTING, exponent: 0.9, noiseSd: 0.3 },
    { type: 'weighted-ucb', weights: 'horizon-window' },
    [last(() => Math.floor(HORIZON ** 0.6))],
  ],
  [{ type: 'markov', arms: ARMS, clock: 'rounds' }, { type: 'weighted-ucb' }, [sameState]],
  [RARELY, { type: 'weighted-ucb', weights: [3, 2, 0, 1] }, [byAge((age) => [3, 2, 0, 1][age] ?? 0)]],
  [RARELY, { type: 'geometric' }, [byAge((age) => 0.9 ** age)]],
  [RARELY, { type: 'discrepancy-ucb' }, [uniform]],
  [
    { type: 'markov', arms: ARMS, clock: 'pulls' },
    { type: 'discrepancy-ucb', weights: 'drift-window' },
    [last((m) => Math.ceil(m ** (4 / 9)))],
  ],
  [RARELY, { type: 'approx-discrepancy-ucb', window: 40 }, [window(40)]],
  [RARELY, { type: 'inter-discrepancy-ucb', windows: [3, 20, 100] }, [3, 20, 100].map(window)],
  [FLIPPING, { type: 'inter-discrepancy-ucb', windows: [3, 20, 100] }, [3, 20, 100].map(window)],
];

describe.each(CASES)('%j, %j', (environment, policy, families) => {
  const experiment: Experiment = {
    environment,
    policies: [{ ...policy, alpha: ALPHA }],
    horizon: HORIZON,
    trials: 1,
    ties: 'first',
    curves: ['discrepancy'],
  };
  const ends = ({ round }: Round, views: Round['arms'][number]['views'], side: number): number[] =>
    views.map(
      ({ estimate, norm, discrepancy }) =>
        estimate + side * norm * reach(round) + (policy.type === 'discrepancy-ucb' ? discrepancy : 0),
    );

  test.each([
    ['wasm', HORIZON],
    ['tfjs', 60],
  ] as const)("pulls the arm with the paper's highest index on %s", async (backend, horizon) => {
    const own = policy.weights === 'horizon-window' ? [last(() => Math.floor(horizon ** 0.6))] : families;
    const rounds = await replay({ ...experiment, horizon }, own, backend);
    const wrong = rounds.filter((round) => {
      const indexes = round.arms.map(({ views }) => Math.min(...ends(round, views, 1)));
      const top = Math.max(...indexes);
      return top === Infinity ? round.pulled !== indexes.indexOf(top) : indexes[round.pulled] < top - 2e-5;
    });
    expect(wrong.slice(0, 1)).toEqual([]);
  });

  test('has their discrepancy, bounds and empty intersections', async () => {
    const rounds = await replay(experiment, families, 'wasm');
    const result = await simulate(experiment, { bounds: true, plugins: [geometric] });
    const sizes = rounds.map(({ arms }) =>
      arms.flatMap(({ views }) =>
        views.filter(({ weights }) => weights === families[0]).map(({ discrepancy }) => Math.abs(discrepancy)),
      ),
    );
    expect(final(result, 'discrepancy').mean).toBeCloseTo(
      sum(sizes.map((own) => sum(own) / Math.max(1, own.length))),
      3,
    );

    const argMax = (values: number[]): number => values.indexOf(Math.max(...values));
    const inHindsight = argMax(eachArm(ARMS, (arm) => sum(rounds.map(({ arms }) => arms[arm].mean))));
    const theorems = result.policies[0].bounds!.filter(({ name }) => name.startsWith('Cortes et al., Theorem'));
    expect(theorems).toHaveLength(families.length > 1 ? 1 : 2);
    for (const { regret, value } of theorems) {
      const bestOf = ({ arms }: Round): number =>
        regret === 'static' ? inHindsight : argMax(arms.map(({ mean }) => mean));
      // A float32 discrepancy is off by about 1e-7, against gaps that come down to 1e-3.
      expectRelativelyClose(value!, boundOf(rounds, policy.type, families.length, bestOf), 1e-3);
    }

    if (families.length === 1) return;
    const empty = sum(
      rounds.flatMap((round) =>
        round.arms.map(({ views }) => Number(Math.max(...ends(round, views, -1)) > Math.min(...ends(round, views, 1)))),
      ),
    );
    expect(final(result, 'empty-intersections').mean).toBe(empty);
    expect(empty > 0).toBe(environment === FLIPPING);
  });
});

test.each([0.5, 0.1, 0.01])(
  "Proposition 1's interval fails on each side in at most %d of the trials",
  async (delta) => {
    const [window, horizon, trials] = [60, 200, 20_000];
    const missing = (weighting: Weighting) =>
      asPolicy({
        knows: ['true means'],
        init: () => ({ rewards: weighting.init(false), means: weighting.init(false), misses: [zeros(), zeros()] }),
        // Taking turns keeps the weights fixed in advance, as the proposition needs.
        choose: (_, { round }) => round.mod(2),
        learn({ rewards, means }, feedback) {
          const next = feedback.truth.means;
          const [estimate, expected] = [rewards, means].map((state) => weighting.recall(state, feedback.round));
          const discrepancy = next.sub(expected.total.div(expected.count));
          const error = next.sub(estimate.total.div(estimate.count)).sub(discrepancy).at(0);
          // The paper's sqrt(2 ln(1 / delta)) is for rewards in [-1, 1]. In [0, 1] half of that must do, which is stricter.
          const width = estimate.count
            .at(0)
            .reciprocal()
            .sqrt()
            .mul(Math.sqrt(2 * Math.log(1 / delta)) / 2);
          return {
            rewards: weighting.learn(rewards, feedback, feedback.reward),
            means: weighting.learn(means, feedback, next.at(feedback.arm)),
            misses: [error, error.neg()].map((side) => side.greater(width).toFloat()),
          };
        },
        curves: ({ misses }) => ({ above: misses[0], below: misses[1] }),
      });
    const coverage = definePolicy({
      type: 'coverage',
      summary: 'Notes whether the last interval missed.',
      params: z.object({}),
      create: (_, setting) => missing(slidingWindow(setting, window)),
    });
    for (const type of ['drifting', 'markov', 'rotting']) {
      const environment = { type, arms: 2, clock: 'pulls', ...(type === 'drifting' && { exponent: 0.4 }) };
      const result = await simulate(
        { environment, policies: ['coverage'], horizon, trials, checkpoints: 1 },
        { plugins: [coverage] },
      );
      const [above, below] = ['above', 'below'].map((side) => final(result, side).mean);
      expect(Math.max(above, below)).toBeLessThanOrEqual(delta);
      expect(above + below).toBeGreaterThan(0);
    }
  },
);
