// A small policy for each of the parts that policies are built from.
import {
  accumulateAt,
  allSamples,
  asPolicy,
  assumingUnitRewards,
  baseField,
  baseOf,
  betaDraw,
  changesField,
  cyclicPull,
  definePolicy,
  discounted,
  discountFields,
  everyPeriod,
  forcing,
  growingIndexPolicy,
  growingWeights,
  indexPolicy,
  klUpperBound,
  lazyIndexPolicy,
  type LineIndex,
  lineIndex,
  lineIndexPolicy,
  logTime,
  normalDraw,
  randomPull,
  restarting,
  rewardSums,
  scopeField,
  slidingWindow,
  sumTree,
  Tuning,
  upperConfidenceBound,
  weightedUcbPolicy,
  where,
  windowFields,
  z,
  zeros,
} from 'driftarm';

/** A policy is a memory and an index. */
export const boldUcb = definePolicy({
  type: 'bold-ucb',
  summary: 'UCB with a narrow bound.',
  params: z.object({}),
  create: (_, setting) => indexPolicy(allSamples(setting), upperConfidenceBound(0.25)),
});

/** `Tuning` works out `auto`, and marks the policy as told what that needed. */
export const recentBeta = definePolicy({
  type: 'recent-beta',
  summary: "Thompson sampling in a window, under Jeffreys's prior.",
  params: z.object(windowFields),
  create(params, setting) {
    const { arms } = setting;
    const tuning = new Tuning(setting, params.changes);
    const index = betaDraw(arms, Array<[number, number]>(arms.size).fill([0.5, 0.5]), { forRanking: true });
    const policy = indexPolicy(slidingWindow(setting, tuning.window(params.window)), index);
    return tuning.applyTo(assumingUnitRewards(setting, policy));
  },
});

export const fadingNormal = definePolicy({
  type: 'fading-normal',
  summary: 'Discounted Thompson sampling, from a prior of N(0.5, 1) and with noise of 0.5.',
  params: z.object(discountFields),
  create(params, setting) {
    const { arms } = setting;
    const tuning = new Tuning(setting, params.changes);
    const index = normalDraw(arms, Array<[number, number]>(arms.size).fill([0.5, 1]), 0.5);
    return tuning.applyTo(indexPolicy(discounted(setting, tuning.discount(params.discount)), index));
  },
});

/** The same pulls as `indexPolicy` would make, with most arms never scored. */
export const boldKlUcb = definePolicy({
  type: 'bold-kl-ucb',
  summary: 'KL-UCB at half the usual level.',
  params: z.object({}),
  create: (_, setting) =>
    assumingUnitRewards(setting, lazyIndexPolicy(setting, allSamples(setting), klUpperBound(0.5))),
});

/** The same under a discount. */
export const fadingKlUcb = definePolicy({
  type: 'fading-kl-ucb',
  summary: 'Discounted KL-UCB at half the usual level.',
  params: z.object({}),
  create: (_, setting) => assumingUnitRewards(setting, growingIndexPolicy(setting, 0.999, klUpperBound(0.5))),
});

/** An index that is a line in a shared clock needs no scan of the arms. */
export const fadingBonus = definePolicy({
  type: 'fading-bonus',
  summary: 'The discounted mean, plus ln t / n.',
  params: z.object({}),
  create(_, setting) {
    const lines: LineIndex['lines'] = (evidence) => {
      const [isSampled, rate] = [evidence.count.greater(0), evidence.count.reciprocal()];
      const level = where(isSampled, evidence.total.mul(rate), Infinity);
      return { level, rate: where(isSampled, rate, 0), clock: logTime(evidence) };
    };
    return lineIndexPolicy(setting, growingWeights(setting, 0.999), lineIndex(lines, { isScaleFree: true }));
  },
});

/** Draws an arm in proportion to weights, without reading them all. */
export const urn = definePolicy({
  type: 'urn',
  summary: 'Each arm in proportion to its recent rewards.',
  params: z.object({}),
  create(_, setting) {
    const tree = sumTree(setting.arms);
    const policy = asPolicy({
      init: () => tree.init(zeros(setting.arms).add(1)),
      choose: (sums, { random }) => tree.draw(sums, random),
      learn: (sums, { arm, reward }) => tree.set(sums, arm, tree.weightOf(sums, arm).mul(0.8).add(reward).add(0.01)),
    });
    return assumingUnitRewards(setting, policy);
  },
});

export const restlessGreedy = definePolicy({
  type: 'restless-greedy',
  summary: 'The best mean, with a tenth of the pulls in turn and a hundredth at random.',
  params: z.object({}),
  create: (_, setting) =>
    asPolicy({
      init: () => ({ count: zeros(setting.arms), total: rewardSums(setting) }),
      score({ count, total }, { round, random }) {
        const mean = where(count.greater(0), total.value.div(count), Infinity);
        const explored = forcing(randomPull(setting.arms, 0.01, random), mean, setting.arms);
        const turn = cyclicPull(setting, 0.1, Math.floor, round);
        return turn ? forcing(turn, explored, setting.arms) : explored;
      },
      learn: ({ count, total }, { arm, reward }) => ({
        count: count.addAt(arm, 1),
        total: accumulateAt(total, arm, reward),
      }),
    }),
});

/** A restart rule watches the pulls. Its `watch` starts afresh with the arm. */
export const losingStreak = definePolicy({
  type: 'losing-streak',
  summary: 'Any policy, restarted when an arm pays nothing 20 times running.',
  params: z.object({ base: baseField, restart: scopeField('local') }),
  create: (params, setting) =>
    restarting(setting, baseOf(params.base, setting), {
      scope: params.restart,
      watch: zeros(setting.arms),
      observe({ watch }, { arm, reward }) {
        const streak = where(reward.greater(0), 0, watch.at(arm).add(1));
        return { watch: watch.setAt(arm, streak), alarm: streak.greaterEqual(20) };
      },
    }),
});

export const evenEpochs = definePolicy({
  type: 'even-epochs',
  summary: 'UCB, restarted as often as the means change, at even intervals.',
  params: z.object({ changes: changesField }),
  create(params, setting) {
    const tuning = new Tuning(setting, params.changes);
    const period = tuning.resolve('period', 'auto', (changes) => Math.ceil(setting.horizon / (changes() + 1)));
    return tuning.applyTo(restarting(setting, baseOf('ucb', setting), everyPeriod(period)));
  },
});

/** A weighting is a memory in the form of Cortes et al. `asWeighting` makes one of your own. */
export const lastFifty = definePolicy({
  type: 'last-fifty',
  summary: 'WeightedUCB, with equal weights on the last 50 rounds.',
  params: z.object({}),
  create(_, setting) {
    const weighting = slidingWindow(setting, 50).weighting?.();
    if (!weighting) throw new Error('A window has weights.');
    return weightedUcbPolicy(setting, weighting, { alpha: 0.5 });
  },
});
