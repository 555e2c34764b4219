import { z } from 'zod';
import type { BanditFacts } from '../bandit/facts.ts';
import { ln } from '../common/portable-log.ts';
import { nonNegative, orAuto, probability } from '../params/schemas.ts';
import { param, sizeOf } from '../tensor/index.ts';
import { splitsField, usualSplits } from './parts/convex-hull.ts';
import { cyclicPull, eachInTurn } from './parts/exploration.ts';
import { changeTest, everyField, ratioTest } from './parts/likelihood-ratio.ts';
import { changesField, MOST_EXPLORATION, Tuning } from './parts/tuning.ts';
import { baseField, baseOf, restarting, scopeField } from './wrappers/restart.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

export const glr = defineUnitPolicy({
  type: 'glr',
  summary: "Any policy, restarted when a generalised likelihood ratio test finds a change in an arm's samples.",
  formula:
    "restart if s kl(left, all) + (n - s) kl(right, all) > ln(3 n^1.5 / delta) for a split s of the arm's n samples, with the kl of `kl-ucb`; force arm j + 1 if j = t mod floor(K / exploration) < K",
  source: 'Besson and Kaufmann, 2019',
  params: z.object({
    base: baseField,
    restart: scopeField('local'),
    delta: orAuto(z.number().positive().max(1)).describe(
      'the probability of a false alarm; `auto` is 1 / sqrt(Y T), with K Y for Y under local restarts',
    ),
    exploration: orAuto(probability).describe(
      'the share of forced pulls; `auto` is 0.05 sqrt(Y ln T / T), with K Y for Y under local restarts',
    ),
    every: everyField,
    splits: splitsField,
    changes: changesField,
  }),
  create(params, setting) {
    const { arms, horizon } = setting;
    const tuning = new Tuning(setting, params.changes);
    const perChange = params.restart === 'local' ? arms.size : 1;
    const delta = tuning.resolve('delta', params.delta, (changes) => 1 / Math.sqrt(perChange * changes() * horizon));
    const exploration = tuning.exploration(
      params.exploration,
      (changes) => 0.05 * Math.sqrt((perChange * changes() * ln(horizon)) / horizon),
    );
    const policy = restarting(setting, baseOf(params.base, setting), {
      scope: params.restart,
      assumesUnitRewards: !tuning.scale(),
      ...ratioTest(setting, {
        every: params.every,
        splits: params.splits ?? usualSplits(setting),
        ...changeTest(delta, tuning.scale()),
      }),
      force: (rounds) => cyclicPull(setting, exploration, Math.floor, rounds),
    });
    return tuning.applyTo(policy);
  },
});

/**
 * Whether restarts could raise a first share of forced pulls past the cap. With too few changes for that, the cap is left
 * out, and the policy is the authors' to the bit. Little noise can show one smooth change as many.
 */
const canOutgrow = (share: number, { arms, changes = Infinity, scale }: BanditFacts): boolean =>
  scale !== undefined || share * Math.sqrt(1 + arms.size * changes) > MOST_EXPLORATION;

export const priorFreeGlr = defineUnitPolicy({
  type: 'prior-free-glr',
  summary: '`glr` with no need of the number of changes: it explores more after each change that it finds.',
  formula:
    "the test of `glr`, with exploration = min(1, scale sqrt(k K ln T / T)), where k = 1 + the restarts so far. The authors' code has no factor 3 in the threshold, which is delta = 3 / sqrt(T) here, and times its tests by rounds, not samples",
  source: 'Besson, Kaufmann, Maillard and Seznec, 2022',
  params: z.object({
    base: baseField,
    restart: scopeField('local'),
    scale: orAuto(nonNegative).describe(
      "the factor on the share of forced pulls; 0 forces none. `auto` is the authors' 1, which is costly at short horizons, with the share held to 1/2",
    ),
    delta: orAuto(z.number().positive().max(1)).describe('the probability of a false alarm; `auto` is 1 / sqrt(T)'),
    every: everyField,
    splits: splitsField,
  }),
  create({ every, ...params }, setting) {
    const { arms, horizon, environment } = setting;
    const tuning = new Tuning(setting);
    const delta = tuning.resolve('delta', params.delta, () => 1 / Math.sqrt(horizon));
    const usualShare = Math.sqrt((arms.size * ln(horizon)) / horizon);
    const firstShare = usualShare * tuning.resolve('scale', params.scale, () => 1);
    const isCapped = params.scale === 'auto' && canOutgrow(usualShare, environment);
    const mostShare = isCapped ? tuning.resolve('mostExploration', 'auto', () => MOST_EXPLORATION) : 1;
    const policy = restarting(setting, baseOf(params.base, setting), {
      scope: params.restart,
      assumesUnitRewards: !tuning.scale(),
      ...ratioTest(setting, {
        every,
        splits: params.splits ?? usualSplits(setting),
        ...changeTest(delta, tuning.scale()),
      }),
      force(rounds, _, restarts) {
        if (firstShare === 0) return undefined;
        const period = param(arms.size / firstShare).div(restarts.add(1).sqrt());
        return eachInTurn(
          arms,
          period.toInt().maximum(isCapped ? param(arms.size / mostShare, 'int32') : sizeOf(arms)),
          rounds,
        );
      },
    });
    return tuning.applyTo(policy);
  },
});
