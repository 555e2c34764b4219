import {
  accumulate,
  type Axis,
  expm1,
  log1p,
  paramAlong,
  type Random,
  type RunningSum,
  runningSum,
  setSumAt,
  SLOW_DECAY,
  sumAt,
  type Tensor,
  where,
  whereState,
} from '../tensor/index.ts';
import { type Filter, logOfFactor } from './filter.ts';
import { atArm, type PerArm, someArm, zipArms } from './per-arm.ts';

/** Independent arms with theta' = mean + gamma (theta - mean) + sd sqrt(1 - gamma²) Z, and rewards theta + noiseSd Z. */
export interface Ar1Model {
  readonly kind: 'ar1';
  readonly gamma: PerArm;
  readonly mean: PerArm;
  readonly sd: PerArm;
  readonly noiseSd: PerArm;
}

/** 1 - gamma², without cancellation. */
export const renewal = (gamma: number): number => (1 - gamma) * (1 + gamma);

/** The noise variance x for which one sight of gamma theta is worth all later rewards: x = d + n x / (x + gamma² n). */
export function futureNoise(gamma: number, sd: number, noiseSd: number): number {
  const [step, noise] = [renewal(gamma) * sd ** 2, noiseSd ** 2];
  const b = step + noise * renewal(gamma);
  return (b + Math.sqrt(b * b + 4 * gamma ** 2 * step * noise)) / 2;
}

/** The variance of the next theta after infinitely many rewards: the fixed point of P = gamma² P n / (P + n) + d. */
export function steadyVariance(gamma: number, sd: number, noiseSd: number): number {
  const [step, noise] = [renewal(gamma) * sd ** 2, noiseSd ** 2];
  const b = noise * renewal(gamma) - step;
  return Math.min(sd ** 2, (Math.sqrt(b * b + 4 * step * noise) - b) / 2);
}

/** theta - mean, which keeps its precision however far the mean is from 0. */
export function ar1Deviation({ gamma, sd }: Pick<Ar1Model, 'gamma' | 'sd'>, arms: Axis) {
  const stationarySd = paramAlong(arms, sd);
  const decay = paramAlong(arms, gamma, (g) => 1 - g);
  const stepSd = paramAlong(
    arms,
    zipArms([gamma, sd], (g, s) => s * Math.sqrt(renewal(g))),
  );
  return {
    init: (random: Random): Tensor => random.normal('theta', arms).mul(stationarySd),
    // The pull to the mean joins the noise first. The noise then dithers the rounding, even at gamma = 1 - 1e-7.
    advance: (deviation: Tensor, random: Random): Tensor =>
      deviation.add(random.normal('step', arms).mul(stepSd).sub(deviation.mul(decay))),
  };
}

export type KalmanBelief = { deviation: RunningSum; variance: RunningSum };

interface KalmanFilter extends Filter<KalmanBelief> {
  lasting(belief: KalmanBelief): Tensor;
  steadyState(means: Tensor, random: Random): KalmanBelief;
}

/** The exact posterior N(mean + deviation, variance) of each arm's theta. */
export function kalmanFilter(model: Ar1Model, arms: Axis): KalmanFilter {
  const mean = paramAlong(arms, model.mean);
  const priorVariance = paramAlong(arms, model.sd, (sd) => sd * sd);
  const noiseVariance = paramAlong(arms, model.noiseSd, (sd) => sd * sd);
  const compensated = someArm(model.gamma, (gamma) => 1 - gamma < SLOW_DECAY);
  const gammaBy = (derive: (gamma: number) => number): Tensor => paramAlong(arms, model.gamma, derive);
  const stepVariance = paramAlong(
    arms,
    zipArms([model.gamma, model.sd], (gamma, sd) => renewal(gamma) * sd * sd),
  );
  const [keepMean, keepVariance, loseMean, loseVariance] = [
    (g: number) => g,
    (g: number) => g * g,
    (g: number) => g - 1,
    renewal,
  ].map(gammaBy);

  function updated({ deviation, variance }: KalmanBelief, centred: Tensor, noise: Tensor): KalmanBelief {
    const total = variance.value.add(noise);
    const gain = where(total.greater(0), variance.value.div(total), 0);
    const direct = { value: gain.mul(noise), lost: variance.lost?.mul(0) };
    return {
      deviation: accumulate(deviation, gain.mul(centred.sub(deviation.value))),
      variance: compensated
        ? whereState(gain.less(0.5), accumulate(variance, gain.mul(variance.value).neg()), direct)
        : direct,
    };
  }

  const posteriorMean = ({ deviation }: KalmanBelief): Tensor => mean.add(deviation.value);
  const derived = (derive: (gamma: number, sd: number, noiseSd: number) => number): Tensor =>
    paramAlong(arms, zipArms([model.gamma, model.sd, model.noiseSd], derive));
  /** The part of theta's variance that later rewards would explain: gamma² v² / (gamma² v + x). */
  function lasting({ variance: { value } }: KalmanBelief): Tensor {
    const carried = value.mul(keepVariance);
    return where(carried.greater(0), value.mul(carried.div(carried.add(derived(futureNoise)))), 0);
  }
  return {
    notices: [],
    lasting,
    observeAll: (belief, rewards) => updated(belief, rewards.sub(mean), noiseVariance),
    predictor: () => ({
      sample: (belief, random) => posteriorMean(belief).add(lasting(belief).sqrt().mul(random.normal('theta', arms))),
    }),
    // Without noise a frozen arm's one reward would tell infinitely much.
    information: someArm(
      zipArms([model.gamma, model.sd, model.noiseSd], (gamma, sd, noiseSd) =>
        Number(gamma === 1 && sd > 0 && noiseSd === 0),
      ),
      Boolean,
    )
      ? undefined
      : (belief) => {
          const explained = lasting(belief);
          const rest = belief.variance.value.sub(explained).add(noiseVariance);
          return log1p(where(explained.greater(0), explained.div(rest), 0)).mul(0.5);
        },
    /** A belief after an infinite past, drawn jointly with the given first means. */
    steadyState(means, random) {
      const explained = (gamma: number, sd: number, noiseSd: number): number =>
        sd > 0 ? 1 - steadyVariance(gamma, sd, noiseSd) / sd ** 2 : 0;
      const scatter = derived((...arm) => Math.sqrt(steadyVariance(...arm) * explained(...arm)));
      const deviation = means.sub(mean).mul(derived(explained)).add(random.normal('past', arms).mul(scatter));
      return {
        deviation: runningSum(deviation, { compensated }),
        variance: runningSum(derived(steadyVariance).broadcast(arms), { compensated }),
      };
    },
    init: () => ({
      deviation: runningSum([arms], { compensated }),
      variance: runningSum(priorVariance.broadcast(arms), { compensated }),
    }),
    observe({ deviation, variance }, arm, reward) {
      const own = { deviation: sumAt(deviation, arm), variance: sumAt(variance, arm) };
      const next = updated(own, reward.sub(atArm(mean, arm)), atArm(noiseVariance, arm));
      return { deviation: setSumAt(deviation, arm, next.deviation), variance: setSumAt(variance, arm, next.variance) };
    },
    advance: ({ deviation, variance }) =>
      compensated
        ? {
            deviation: accumulate(deviation, deviation.value.mul(loseMean)),
            variance: accumulate(variance, stepVariance.sub(variance.value.mul(loseVariance))),
          }
        : {
            deviation: { value: deviation.value.mul(keepMean) },
            variance: { value: variance.value.mul(keepVariance).add(stepVariance) },
          },
    projection:
      () =>
      ({ deviation, variance }, rounds) => {
        const logKept = rounds.toFloat().mul(gammaBy((gamma) => logOfFactor(Math.abs(gamma))));
        const flips = gammaBy((gamma) => Number(gamma < 0))
          .greater(0)
          .and(rounds.mod(2).equal(1));
        const renewed = expm1(logKept.mul(2)).neg();
        return {
          deviation: { value: deviation.value.mul(logKept.exp()).mul(where(flips, -1, 1)) },
          variance: { value: variance.value.add(priorVariance.sub(variance.value).mul(renewed)) },
        };
      },
    mean: posteriorMean,
    sample: (belief, random) =>
      posteriorMean(belief).add(belief.variance.value.sqrt().mul(random.normal('theta', arms))),
  };
}
