// How the arms are scored from a regression's fit.
import {
  type Axis,
  dot,
  iota,
  moveAxis,
  param,
  type Random,
  solveLower,
  solveTransposed,
  type Tensor,
  times,
  twinOf,
  where,
} from '../../tensor/index.ts';
import type { Design, Fit } from './regression.ts';

/** Turns a fit into each arm's score, given the arms' vectors. */
export type Scoring = (fit: Fit, x: Tensor, design: Design, random: Random) => Tensor;

/** x · theta + alpha sqrt(xᵀ C x). With y = L⁻¹ x, the mean is y · whitened, and xᵀ V⁻¹ x is |y|². */
export function optimistic(alpha: number): Scoring {
  const exploration = param(alpha);
  return ({ factor, whitened, squared }, x, { coordinates }) => {
    const y = solveLower(factor, x, coordinates);
    const spread = squared ? timesTransposed(squared, solveTransposed(factor, y, coordinates), coordinates) : y;
    return dot(y, whitened, coordinates).add(dot(spread, spread, coordinates).sqrt().mul(exploration));
  };
}

/** Lᵀ x, for a lower triangular L. */
function timesTransposed(factor: Tensor, x: Tensor, coordinates: Axis): Tensor {
  const columns = twinOf(coordinates);
  const products = where(iota(coordinates).less(iota(columns)), -0, factor.mul(x));
  return moveAxis(products.sum(coordinates), columns, coordinates);
}

/** x · theta for a theta drawn from N(its estimate, scale² C). */
export function sampled(scale: number): Scoring {
  const size = param(scale);
  return ({ factor, whitened, squared }, x, { coordinates, vector }, random) => {
    const draw = random.normal('theta', ...vector).mul(size);
    const noise = squared ? solveLower(factor, times(squared, draw, coordinates), coordinates) : draw;
    return dot(x, solveTransposed(factor, whitened.add(noise), coordinates), coordinates);
  };
}
