import {
  type Axis,
  loop,
  ModelError,
  paramAlong,
  polynomial,
  type Random,
  type Tensor,
  whenAnywhere,
  where,
} from '../tensor/index.ts';

/** Each attempt fails at most 5% of the time, so this many never all do. */
const MOST_ATTEMPTS = 32;

/** ln(1 + w) - w + w²/2 - w³/3, by its series where the direct form would cancel. */
function logRemainder(w: Tensor): Tensor {
  const series = polynomial(w, [-1 / 4, 1 / 5, -1 / 6, 1 / 7, -1 / 8]);
  const direct = w
    .add(1)
    .log()
    .sub(w.mul(w.mul(w.mul(1 / 3).sub(0.5)).add(1)));
  return where(w.abs().less(0.125), w.square().square().mul(series), direct);
}

/**
 * Gamma(shape, 1) for shape >= 1, exactly: d (1 + w)³ with d = shape - 1/3 and w = z / sqrt(9d), accepted when
 * ln u < 3d (ln(1 + w) - w + w²/2 - w³/3) (Marsaglia and Tsang, 2000, rearranged so that large shapes do not cancel).
 */
function drawGamma(random: Random, shape: Tensor, ...axes: Axis[]): Tensor {
  const spanned = shape.broadcast(...axes).axes;
  const d = shape.sub(1 / 3);
  const scale = d.mul(9).sqrt().reciprocal();
  const attempt = (name: string) => ({
    w: random.normal(name, ...spanned).mul(scale),
    u: random.uniform(name, ...spanned),
  });
  const accepts = ({ w, u }: ReturnType<typeof attempt>): Tensor =>
    u
      .neg()
      .add(1)
      .log()
      .less(logRemainder(w).mul(d.mul(3)));
  const first = attempt('first');
  // The remainder is at least -w⁴ / (4 min(1, 1 + w)) and ln(1 - u) <= -u, so this test needs no logarithm.
  const surely = first.u.mul(first.w.add(1).minimum(1)).greater(first.w.square().square().mul(d.mul(0.75)));
  const retried = (): Tensor =>
    loop({
      times: MOST_ATTEMPTS,
      init: { w: first.w, rejected: accepts(first).not() },
      while: ({ rejected }) => rejected,
      step() {
        const again = attempt('again');
        return { w: again.w, rejected: accepts(again).not() };
      },
    }).w;
  const root = whenAnywhere(surely.not(), retried, first.w).add(1);
  return d.mul(root).mul(root.square());
}

/** ln(x / (1 - x)) for x ~ Beta(a, b) of any shapes, by Gamma(a) = Gamma(a + 1) U^(1/a) in logs. */
function drawBetaLogOdds(random: Random, a: Tensor, b: Tensor, axes: Axis[]): Tensor {
  const [x, y] = Object.entries({ a, b }).map(([name, shape]) => {
    const side = random.child(name, ...axes);
    const boost = side.uniform('boost').neg().add(1).log().div(shape);
    return drawGamma(side, shape.add(1), ...axes)
      .log()
      .add(boost);
  });
  return x.sub(y);
}

/** A shape at which a first attempt is all but never rejected. */
const LARGE_SHAPE = 1e6;

/**
 * x / (1 - x) for x ~ Beta(1/2 + successes, 1/2 + failures), where the counts are whole. Gamma(1/2) is half the square of
 * a normal draw, so this needs no logarithm.
 */
export function drawJeffreysOdds(random: Random, successes: Tensor, failures: Tensor): Tensor {
  const [x, y] = Object.entries({ successes, failures }).map(([name, seen]) => {
    const [side, isSeen] = [random.child(name), seen.greater(0)];
    const gamma = drawGamma(side, where(isSeen, seen.add(0.5), LARGE_SHAPE));
    // This is the normal draw that `drawGamma` starts from. It can be 0, which must not be divided by.
    return where(
      isSeen,
      gamma,
      side
        .normal('first', ...seen.axes)
        .square()
        .mul(0.5)
        .add(1e-30),
    );
  });
  return x.div(y);
}

/** Beta(a, b) as X / (X + Y). With `belowOne`, shapes under 1 work too. */
export function drawBeta(random: Random, a: Tensor, b: Tensor, axes: Axis[], { belowOne = true } = {}): Tensor {
  if (belowOne) return drawBetaLogOdds(random, a, b, axes).neg().exp().add(1).reciprocal();
  const [x, y] = Object.entries({ a, b }).map(([name, shape]) =>
    drawGamma(random.child(name, ...axes), shape, ...axes),
  );
  return x.div(x.add(y));
}

function named(random: Random, name: string, example: string): Random {
  if (typeof name !== 'string') throw new ModelError(`a draw needs a name after \`random\`, as in ${example}`);
  return random.child(name);
}

/** A draw from Gamma(shape, 1), for a shape of at least 1. As with any draw, one name gives one value in a round. */
export const sampleGamma = (random: Random, name: string, shape: Tensor, ...axes: Axis[]): Tensor =>
  drawGamma(named(random, name, "sampleGamma(random, 'rate', shape)"), shape, ...axes);

/** A draw from Beta(a, b) under this name. If no shape is below 1, `belowOne: false` is quicker. */
export const sampleBeta = (
  random: Random,
  name: string,
  a: Tensor,
  b: Tensor,
  axes: Axis[],
  { belowOne = true } = {},
): Tensor => drawBeta(named(random, name, "sampleBeta(random, 'mean', a, b, [arms])"), a, b, axes, { belowOne });

/** Log-odds of a known mean lie within this, and those of a mean of 0 or 1 beyond any draw's. */
const CERTAIN_LOG_ODDS = 1e25;

const logOddsOf = (mean: number): number =>
  mean > 0 && mean < 1 ? Math.log(mean / (1 - mean)) : CERTAIN_LOG_ODDS * (mean - 0.5);

export interface BetaArms {
  readonly arms: Axis;
  /** Each arm's prior shapes, or its mean if that is known. */
  readonly priors: readonly (readonly [number, number] | number)[];
  /** Under a shape below 1, give log-odds. They rank as the draws do, which would round to 0 or 1 and tie. */
  readonly forRanking: boolean;
}

/** Returns a sampler of each arm's mean from Beta(a + successes, b + failures). */
export function betaPosterior({ arms, priors, forRanking }: BetaArms) {
  const shapes = [0, 1].map((side) => priors.map((prior) => (typeof prior === 'number' ? 1 : prior[side])));
  const [a, b] = shapes.map((shape) => paramAlong(arms, shape));
  const belowOne = shapes.flat().some((shape) => shape < 1);
  const inLogOdds = belowOne && forRanking;
  const isKnown = priors.map((prior) => Number(typeof prior === 'number'));
  const known = priors.map((prior) => (typeof prior !== 'number' ? 0 : inLogOdds ? logOddsOf(prior) : prior));
  return (successes: Tensor, failures: Tensor, random: Random): Tensor => {
    const [ones, zeros] = [a.add(successes), b.add(failures)];
    const draw = inLogOdds
      ? drawBetaLogOdds(random, ones, zeros, [arms])
      : drawBeta(random, ones, zeros, [arms], { belowOne });
    return isKnown.includes(1) ? where(paramAlong(arms, isKnown).greater(0), paramAlong(arms, known), draw) : draw;
  };
}
