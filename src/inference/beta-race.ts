// The arm whose draw from Beta(a, b) is highest, for a, b >= 1, without making most of the draws.
//
// Write a draw as sin² of an angle. The angle's density goes as sin^2α cos^2β, with α = a - 1/2 and β = b - 1/2. Its log
// is concave, so on each side of its mode it lies under a normal curve. With s counting that curve's standard deviations,
// it also lies under an envelope whose tail is mass × exp(-RATE s - CURVE s²), and that is easy to invert.
//
// One uniform draw puts an arm at a point under its upper envelope, or else at its mode. Accepting the point by the ratio
// of the densities gives the upper half of the distribution exactly, and all that is left over goes to the lower half.
// Either way the draw is no higher than the point, so only the arm at the top ever needs more work.
import {
  type Axis,
  constant,
  log1p,
  loop,
  polynomial,
  type Random,
  type Tensor,
  when,
  where,
  zeros,
} from '../tensor/index.ts';
import { UNIFORM_STEP } from '../tensor/random.ts';

/** (1 + 2 CURVE s / RATE) exp(-RATE s - CURVE s²) >= exp(-s² / 2), within 7% up to s = 3. */
const [RATE, CURVE] = [0.75, 0.4];

/** A draw from a lower half is accepted more than half of the time, so no arm needs this many passes. */
const PASSES_AN_ARM = 64;

/**
 * Among many flat posteriors, many of the top points are rejected, and each takes a pass over all the arms. So after
 * as many passes as cost one test of every arm, every arm is tested. A round is then at most linear in the arms.
 */
const FEWEST_FOR_LONG_RACE = 256;
const PASSES_BEFORE_TESTING_ALL = 64;

/** Fits on [0, 1], lowest power first, with relative errors below 2e-7. This one is atan(x) / x, in x². */
const ARCTANGENT = [
  0.99999988, -0.3333196, 0.19969235, -0.14016585, 0.099060968, -0.059367102, 0.024166189, -0.0046687732,
];
/** sqrt(2π) (α / e)^α / Γ(a), in 1 / a. */
const SHAPE_CORRECTION = [1.0000001, 0.04166076, 0.021790532, 0.008369403, 0.0034273616, -0.0017667471, 0.0015661402];
/** Γ(ν + 1) / (sqrt(2πν) (ν / e)^ν), in 1 / ν. */
const STIRLING_CORRECTION = [1.0000001, 0.08332675, 0.0035570958, -0.0030846926, 0.00063839258];

/** The angle at which sin^2α cos^2β is highest: atan(sqrt(α / β)). */
function modeOf(alpha: Tensor, beta: Tensor): Tensor {
  const squared = alpha.minimum(beta).div(alpha.maximum(beta));
  const smaller = squared.sqrt().mul(polynomial(squared, ARCTANGENT));
  return where(alpha.less(beta), smaller, smaller.neg().add(Math.PI / 2));
}

/** The root of the log density's least curvature above its mode. Swap the shapes for that below it. */
const sharpnessAbove = (alpha: Tensor, beta: Tensor): Tensor =>
  where(alpha.less(beta), alpha.sqrt().add(beta.sqrt()).mul(Math.SQRT2), alpha.add(beta).sqrt().mul(2));

/** The density at the mode. */
function peakOf(alpha: Tensor, beta: Tensor): Tensor {
  const nu = alpha.add(beta);
  const [first, second] = [alpha, beta].map((shape) => polynomial(shape.add(0.5).reciprocal(), SHAPE_CORRECTION));
  return nu
    .sqrt()
    .mul(Math.sqrt(2 / Math.PI))
    .mul(polynomial(nu.reciprocal(), STIRLING_CORRECTION))
    .mul(first.mul(second));
}

/** The s at which the envelope's tail is `tail`; 0 if that is more than its whole mass. */
function reachOf(tail: Tensor, logMass: Tensor): Tensor {
  const offset = RATE / (2 * CURVE);
  const atMode = logMass.mul(1 / CURVE).add(offset ** 2);
  return atMode
    .sub(tail.log().mul(1 / CURVE))
    .maximum(offset ** 2)
    .sqrt()
    .sub(offset);
}

/** ln of the density at `step` from the mode, less that at the mode. NaN outside the quarter turn. */
function logDensityAt(step: Tensor, alpha: Tensor, beta: Tensor): Tensor {
  const half = step.mul(1 / (4 * Math.PI));
  const twice = half.sinTurns().mul(2);
  const [sine, versine] = [twice.mul(half.cosTurns()), twice.mul(half.sinTurns())];
  const [cotangent, tangent] = [beta.div(alpha).sqrt(), alpha.div(beta).sqrt()];
  const ofSine = alpha.mul(log1p(sine.mul(cotangent).sub(versine)));
  return ofSine.add(beta.mul(log1p(sine.mul(tangent).add(versine).neg()))).mul(2);
}

/** The rejection test of a point at `step` from the mode, on a side with that sharpness. */
function accepts(uniform: Tensor, step: Tensor, sharpness: Tensor, alpha: Tensor, beta: Tensor): Tensor {
  const s = step.abs().mul(sharpness);
  return uniform
    .mul(s.mul((2 * CURVE) / RATE).add(1))
    .log()
    .less(logDensityAt(step, alpha, beta).add(s.mul(s.mul(CURVE).add(RATE))));
}

/** Uniform on (0, 1). */
const open = (random: Random, name: string, ...axes: Axis[]): Tensor =>
  random.uniform(name, ...axes).add(UNIFORM_STEP / 2);

/** `offer` may lower an arm's point to -Infinity, which takes it out of the race. */
export function highestBetaDraw(
  random: Random,
  [a, b]: readonly Tensor[],
  arms: Axis,
  offer = (points: Tensor) => points,
): Tensor {
  const [alpha, beta] = [a, b].map((shape) => shape.sub(0.5));
  const mode = modeOf(alpha, beta);
  const width = sharpnessAbove(alpha, beta).reciprocal();
  const logMass = peakOf(alpha, beta)
    .mul(width)
    .mul(1 / RATE)
    .log();
  // A point above its mode is still to be tested, one at its mode is still to be drawn, and one below it is a draw.
  const first = mode.add(reachOf(open(random, 'point', arms), logMass).mul(width));

  /** Settles the top arm, pass by pass, while `goOn` holds of its point and its mode. */
  const race = (start: Tensor, times: number, draws: Random, goOn: (top: Tensor, centre: Tensor) => Tensor) =>
    loop({
      times,
      init: { points: start, isWon: constant(false) },
      while: ({ points, isWon }) => isWon.not().and(goOn(points.max(), mode.at(points.argMax()))),
      step({ points }) {
        const [arm, top] = [points.argMax(), points.max()];
        const [own, other, centre] = [alpha.at(arm), beta.at(arm), mode.at(arm)];
        const isUpper = top.greater(centre);
        const sharpness = sharpnessAbove(where(isUpper, own, other), where(isUpper, other, own));
        const step = where(isUpper, top.sub(centre), reachOf(open(draws, 'lower'), zeros()).neg().div(sharpness));
        const isAccepted = accepts(open(draws, 'test'), step, sharpness, own, other);
        const point = where(isAccepted, where(isUpper, top, centre.add(step)), centre);
        return { points: points.setAt(arm, point), isWon: isAccepted.and(isUpper) };
      },
    });
  const isUnsettled = (top: Tensor, centre: Tensor): Tensor => top.greaterEqual(centre);
  const mostPasses = PASSES_AN_ARM * arms.size;
  if (arms.size < FEWEST_FOR_LONG_RACE) return race(offer(first), mostPasses, random, isUnsettled).points.argMax();

  // Beyond the quarter turn the density is 0, so a point there is sure to be rejected.
  const early = race(
    offer(where(first.less(Math.PI / 2), first, mode)),
    PASSES_BEFORE_TESTING_ALL,
    random,
    isUnsettled,
  );
  const afterTestingAll = (): Tensor => {
    const [{ points }, draws] = [early, random.child('all')];
    const isAccepted = accepts(open(draws, 'upper', arms), points.sub(mode), sharpnessAbove(alpha, beta), alpha, beta);
    // A point above its mode is now a draw too.
    const tested = where(points.greater(mode).and(isAccepted.not()), mode, points);
    return race(tested, mostPasses, draws, (top, centre) => top.equal(centre)).points.argMax();
  };
  return when(
    early.isWon.not().and(isUnsettled(early.points.max(), mode.at(early.points.argMax()))),
    afterTestingAll,
    early.points.argMax(),
  );
}
