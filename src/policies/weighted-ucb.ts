import { z } from 'zod';
import type { Weighting } from '../bandit/memory.ts';
import { asPolicy, definePolicy, type Policy, type PolicySetting } from '../bandit/policy.ts';
import { type Decision, feedbackCount } from '../bandit/round.ts';
import { filled } from '../common/arrays.ts';
import { nonNegative, orAuto, positive, roundCount } from '../params/schemas.ts';
import { ParamError } from '../params/validate.ts';
import { accumulate, runningSum, type State, type Tensor, where } from '../tensor/index.ts';
import { upperConfidenceBound } from './parts/index-policy.ts';
import { allSamples, slidingWindow } from './parts/memory.ts';
import { alphaField, Tuning, windowFields } from './parts/tuning.ts';
import { weighed } from './parts/weighing.ts';
import { byRecency, cappedSteps, lastPulls, powerSteps, sameState, sinceChange } from './parts/weights.ts';

const FAMILIES = ['auto', 'uniform', 'since-change', 'drift-window', 'horizon-window', 'markov'] as const;
const MOST_LISTED_WEIGHTS = 4096;
const MOST_WINDOWS = 16;
const AUTOMATIC_WINDOWS = 6;

const source = (section: string): string => `Cortes et al., Section ${section}`;
const USUAL_ALPHA = 2.01;
const alpha = alphaField(USUAL_ALPHA, ', of which the bounds need more than 2');

const weightFields = (usual: (typeof FAMILIES)[number]) =>
  z.object({
    alpha,
    weights: z
      .union([
        z.enum(FAMILIES),
        z
          .array(nonNegative)
          .min(1)
          .max(MOST_LISTED_WEIGHTS)
          .refine((list) => list.some((weight) => weight > 0), 'must not be all 0.'),
      ])
      .default(usual)
      .describe(
        "which of an arm's samples count; `auto` goes by the environment's family, and a list weighs its last samples, the newest first",
      ),
    exponent: positive
      .optional()
      .describe(
        "gamma, for the windows of m^(2 gamma / 3) and T^(2 gamma / 3) pulls; by default the environment's, or 2/3",
      ),
  });

function chosenWeights(
  { weights, exponent: given }: z.output<ReturnType<typeof weightFields>>,
  setting: PolicySetting,
) {
  const { arms, horizon, environment } = setting;
  const { family } = environment;
  if (Array.isArray(weights)) return { weighting: byRecency(setting, weights), resolved: {} };
  const usual =
    family && ({ 'rarely-changing': 'since-change', drifting: 'drift-window', markov: 'markov' } as const)[family.name];
  const name = weights === 'auto' ? (usual ?? 'uniform') : weights;
  const uniform = allSamples(setting);
  if (name === 'drift-window' || name === 'horizon-window') {
    const exponent = given ?? (family?.name === 'drifting' ? family.exponent : 2 / 3);
    const steps = name === 'drift-window' ? powerSteps : cappedSteps;
    return {
      weighting: exponent >= 1.5 ? uniform : lastPulls(setting, steps((2 * exponent) / 3, horizon)),
      resolved: { weights: name, exponent },
    };
  }
  if (name !== 'markov')
    return { weighting: name === 'uniform' ? uniform : sinceChange(setting), resolved: { weights: name } };
  if (family?.name !== 'markov' && environment.rewards !== 'binary') {
    throw new ParamError(
      'weights',
      'markov takes the last reward as the state, so it needs a markov environment or 0/1 rewards.',
    );
  }
  const chains = family?.name === 'markov' ? family.arms : filled(arms.size, () => ({ rewards: [0, 1], start: 0 }));
  return { weighting: sameState(setting, chains), resolved: { weights: name } };
}

/** sum q r + |q| sqrt(alpha ln t) */
function indexOf(weighting: Weighting, exploration: number) {
  const index = upperConfidenceBound(exploration);
  return (state: State, decision: Decision): Tensor =>
    index({ ...weighting.recall(state, feedbackCount(decision)), time: decision.time.toFloat() }, decision);
}

/** WeightedUCB with any weights. With `oracle` it is Disc-UCB, which adds their true discrepancy to the index. */
export function weightedUcbPolicy(
  setting: PolicySetting,
  weighting: Weighting,
  { alpha: given = 'auto', oracle = false }: { alpha?: number | 'auto'; oracle?: boolean } = {},
): Policy {
  const { environment } = setting;
  const tuning = new Tuning(setting);
  const exploration = tuning.alpha(given, USUAL_ALPHA);
  const index = indexOf(weighting, exploration);
  return tuning.applyTo<Policy>({
    knows: [...(oracle ? ['true means' as const] : []), ...(weighting.knows ?? [])],
    annotations: weighed({
      weightings: [weighting],
      algorithm: { name: oracle ? 'discrepancy' : 'weighted', alpha: exploration },
    }),
    init: () => weighting.init(!oracle && environment.rewards === 'binary'),
    // sum q r + D = the next mean + sum q (r - mean), so the oracle's samples are residuals.
    score: (state, decision) => (oracle ? index(state, decision).add(decision.truth.means) : index(state, decision)),
    learn: (state, feedback) =>
      weighting.learn(
        state,
        feedback,
        oracle ? feedback.reward.sub(feedback.truth.means.at(feedback.arm)) : feedback.reward,
      ),
    skip: weighting.skip,
  });
}

const withChosenWeights =
  (oracle: boolean) => (params: z.output<ReturnType<typeof weightFields>>, setting: PolicySetting) => {
    const { weighting, resolved } = chosenWeights(params, setting);
    const policy = weightedUcbPolicy(setting, weighting, { alpha: params.alpha, oracle });
    return { ...policy, resolved: { ...policy.resolved, ...resolved } };
  };

export const weightedUcb = definePolicy({
  type: 'weighted-ucb',
  summary: "UCB with weights that suit the environment's family, chosen to keep their discrepancy small.",
  formula: 'sum q r + |q| sqrt(alpha ln t)',
  source: source('3'),
  params: weightFields('auto'),
  create: withChosenWeights(false),
});

export const discrepancyUcb = definePolicy({
  type: 'discrepancy-ucb',
  summary: 'Disc-UCB: an oracle that corrects its weighted mean by the true discrepancy D.',
  formula: 'sum q r + D + |q| sqrt(alpha ln t), with D = the next mean - sum q mean',
  source: source('4'),
  params: weightFields('uniform'),
  create: withChosenWeights(true),
});

function lastRounds(setting: PolicySetting, field: string, windows: readonly number[]): Weighting[] {
  const { size } = setting.arms;
  if (windows.every((window) => window < size)) {
    throw new ParamError(
      field,
      `must reach the number of arms, ${size}. In a shorter window some arm always has no sample, and rewards are ignored.`,
    );
  }
  return windows.map((window) => slidingWindow(setting, window));
}

export const approxDiscrepancyUcb = definePolicy({
  type: 'approx-discrepancy-ucb',
  summary: 'ApproxDisc-UCB: estimates the discrepancy from a window of rounds.',
  formula: 'mean + sqrt(alpha ln t / n), over the last `window` rounds',
  source: source('4'),
  params: z.object({ alpha, ...windowFields }),
  create(params, setting) {
    const tuning = new Tuning(setting, params.changes);
    const window = params.window === 'auto' ? Math.max(setting.arms.size, tuning.window('auto')) : params.window;
    const weightings = lastRounds(setting, 'window', [tuning.window(window)]);
    const algorithm = { name: 'approx', alpha: tuning.alpha(params.alpha, USUAL_ALPHA) } as const;
    const policy = weightedUcbPolicy(setting, weightings[0], algorithm);
    return tuning.applyTo({ ...policy, annotations: weighed({ weightings, algorithm }) });
  },
});

export const interDiscrepancyUcb = definePolicy({
  type: 'inter-discrepancy-ucb',
  summary: 'InterDisc-UCB: intersects the confidence intervals of several windows, and counts the empty intersections.',
  formula: 'the least over windows of mean + sqrt(alpha ln t / n)',
  source: source('4'),
  params: z.object({
    alpha,
    windows: orAuto(z.array(roundCount).min(1).max(MOST_WINDOWS)).describe(
      'their lengths in rounds; `auto` is 4K, 16K and so on, up to six or to the horizon',
    ),
  }),
  create(params, setting) {
    const { arms, horizon, environment } = setting;
    const automatic = filled(AUTOMATIC_WINDOWS, (i) =>
      Math.max(arms.size, Math.min(horizon, arms.size * 4 ** (i + 1))),
    );
    const windows = [...new Set(params.windows === 'auto' ? automatic : params.windows)].sort((a, b) => a - b);
    const weightings = lastRounds(setting, 'windows', windows);
    const tuning = new Tuning(setting);
    const algorithm = { name: 'inter', alpha: tuning.alpha(params.alpha, USUAL_ALPHA) } as const;
    const indexes = weightings.map((weighting) => indexOf(weighting, algorithm.alpha));
    const uppers = (states: State[], decision: Decision): Tensor[] =>
      indexes.map((index, i) => index(states[i], decision));
    const least = (ends: Tensor[]): Tensor => ends.reduce((a, b) => a.minimum(b));
    const policy = asPolicy({
      resolved: { windows },
      annotations: weighed({ weightings, algorithm }),
      init: () => ({
        windows: weightings.map((weighting) => weighting.init(environment.rewards === 'binary')),
        empty: runningSum(),
      }),
      score: (state, decision) => least(uppers(state.windows, decision)),
      learn({ windows: states, empty }, feedback) {
        const ends = uppers(states, feedback);
        const lowers = weightings.map((weighting, i) => {
          const { count, total } = weighting.recall(states[i], feedback.round);
          return where(count.greater(0), total.mul(count.reciprocal()).mul(2).sub(ends[i]), -Infinity);
        });
        const isEmpty = lowers.reduce((a, b) => a.maximum(b)).greater(least(ends));
        return {
          windows: weightings.map((weighting, i) => weighting.learn(states[i], feedback, feedback.reward)),
          empty: accumulate(
            empty,
            isEmpty
              .and(feedback.play?.isFirst ?? true)
              .toFloat()
              .sum(),
          ),
        };
      },
      skip: (state, feedback) => ({
        ...state,
        windows: weightings.map(({ skip }, i) => skip?.(state.windows[i], feedback) ?? state.windows[i]),
      }),
      curves: ({ empty }) => ({ 'empty-intersections': empty.value }),
    });
    return tuning.applyTo(policy);
  },
});
