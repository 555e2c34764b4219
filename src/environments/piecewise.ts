import { z } from 'zod';
import { asEnvironment, defineEnvironment } from '../bandit/environment.ts';
import { spanOf } from '../bandit/scale.ts';
import { total } from '../common/arrays.ts';
import type { ScheduleModel } from '../inference/bandit.ts';
import { type Distribution, isWithinUnit, momentsOf, realDistribution } from '../inference/distribution.ts';
import { type Matrix } from '../inference/matrix.ts';
import { armsAxis, type PerArm } from '../inference/per-arm.ts';
import { armsField } from '../params/schemas.ts';
import { ParamError, showValue } from '../params/validate.ts';
import { constant, intZeros, table } from '../tensor/index.ts';
import { expectedChange, variationOf } from './expected-change.ts';
import { listMeans, meansField, rangeOfMeans, trialMeans } from './means.ts';
import { bernoulliUnlessNoisy, optionalNoise } from './rewards.ts';
import { lengthFields, timetable } from './timetable.ts';

const segment = z.strictObject({ ...lengthFields, means: meansField(realDistribution) });
type Segment = z.output<typeof segment>;

/** Each segment's means, if none of them is drawn. */
function knownMeans(segments: Segment[], arms: number): Matrix | undefined {
  const lists = segments.map(({ means }) => listMeans(means, arms));
  return lists.every((list) => list.every((mean) => typeof mean === 'number')) ? lists : undefined;
}

/** The variation where means are drawn. Each jump is taken as the largest of the arms' root mean squares. */
function drawnVariation(priors: readonly Distribution[][]): number {
  const moments = priors.map((row) => row.map(momentsOf));
  const jumps = moments.slice(1).map((row, i) => {
    const squares = row.map(
      ({ mean, variance }, arm) => (mean - moments[i][arm].mean) ** 2 + variance + moments[i][arm].variance,
    );
    return Math.sqrt(spanOf(squares)[1]);
  });
  return expectedChange(jumps.length, total(jumps)).variation;
}

const scheduleModel = (segments: { end: number }[], means: Matrix, noiseSd?: PerArm): ScheduleModel => ({
  kind: 'schedule',
  rounds: segments.map((_, i) => (segments[i - 1]?.end ?? 0) + 1),
  stepwise: true,
  meansAt: (round) => means[segments.findIndex(({ end }) => round <= end)],
  noiseSd,
});

export const piecewise = defineEnvironment({
  type: 'piecewise',
  example: { segments: [{ share: 0.5, means: [0.9, 0.1] }, { means: [0.1, 0.9] }] },
  summary: 'Means that jump at times of your choosing.',
  formula: 'r ~ Bernoulli(mean of the current segment), or N(that mean, noiseSd²)',
  params: z.object({
    arms: armsField,
    segments: z
      .array(segment)
      .min(1)
      .describe('each lasts `rounds`, or a `share` of the horizon; the last runs to the end'),
    clock: z
      .enum(['rounds', 'pulls'])
      .default('rounds')
      .describe("whether segments count rounds or each arm's own pulls"),
    noiseSd: optionalNoise,
  }),
  create({ segments: given, clock, noiseSd, ...params }, { horizon }) {
    const lists = Object.fromEntries(given.map(({ means }, i) => [`segments.${i + 1}.means`, means]));
    const arms = armsAxis(params.arms, { ...lists, noiseSd });
    given.forEach(({ means }, i) => {
      const outside = listMeans(means, arms.size).find((mean) => !isWithinUnit(mean));
      if (outside === undefined || noiseSd !== undefined) return;
      const problem = `got ${showValue(outside)}, but Bernoulli means must be from 0 to 1. Give noiseSd for normal rewards.`;
      throw new ParamError(`segments.${i + 1}.means`, problem);
    });
    const { whole, kept, changeRounds, segments, ends, following } = timetable(given, horizon);
    const priors = kept.map(({ means }) => listMeans(means, arms.size));
    const { draw, read } = trialMeans(priors.flat(), [segments, arms]);
    const lastPriors = listMeans(whole[whole.length - 1].means, arms.size);
    const lastMeans = trialMeans(lastPriors, [arms]);
    const known = knownMeans(whole, arms.size);
    const facts = {
      arms,
      changes: kept.length - 1,
      variation: known ? variationOf(known.slice(0, kept.length)) : drawnVariation(priors),
      family: { name: 'rarely-changing' } as const,
      ...bernoulliUnlessNoisy(arms, noiseSd, rangeOfMeans(priors.flat())),
    };
    const restless = asEnvironment({
      ...facts,
      changeRounds,
      model: known && scheduleModel(whole, known, noiseSd),
      init: (random) => ({
        drawn: draw(random),
        beyond: whole.length > kept.length ? lastMeans.draw(random.child('beyond')) : undefined,
        segment: constant(0, 'int32'),
      }),
      means: ({ drawn, segment }) => read(drawn).at({ segments: segment }),
      advance: (state, { round }) => ({ ...state, segment: following(state.segment, round) }),
      longRunMeans: ({ drawn, beyond }) =>
        whole.length > kept.length ? lastMeans.read(beyond) : read(drawn).at({ segments: kept.length - 1 }),
      // The last segment's means are drawn apart from the first's.
      weakMeans:
        whole.length > 1
          ? () =>
              table(
                [arms],
                lastPriors.map((prior) => momentsOf(prior).mean),
              )
          : undefined,
    });
    if (clock === 'rounds') return restless;
    return asEnvironment({
      ...facts,
      rested: true,
      alwaysPulled: () => restless,
      init(random) {
        const drawn = draw(random);
        return { drawn, means: read(drawn).at({ segments: 0 }), segment: intZeros(arms), pulls: intZeros(arms) };
      },
      means: ({ means }) => means,
      advance({ drawn, means, segment, pulls }, { arm }) {
        const next = segment.at(arm).add(
          pulls
            .at(arm)
            .add(1)
            .equal(ends.at(segment.at(arm)))
            .toInt(),
        );
        const mean = read(drawn).at({ segments: next, arms: arm });
        return { drawn, means: means.setAt(arm, mean), segment: segment.setAt(arm, next), pulls: pulls.addAt(arm, 1) };
      },
    });
  },
});
