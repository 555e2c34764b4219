// The unknown weights of a linear bandit, and how they drift.
import { z } from 'zod';
import type { Outcome } from '../bandit/environment.ts';
import { spanOf } from '../bandit/scale.ts';
import { LIMITS } from '../common/limits.ts';
import { ar1Deviation } from '../inference/ar1.ts';
import { dot } from '../inference/matrix.ts';
import { nonNegative, positive, probability, real, roundCount } from '../params/schemas.ts';
import { ParamError } from '../params/validate.ts';
import { type Axis, constant, param, type Random, table, Tensor } from '../tensor/index.ts';
import { diffusing, expectedChange, gapsIn, variationOf } from './expected-change.ts';
import { phaseOf } from './phase.ts';
import { lengthFields, timetable } from './timetable.ts';

export const vectorField = z.array(real).min(1).max(LIMITS.dimensions);

export const rowsField = z.array(vectorField).min(1).max(LIMITS.arms);

export const thetaFields = <Theta extends z.ZodType>(theta: Theta, what: string) => ({
  theta: theta.optional().describe(what),
  segments: z
    .array(z.strictObject({ ...lengthFields, theta }))
    .min(1)
    .optional()
    .describe('in place of theta: each has its own, and lasts `rounds` or a `share` of the horizon'),
  rotation: positive.optional().describe('the rounds of one full turn, from the first coordinate towards the second'),
  turnsFor: roundCount.optional().describe('the rounds after which the rotation stops'),
  gamma: probability
    .optional()
    .describe('adds AR(1) drift to each coordinate, with this correlation from round to round'),
  sd: nonNegative.optional().describe("that drift's long-run standard deviation; 1 by default"),
});

export type ThetaParams<Theta> = {
  theta?: Theta;
  segments?: { rounds?: number; share?: number; theta: Theta }[];
} & Partial<Record<'rotation' | 'turnsFor' | 'gamma' | 'sd', number>>;

/** The length that all the rows have. */
export function commonLength(rows: readonly { field: string; length: number }[]): number {
  const [first] = rows;
  const odd = rows.find(({ length }) => length !== first.length);
  if (odd) throw new ParamError(odd.field, `has ${odd.length} entries, but ${first.field} has ${first.length}.`);
  return first.length;
}

/** Each value of theta, with the field that gave it. */
export function thetasIn<Theta>({ theta, segments }: ThetaParams<Theta>): { field: string; theta: Theta }[] {
  if (theta !== undefined && segments) throw new ParamError('segments', 'cannot go with theta. Give one of them.');
  if (theta !== undefined) return [{ field: 'theta', theta }];
  if (!segments) throw new ParamError('theta', 'missing. Give theta, or segments.');
  return segments.map(({ theta }, i) => ({ field: `segments.${i + 1}.theta`, theta }));
}

/** Theta over some axes, the last of which is its coordinates. */
export function driftingTheta(params: ThetaParams<number[] | number[][]>, axes: Axis[], horizon: number) {
  const { rotation, turnsFor, gamma, sd } = params;
  const coordinates = axes[axes.length - 1];
  if (rotation !== undefined && coordinates.size < 2)
    throw new ParamError('rotation', 'needs a theta with at least two coordinates.');
  if (turnsFor !== undefined && rotation === undefined) throw new ParamError('turnsFor', 'needs rotation.');
  if (sd !== undefined && gamma === undefined)
    throw new ParamError('sd', 'needs gamma, the correlation of the drift from round to round.');

  const { kept, changeRounds, segments, following } = timetable(
    params.segments ?? [{ theta: params.theta ?? [] }],
    horizon,
  );
  const values = table(
    [segments, ...axes],
    kept.flatMap(({ theta }) => theta.flat()),
  );
  const wander = gamma === undefined ? undefined : ar1Deviation({ gamma, sd: sd ?? 1 }, coordinates);
  const draws = (random: Random): Random => random.child('drift', ...axes.slice(0, -1));
  const phaseAfter = rotation === undefined ? undefined : phaseOf(1 / rotation, horizon);

  function turned(theta: Tensor, round: Tensor): Tensor {
    if (!phaseAfter) return theta;
    const phase = phaseAfter(turnsFor === undefined ? round : round.minimum(param(turnsFor, 'int32')));
    const [x, y] = [0, 1].map((i) => theta.at({ [coordinates.name]: i }));
    const [sine, cosine] = [phase.sinTurns(), phase.cosTurns()];
    return theta
      .setAt({ [coordinates.name]: 0 }, x.mul(cosine).sub(y.mul(sine)))
      .setAt({ [coordinates.name]: 1 }, x.mul(sine).add(y.mul(cosine)));
  }

  // Lengths are those of one arm's theta, the longest where each has its own.
  const rows = kept.map(({ theta }) => (Array.isArray(theta[0]) ? theta : [theta]) as number[][]);
  const length = spanOf(rows.flat().map((row) => Math.sqrt(dot(row, row))))[1];
  const squaredDrift = wander ? coordinates.size * (sd ?? 1) ** 2 : 0;
  const wandering = diffusing(2 * gapsIn(horizon) * squaredDrift * (1 - (gamma ?? 1)), length ** 2 + squaredDrift);
  // A quarter turn counts as a change.
  const quarters = rotation === undefined ? 0 : (4 * Math.min(horizon, turnsFor ?? horizon)) / rotation;
  const change = expectedChange(
    Math.min(gapsIn(horizon), kept.length - 1 + quarters + wandering.changes),
    variationOf(rows.map((row) => row.flat())) + (quarters * length * Math.PI) / 2 + wandering.variation,
  );

  type Drift = { segment: Tensor; deviation?: Tensor };
  return {
    ...change,
    changeRounds,
    changes: wander || phaseAfter ? change.changes : kept.length - 1,
    /** Theta is seldom longer than this. */
    reach: Math.sqrt(length ** 2 + squaredDrift),
    init: (random: Random): Drift => ({ segment: constant(0, 'int32'), deviation: wander?.init(draws(random)) }),
    at({ segment, deviation }: Drift, round: Tensor): Tensor {
      const centre = turned(values.at({ segments: segment }), round);
      return deviation ? centre.add(deviation) : centre;
    },
    advance: ({ segment, deviation }: Drift, { round, random }: Outcome): Drift => ({
      segment: following(segment, round),
      deviation: deviation && wander?.advance(deviation, draws(random)),
    }),
  };
}
