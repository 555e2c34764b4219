import { z } from 'zod';
import type { Policy } from '../bandit/policy.ts';
import { filled } from '../common/arrays.ts';
import { adaptiveWindow, hoeffdingTest } from './parts/adaptive-window.ts';
import { splitsField, usualSplits } from './parts/convex-hull.ts';
import { indexPolicy } from './parts/index-policy.ts';
import { everyField, ratioTest } from './parts/likelihood-ratio.ts';
import { allSamples } from './parts/memory.ts';
import { betaDraw, normalDraw, normalPriorFor } from './parts/posterior-index.ts';
import { assumingUnitRewards, likeCoins, seeing } from './parts/reward-views.ts';
import { Tuning } from './parts/tuning.ts';
import { restarting } from './wrappers/restart.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

/** In a run this small, a log of all samples gives the same restarts as a convex hull, and is quicker to keep. */
const SMALL_RUN = { samples: 2 ** 16, splits: 1000 };

export const adwin = defineUnitPolicy({
  type: 'adwin',
  summary:
    "Thompson sampling that forgets when the two sides of a split of an arm's samples differ (ADR-TS and ADS-TS).",
  formula:
    "a change is a split s of the arm's n samples whose means differ by more than e(s) + e(n - s), where e(x) = sqrt(ln(1 / delta) / (2 x)), times twice the noise's deviation for real rewards. As in the authors' experiments, no pull is forced; the monitoring pulls of their analysis are left out",
  source: 'Komiyama, Fouché and Honda, 2024',
  params: z.object({
    forget: z
      .enum(['reset', 'shrink'])
      .default('reset')
      .describe("at a change all arms drop every sample (ADR), or those up to the earliest such split's round (ADS)"),
    delta: z.number().positive().max(1).default(0.001).describe('the confidence level of the test'),
    every: everyField,
    splits: splitsField.describe("with reset, room for an arm's splits that can still show a change; as in `glr`"),
  }),
  create({ forget, delta, every, splits }, setting) {
    const { arms, horizon, environment } = setting;
    const tuning = new Tuning(setting);
    const scale = tuning.scale();
    const draw = scale
      ? normalDraw(
          arms,
          filled(arms.size, () => [0.5, normalPriorFor(scale)[1] / tuning.span()]),
          0.5,
        )
      : betaDraw(
          arms,
          filled(arms.size, () => [1, 1]),
          { forRanking: true },
        );
    const fitted = (policy: Policy): Policy =>
      tuning.applyTo(scale ? seeing(policy, likeCoins(scale)) : assumingUnitRewards(setting, policy));
    const test = hoeffdingTest(delta);
    const logging = (): Policy => adaptiveWindow(setting, draw, { forget, every, test });
    if (forget === 'shrink') return fitted(logging());
    const onHull: Policy = restarting(setting, indexPolicy(allSamples(setting), draw), {
      scope: 'global',
      ...ratioTest(setting, { every, splits: splits ?? usualSplits(setting), ...test }),
    });
    const isSmall = arms.size * horizon <= SMALL_RUN.samples && horizon / every <= SMALL_RUN.splits;
    // With several plays a restart waits for the round's end, which only the wrapper does.
    const policy = isSmall && splits === undefined && !environment.plays ? logging() : onHull;
    return fitted({ ...policy, annotations: onHull.annotations });
  },
});
