import { z } from 'zod';
import { defineEnvironment } from '../bandit/environment.ts';
import { spanOf, widthOf } from '../bandit/scale.ts';
import { average, filled, total } from '../common/arrays.ts';
import {
  type Distribution,
  isWithinUnit,
  meanGap,
  realDistribution,
  sampler,
  unitDistribution,
} from '../inference/distribution.ts';
import { armsAxis, mapArms, ofArm, type PerArm, someArm, zipArms } from '../inference/per-arm.ts';
import { armsField, nonNegative, perArm, positive, real } from '../params/schemas.ts';
import { ParamError } from '../params/validate.ts';
import { axis, constant, param, paramAlong, whenAnywhere, where } from '../tensor/index.ts';
import { clocked, clockField } from './clock.ts';
import { diffusing, expectedChange, gapsIn, variationOf } from './expected-change.ts';
import { listMeans, meansField, rangeOfMeans, varianceOfMeans } from './means.ts';
import { bernoulliUnlessNoisy, optionalNoise } from './rewards.ts';

const SOURCE = 'Cortes et al., Sections 3.1 and 5';
const MOST_SEGMENTS = 1000;

const common = { arms: armsField, clock: clockField };

const areCoprime = (a: number, b: number): boolean => (b === 0 ? a === 1 : areCoprime(b, a % b));

/**
 * The expected number of times at which some arm changes, if each has from `fewest` to `most` equal segments. An arm
 * changes at the share a / b of the horizon, in lowest terms, if b divides its number of segments.
 */
function distinctChanges(arms: number, fewest: number, most: number): number {
  const withDenominator = (b: number): number => {
    const multiples = Math.floor(most / b) - Math.floor((fewest - 1) / b);
    const shares = total(filled(b, (a) => Number(areCoprime(a, b))));
    return shares * (1 - (1 - multiples / (most - fewest + 1)) ** arms);
  };
  return total(filled(most - 1, (i) => withDenominator(i + 2)));
}

export const rarelyChanging = defineEnvironment({
  type: 'rarely-changing',
  example: { arms: 5, clock: 'rounds' },
  summary: "Each arm's horizon is cut into a random number of equal segments, each with a mean of its own.",
  formula:
    "N ~ uniform on minSegments..maxSegments; step c is in segment floor((c - 1) N / T); r ~ N(that segment's mean, noiseSd²)",
  source: SOURCE,
  params: z.object({
    ...common,
    minSegments: z.int().min(1).max(MOST_SEGMENTS).default(1).describe('the fewest segments of an arm'),
    maxSegments: z.int().min(1).max(MOST_SEGMENTS).default(10).describe('the most segments of an arm'),
    means: perArm(realDistribution)
      .default({ uniform: [0, 1] })
      .describe("the distribution of a segment's mean"),
    noiseSd: perArm(nonNegative)
      .nullable()
      .default(Math.sqrt(0.1))
      .describe('the standard deviation of a reward, which is not clipped; null gives Bernoulli rewards'),
  }),
  create({ clock, minSegments, maxSegments, means, noiseSd, ...params }, { horizon }) {
    const arms = armsAxis(params.arms, { means, noiseSd });
    if (minSegments > maxSegments)
      throw new ParamError('minSegments', `got ${minSegments}, but maxSegments is ${maxSegments}.`);
    if (noiseSd === null && someArm(means, (one) => !isWithinUnit(one)))
      throw new ParamError('means', 'must be from 0 to 1 for Bernoulli rewards.');
    const segments = axis('segments', maxSegments, { resizable: true });
    const { reward, ...rewards } = bernoulliUnlessNoisy(arms, noiseSd ?? undefined, rangeOfMeans(means));
    // Rested arms share the rounds, so together they age as much as one would.
    const changes = Math.min(
      gapsIn(horizon),
      distinctChanges(clock === 'pulls' ? 1 : arms.size, minSegments, maxSegments),
    );
    const change = expectedChange(changes, changes * average([mapArms(means, meanGap)].flat()));
    const steps = param(horizon, 'int32');
    return clocked(
      clock,
      { arms, ...rewards, ...change, family: { name: 'rarely-changing' } },
      {
        start(random) {
          const drawn = sampler(means, [arms])(random.child('means', segments)).broadcast(arms, segments);
          const count = random
            .integer('segments', param(maxSegments - minSegments + 1), arms)
            .add(param(minSegments, 'int32'))
            .minimum(steps);
          return {
            fixed: { drawn, count },
            arms: { mean: drawn.at({ segments: 0 }), segment: constant(0, 'int32'), phase: constant(0, 'int32') },
          };
        },
        // phase = age × N mod T, kept by steps, since the product would not be exact.
        tick({ mean, segment, phase }, { fixed: { drawn, count }, arm, own }) {
          const beyond = phase.sub(steps).add(own(count));
          const changes = beyond.greaterEqual(0);
          const next = segment.add(changes.toInt());
          return {
            mean: whenAnywhere(changes, () => drawn.at({ arms: arm, segments: next }), mean),
            segment: next,
            phase: where(changes, beyond, phase.add(own(count))),
          };
        },
        reward,
      },
    );
  },
});

export const rotting = defineEnvironment({
  type: 'rotting',
  example: { arms: 5, clock: 'pulls' },
  summary: 'Means that decay as a power of the step.',
  formula: 'r ~ Bernoulli(offset + scale c^-theta) at step c, or normal about that mean',
  source: SOURCE,
  params: z.object({
    ...common,
    theta: perArm(nonNegative).optional().describe('the rate of decay; by default 0.1 + 10 (i - 1) / K for arm i'),
    offset: perArm(real).default(0).describe('the mean that an arm decays to'),
    scale: perArm(real).default(1).describe('how far above that it starts'),
    noiseSd: optionalNoise,
  }),
  create({ clock, theta: given, offset, scale, noiseSd, ...params }, { horizon }) {
    const arms = armsAxis(params.arms, { theta: given, offset, scale, noiseSd });
    const theta = given ?? filled(arms.size, (arm) => 0.1 + (10 * arm) / arms.size);
    const meansAt = (step: number): number[] =>
      filled(arms.size, (arm) => ofArm(offset, arm) + ofArm(scale, arm) * step ** -ofArm(theta, arm));
    const limits = zipArms([offset, scale, theta], (end, height, rate) => (rate > 0 ? end : end + height));
    if (noiseSd === undefined && [limits, meansAt(1)].flat().some((mean) => mean < 0 || mean > 1 + 1e-12)) {
      throw new ParamError(
        'offset',
        'Bernoulli means must stay from 0 to 1, and they run from offset + scale to offset. Lower scale, or give noiseSd for normal rewards.',
      );
    }
    const [end, height, rate] = [offset, scale, theta].map((values) => paramAlong(arms, values));
    const doublings = filled(Math.ceil(Math.log2(horizon + 1)) + 1, (i) =>
      meansAt(Math.min(2 ** i, gapsIn(horizon) + 1)),
    );
    const [range, variation] = [spanOf(doublings.flat()), variationOf(doublings)];
    const { reward, ...rewards } = bernoulliUnlessNoisy(arms, noiseSd, range);
    return clocked(
      clock,
      // A fall through the whole range of the means counts as one change.
      { arms, ...rewards, ...expectedChange(variation && variation / widthOf(range), variation) },
      {
        start: () => ({ fixed: undefined, arms: { mean: end.add(height) } }),
        tick: (_, { age, own }) => ({
          mean: age.toFloat().add(1).log().mul(own(rate)).neg().exp().mul(own(height)).add(own(end)),
        }),
        reward,
        restless: {
          model: { kind: 'schedule', rounds: [1, 2], stepwise: false, meansAt, noiseSd },
          longRunMeans: () => paramAlong(arms, limits).broadcast(arms),
        },
      },
    );
  },
});

export const drifting = defineEnvironment({
  type: 'drifting',
  example: { arms: 5, clock: 'rounds' },
  summary: 'Means that take a random walk in [0, 1].',
  formula: 'mean += ±T^-exponent at each step, clamped to [0, 1]; r ~ Bernoulli(mean)',
  source: SOURCE,
  params: z.object({
    ...common,
    exponent: positive.default(2 / 3).describe('gamma, in the step T^-gamma'),
    means: meansField(unitDistribution)
      .optional()
      .describe('the first means; by default uniform from 1/sqrt(T) to 1 - 1/sqrt(T)'),
    noiseSd: optionalNoise,
  }),
  create({ clock, exponent, means, noiseSd, ...params }, { horizon }) {
    const arms = armsAxis(params.arms, { means, noiseSd });
    const margin = Math.min(0.5, 1 / Math.sqrt(horizon));
    const firsts: PerArm<Distribution> =
      means === 'ramp' ? listMeans(means, arms.size) : (means ?? { uniform: [margin, 1 - margin] });
    const drawFirst = sampler(firsts, [arms]);
    const squaredSteps = gapsIn(horizon) * horizon ** (-2 * exponent);
    // A long walk leaves a mean uniform on [0, 1], with a variance of 1/12.
    const change = diffusing(squaredSteps, varianceOfMeans([firsts].flat()) + Math.min(1 / 12, squaredSteps / 2));
    const step = param(horizon ** -exponent);
    const { reward, ...rewards } = bernoulliUnlessNoisy(arms, noiseSd, [0, 1]);
    return clocked(
      clock,
      { arms, ...rewards, ...change, family: { name: 'drifting', exponent } },
      {
        start(random) {
          const mean = drawFirst(random.child('means'));
          return { fixed: undefined, arms: { mean, origin: mean, net: constant(0) } };
        },
        // The walk is kept as a count of steps from where it started or was last clamped, so that no step is rounded away.
        tick({ origin, net }, { random }) {
          const walked = net.add(where(random.uniform('direction').less(0.5), 1, -1));
          const free = origin.add(walked.mul(step));
          const mean = free.clip(0, 1);
          const inside = mean.equal(free);
          return { mean, origin: where(inside, origin, mean), net: where(inside, walked, 0) };
        },
        reward,
      },
    );
  },
});
