import { z } from 'zod';
import { unspread } from '../bandit/complete.ts';
import { asPolicy, type Policy, type PolicySetting } from '../bandit/policy.ts';
import type { Decision, Feedback } from '../bandit/round.ts';
import { filled } from '../common/arrays.ts';
import { orAuto } from '../params/schemas.ts';
import { ParamError } from '../params/validate.ts';
import {
  accumulateAt,
  axis,
  constant,
  intZeros,
  loop,
  mapState,
  type RunningSum,
  type State,
  table,
  type Tensor,
  where,
  whereState,
  zeros,
} from '../tensor/index.ts';
import { type Conjugate, priorFields, samplingFrom, withConjugate } from './parts/conjugate.ts';
import { type LevelOdds, logOdds, scaledOdds } from './parts/level-odds.ts';
import { rewardSums } from './parts/memory.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

const JEFFREYS = 0.5;

const params = priorFields(JEFFREYS).extend({
  depth: orAuto(z.int().min(1).max(64)).describe(
    'the levels above single rounds; `auto` is the fewest that span the horizon',
  ),
  exploration: z
    .enum(['none', 'forced'])
    .default('none')
    .describe('`forced` adds uniform pulls, the more often the shorter the block'),
});

/** Level h holds the samples of the current block of 2^h rounds. Those above the first also have their odds. */
type Tree = { samples: { count: Tensor; total: RunningSum }; odds: State[]; rounds: Tensor };

/** Up to this many sums, it is quicker to visit them all in each round than to loop over the levels that end. */
const FEW_SUMS = 96;

function weighting(model: Conjugate, setting: PolicySetting, { depth, exploration }: z.output<typeof params>): Policy {
  const { arms, horizon } = setting;
  const top = Math.max(1, 32 - Math.clz32(horizon - 1));
  if (depth !== 'auto' && depth < top)
    throw new ParamError('depth', `got ${depth}, but a horizon of ${horizon} needs ${top}.`);
  const [levels, choices] = [axis('levels', top + 1), Math.max(2, arms.size)];
  const form: LevelOdds = model.predictive ? scaledOdds : logOdds;
  // The levels above the top never end a block, so they act as a higher prior for the top.
  const merged = depth === 'auto' ? 1 : depth - top + 1;
  const [usual, highest] = [1, merged].map((power) => form.first(choices, power));
  const empty = (): Tree['samples'] => ({ count: zeros(arms, levels), total: rewardSums(setting, levels) });
  const init = (): Tree => ({
    samples: empty(),
    odds: filled(top, (i) => (i + 1 < top ? usual : highest)),
    rounds: zeros(),
  });

  /** Descends from the top, and stops at each level with the chance that its odds give. */
  function drawnLevel({ odds }: Tree, { random }: Decision): Tensor {
    const uniform = random.uniform('level');
    let [passing, level] = [constant(1), intZeros()];
    for (const own of odds.toReversed()) {
      passing = passing.mul(form.chance(own).oneMinus());
      level = level.add(uniform.greaterEqual(passing).toInt());
    }
    return level;
  }

  /** Empties the levels whose blocks have ended: two in an average round. */
  function withNewBlocks(tree: Tree, { play }: Feedback): Tree {
    const perBlock = table(
      [levels],
      filled(levels.size, (level) => 2 ** -level),
    );
    const blocks = tree.rounds.mul(perBlock);
    const ends = blocks
      .floor()
      .equal(blocks)
      .and(tree.rounds.greater(0))
      .and(play?.isFirst ?? true);
    const samples =
      arms.size * levels.size <= FEW_SUMS
        ? mapState(tree.samples, (sums) => where(ends, 0, sums))
        : loop({
            times: levels.size,
            init: tree.samples,
            while: (_, level) => ends.at(level),
            step: (now, level) => mapState(now, (sums) => sums.setAt({ levels: level }, 0)),
          });
    const odds = tree.odds.map((own, i) => whereState(ends.at(i + 1), usual, own));
    return { samples, odds, rounds: tree.rounds.add(play?.isLast.toFloat() ?? 1) };
  }

  /** Each level's prediction of a reward competes with the mixture of all those below it. */
  function oddsAfter({ samples: { count, total }, odds }: Tree, feedback: Feedback): State[] {
    const predictionOf = (level: number): Tensor => {
      const own = { arms: feedback.arm, levels: level };
      return (model.predictive ?? model.logPredictive)({ count: count.at(own), total: total.value.at(own) }, feedback);
    };
    let mixture = predictionOf(0);
    return odds.map((before, i) => {
      const after = form.after(before, predictionOf(i + 1), mixture);
      mixture = after.mixture;
      return after.odds;
    });
  }

  const sampling = samplingFrom(model, (tree: Tree, decision) => {
    const level = { levels: drawnLevel(tree, decision) };
    return { count: tree.samples.count.at(level), total: tree.samples.total.value.at(level) };
  });
  function forcedScore(tree: Tree, decision: Decision): Tensor {
    const { random, round } = decision;
    const logLength = drawnLevel(tree, decision)
      .toFloat()
      .minimum(round.add(1).toFloat().log().add(1).floor())
      .mul(Math.LN2);
    const chance = logLength.mul(-0.5).exp().sub(logLength.mul(logLength.neg().exp()));
    return where(random.chance('forced', chance), random.uniform('order', arms), sampling.score(tree, decision));
  }

  return asPolicy<Tree>({
    resolved: { depth: top + merged - 1 },
    init,
    ...(exploration === 'forced' ? { score: forcedScore } : sampling),
    learn(before, feedback) {
      const [tree, pulled] = [withNewBlocks(before, feedback), { arms: feedback.arm }];
      const { count, total } = tree.samples;
      const samples = { count: count.addAt(pulled, 1), total: accumulateAt(total, pulled, feedback.reward) };
      return { ...tree, samples, odds: oddsAfter(tree, feedback) };
    },
    skip: withNewBlocks,
    forget: (tree, forgotten) =>
      unspread(forgotten).axes.length === 0
        ? whereState(unspread(forgotten), init(), tree)
        : { ...tree, samples: whereState(forgotten, empty(), tree.samples) },
    restartsAtZero: true,
  });
}

export const partitionTree = defineUnitPolicy({
  type: 'partition-tree',
  summary:
    'Thompson sampling from the current block of 1, 2, 4 or more rounds, whose length is drawn by its posterior weight.',
  formula: 'every way to cut time into such blocks is weighted by how well it has predicted the rewards',
  source: 'Veness, Hutter, György and Grau-Moya, 2025',
  params,
  create: (given, setting) => withConjugate(given, setting, JEFFREYS, (model) => weighting(model, setting, given)),
});
