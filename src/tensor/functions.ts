import { constant } from './create.ts';
import { type Tensor, where } from './tensor.ts';

/** The sum of coefficients[i] x^i. */
export const polynomial = (x: Tensor, coefficients: readonly number[]): Tensor =>
  coefficients
    .slice(0, -1)
    .reduceRight((sum, coefficient) => sum.mul(x).add(coefficient), constant(coefficients[coefficients.length - 1]));

const RELATIVE_EXP_SERIES = [1, 1 / 2, 1 / 6, 1 / 24, 1 / 120, 1 / 720];

/** (e^x - 1) / x, accurate near 0. */
export const relativeExp = (x: Tensor): Tensor =>
  where(x.abs().less(0.25), polynomial(x, RELATIVE_EXP_SERIES), x.exp().sub(1).div(x));

/** e^x - 1, accurate near 0. */
export const expm1 = (x: Tensor): Tensor =>
  where(x.abs().less(0.25), polynomial(x, RELATIVE_EXP_SERIES).mul(x), x.exp().sub(1));

/** ln(1 + x) for x up to 2^24, accurate near 0: what rounding took from 1 + x is added back. */
export function log1p(x: Tensor): Tensor {
  const rounded = x.add(1);
  return rounded.log().add(x.sub(rounded.sub(1)));
}

/** 1 / (1 + e^-x). */
export const logistic = (x: Tensor): Tensor => x.neg().exp().add(1).reciprocal();

const STIRLING_SERIES = [1 / 12, -1 / 360, 1 / 1260];
/** For x of at least this, Stirling's series is as exact as float32. */
const STIRLING_FROM = 4;

/** ln Gamma(x), for x of at least 0: Stirling's series, after Gamma(x + 1) = x Gamma(x) has raised a small x by 4. */
export function lgamma(given: Tensor): Tensor {
  const x = given.toFloat();
  const isSmall = x.less(STIRLING_FROM);
  const raised = where(isSmall, x.add(STIRLING_FROM), x);
  const inverse = raised.reciprocal();
  const correction = polynomial(inverse.square(), STIRLING_SERIES)
    .mul(inverse)
    .add(Math.log(2 * Math.PI) / 2 - 0.5);
  const stirling = raised.sub(0.5).mul(raised.log().sub(1)).add(correction);
  const factors = where(isSmall, x.mul(x.add(1)).mul(x.add(2)).mul(x.add(3)), 1);
  return where(x.less(0), NaN, stirling.sub(factors.log()));
}

/** x ln x, with 0 ln 0 = 0. */
export const xLogX = (x: Tensor): Tensor => x.mul(x.maximum(1e-37).log());

/** The entropy of a coin, in nats. */
export const coinEntropy = (p: Tensor): Tensor =>
  xLogX(p)
    .add(xLogX(p.neg().add(1)))
    .neg();
