import { z } from 'zod';
import { asEnvironment, defineEnvironment, type Environment } from '../bandit/environment.ts';
import { spanOf } from '../bandit/scale.ts';
import { timesColumn } from '../inference/matrix.ts';
import { armsAxis, type PerArm } from '../inference/per-arm.ts';
import { armsField, nonNegative, perArm } from '../params/schemas.ts';
import { ParamError } from '../params/validate.ts';
import { type Axis, axis, dot, logistic, type Random, table, Tensor } from '../tensor/index.ts';
import { bernoulliRewards, gaussianRewards } from './rewards.ts';
import {
  commonLength,
  driftingTheta,
  rowsField,
  thetaFields,
  type ThetaParams,
  thetasIn,
  vectorField,
} from './theta.ts';

const SHAPES = {
  sphere: (random: Random, axes: Axis[]): Tensor => scaledDown(random.normal('direction', ...axes), axes, 1e-30),
  cube: (random: Random, axes: Axis[]): Tensor =>
    scaledDown(
      random
        .uniform('point', ...axes)
        .mul(2)
        .sub(1),
      axes,
      1,
    ),
};

/** Divides each vector by its length, or by the root of `least` if that is more. */
const scaledDown = (vector: Tensor, axes: Axis[], least: number): Tensor =>
  vector.mul(
    dot(vector, vector, axes[axes.length - 1])
      .maximum(least)
      .sqrt()
      .reciprocal(),
  );

const shapeField = z.enum(['sphere', 'cube']);

const SHAPE_WORDS =
  '`sphere` is uniform on the unit sphere, and `cube` uniform on [-1, 1] and then shortened to a length of at most 1; both afresh in each round';

const rewardFields = {
  link: z
    .enum(['identity', 'logistic'])
    .default('identity')
    .describe('`logistic` gives 0/1 rewards, whose mean is the logistic of the product'),
  noiseSd: perArm(nonNegative).optional().describe('the standard deviation of a normal reward; 1 by default'),
};

type Params = ThetaParams<number[] | number[][]> & { link: 'identity' | 'logistic'; noiseSd?: PerArm };

interface Layout {
  readonly arms: Axis;
  readonly thetaAxes: Axis[];
  /** Whether each arm shows a vector, or one is shown for all. */
  readonly shown: 'features' | 'context';
  readonly vectors: Tensor | ((random: Random) => Tensor);
  /** The vectors, where they are fixed. Drawn ones are at most 1 long. */
  readonly rows?: readonly number[][];
}

function linearBandit(params: Params, { arms, thetaAxes, shown, vectors, rows }: Layout, horizon: number): Environment {
  const isLogistic = params.link === 'logistic';
  if (isLogistic && params.noiseSd !== undefined)
    throw new ParamError('noiseSd', 'cannot go with link: logistic, whose rewards are 0 or 1.');
  const coordinates = thetaAxes[thetaAxes.length - 1];
  const theta = driftingTheta(params, thetaAxes, horizon);
  const draw = (random: Random): Tensor | undefined =>
    vectors instanceof Tensor ? undefined : vectors(random.child(shown));
  const read = (drawn: Tensor | undefined): Tensor => drawn ?? (vectors as Tensor);
  const longest = rows ? spanOf(rows.map((row) => Math.hypot(...row)))[1] : 1;
  const isSteady = params.rotation === undefined && params.gamma === undefined;
  const range =
    rows && isSteady
      ? spanOf(thetasIn(params).flatMap((one) => timesColumn(rows, one.theta.flat())))
      : spanOf([-longest * theta.reach, longest * theta.reach]);
  return asEnvironment({
    arms,
    changes: theta.changes,
    changeRounds: theta.changeRounds,
    // The logistic function's slope is at most 1/4.
    variation: (theta.variation * longest) / (isLogistic ? 4 : 1),
    ...(isLogistic ? bernoulliRewards : gaussianRewards(arms, params.noiseSd ?? 1, range)),
    init: (random) => ({ drift: theta.init(random), drawn: draw(random) }),
    observe: ({ drawn }) => ({ [shown]: read(drawn) }),
    means({ drift, drawn }, round) {
      const product = dot(read(drawn), theta.at(drift, round), coordinates);
      return isLogistic ? logistic(product) : product;
    },
    advance: ({ drift }, outcome) => ({ drift: theta.advance(drift, outcome), drawn: draw(outcome.random) }),
    changed: (now, next, round) =>
      theta
        .at(now.drift, round)
        .notEqual(theta.at(next.drift, round.add(1)))
        .any(coordinates),
  });
}

const lengthsOf = (field: string, rows: readonly number[][]) =>
  rows.map(({ length }, i) => ({ field: `${field}.${i + 1}`, length }));

export const linear = defineEnvironment({
  type: 'linear',
  example: { arms: 4, features: 'sphere', theta: [1, 0], rotation: 400 },
  summary:
    'Each arm shows a vector of features, and its mean is their product with one unknown theta, which may drift.',
  formula: 'mean = x_a · theta',
  source: 'Russac, Vernade and Cappé, 2019',
  params: z.object({
    arms: armsField,
    features: z.union([shapeField, rowsField]).describe(`a row for each arm; or ${SHAPE_WORDS}`),
    ...thetaFields(vectorField, 'the weight of each feature'),
    ...rewardFields,
  }),
  create({ features, ...params }, { horizon }) {
    const arms = armsAxis(params.arms, { features, noiseSd: params.noiseSd });
    const lengths = thetasIn(params).map(({ field, theta }) => ({ field, length: theta.length }));
    const coordinates = axis(
      'features',
      commonLength([...lengths, ...(Array.isArray(features) ? lengthsOf('features', features) : [])]),
    );
    const axes = [arms, coordinates];
    const vectors = Array.isArray(features)
      ? { vectors: table(axes, features.flat()), rows: features }
      : { vectors: (random: Random) => SHAPES[features](random, axes) };
    return linearBandit(params, { arms, thetaAxes: [coordinates], shown: 'features', ...vectors }, horizon);
  },
});

export const contextual = defineEnvironment({
  type: 'contextual',
  example: {
    theta: [
      [1, 0],
      [0, 1],
      [-0.6, 0.8],
    ],
    gamma: 0.99,
    sd: 0.3,
  },
  summary: "One context is shown, and each arm's mean is its product with the arm's own theta, which may drift.",
  formula: 'mean = x · theta_a',
  source: 'Li, Chu, Langford and Schapire, 2010',
  params: z.object({
    arms: armsField,
    context: shapeField.default('sphere').describe(SHAPE_WORDS),
    ...thetaFields(rowsField, 'a row of weights for each arm'),
    ...rewardFields,
  }),
  create({ context, ...params }, { horizon }) {
    const thetas = thetasIn(params);
    const arms = armsAxis(params.arms, {
      ...Object.fromEntries(thetas.map(({ field, theta }) => [field, theta])),
      noiseSd: params.noiseSd,
    });
    const coordinates = axis('features', commonLength(thetas.flatMap(({ field, theta }) => lengthsOf(field, theta))));
    const vectors = (random: Random): Tensor => SHAPES[context](random, [coordinates]);
    return linearBandit(params, { arms, thetaAxes: [arms, coordinates], shown: 'context', vectors }, horizon);
  },
});
