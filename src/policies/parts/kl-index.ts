import type { Evidence } from '../../bandit/memory.ts';
import { expm1, log1p, param, type Tensor, where } from '../../tensor/index.ts';
import { idleFirst, logTime, VANISHING_WEIGHT } from './index-policy.ts';
import type { ConcaveIndex, Line } from './lazy-index.ts';

/** A mean of 0 is taken as this, which moves q by less than float32 can show. */
const LEAST_MEAN = 1e-18;
/** The cap on an ordinary score. It is below the scores that `idleFirst` gives to arms whose weight has vanished. */
const LARGEST_REACH = 2 ** 99;
/** The score of an arm whose mean is 1, for which q is exactly 1. It is above even the scores of `idleFirst`. */
const CERTAIN = 2 ** 126;

/**
 * Newton's method for the q >= p with kl(p, q) = d. With y = ln((1 - p) / (1 - q)), w = 1 - e^-y and r = p / (1 - p),
 * the equation is y - r ln(1 + w / r) = d / (1 - p). Its left side is convex, so no step ends below the root.
 */
function klEquation(p: Tensor, complement: Tensor, d: Tensor) {
  const [odds, inverseOdds] = [p.div(complement), complement.div(p)];
  const target = d.div(complement).minimum(LARGEST_REACH);
  const root = target.mul(p.mul(2)).sqrt();
  const at = (y: Tensor) => {
    const w = expm1(y.neg()).neg();
    return {
      curved: odds.mul(log1p(w.mul(inverseOdds))),
      /** Divides by the left side's derivative. */
      overSlope: (x: Tensor): Tensor => x.mul(complement.mul(w).add(p)).div(w.maximum(1e-30)),
    };
  };
  const guess = target.add(root.mul(p).div(root.mul(p.add(1).mul(1 / 6)).add(p)));
  const step = (y: Tensor): Tensor => {
    const { curved, overSlope } = at(y);
    return overSlope(y.sub(target).sub(curved));
  };
  return { near: guess.sub(step(guess)), step, at, offset: log1p(odds) };
}

/**
 * -ln(1 - q) for the q >= p with kl(p, q) = d. It ranks arms as q does, and still tells them apart when q rounds to 1.
 * Two steps leave a relative error below 1e-7.
 */
export function klReach(p: Tensor, complement: Tensor, d: Tensor): Tensor {
  const { near, step, offset } = klEquation(p, complement, d);
  return near.sub(step(near)).add(offset);
}

/** Ranks arms by the largest q with n kl(mean, q) <= level ln t. Arms with no sample come first. */
export function klUpperBound(level: number): ConcaveIndex {
  const exploration = param(level);
  const partsOf = (evidence: Evidence) => {
    const { count, total, sampled = count.greater(0) } = evidence;
    const weight = count.maximum(VANISHING_WEIGHT / 2);
    const [mean, complement] = [total, evidence.failures ?? weight.sub(total)].map((part) =>
      part.div(weight).clip(LEAST_MEAN, 1),
    );
    const isCertain = evidence.failures
      ? evidence.failures.lessEqual(0).and(total.greater(0))
      : total.greaterEqual(weight);
    const ranked = (reach: Tensor): Tensor =>
      where(sampled, idleFirst(evidence, where(isCertain, CERTAIN, reach)), Infinity);
    const d = logTime(evidence).mul(exploration).div(weight);
    return { weight, mean, complement, d, ranked, isOrdinary: sampled.and(isCertain.not()) };
  };
  const index = (evidence: Evidence): Tensor => {
    const { mean, complement, d, ranked } = partsOf(evidence);
    return ranked(klReach(mean, complement, d));
  };
  /** Newton's last step is linear in ln t, which gives the tangent. */
  const tangent = (evidence: Evidence): Line => {
    const { weight, mean, complement, d, ranked, isOrdinary } = partsOf(evidence);
    const { near, at, offset } = klEquation(mean, complement, d);
    const { curved, overSlope } = at(near);
    return {
      intercept: ranked(near.sub(overSlope(near.sub(curved))).add(offset)),
      slope: where(isOrdinary, overSlope(exploration.div(weight.mul(complement))), 0),
    };
  };
  return Object.assign(index, { tangent, isScaleFree: true, bendsByIntercept: true });
}
