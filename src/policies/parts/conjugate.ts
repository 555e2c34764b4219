// The conjugate model of each arm's rewards, Beta or normal, for Thompson sampling and the policies that are built on it.
import { z } from 'zod';
import type { Evidence } from '../../bandit/memory.ts';
import type { Policy, PolicySetting } from '../../bandit/policy.ts';
import type { Decision, Feedback } from '../../bandit/round.ts';
import { widthOf } from '../../bandit/scale.ts';
import { armsAxis, atArm, everyArm, type PerArm, zipArms } from '../../inference/per-arm.ts';
import { drawJeffreysOdds } from '../../inference/samplers.ts';
import { nonNegative, orAuto, perArm, positive, real } from '../../params/schemas.ts';
import { ParamError } from '../../params/validate.ts';
import { type Axis, log1p, paramAlong, type State, type Tensor, where } from '../../tensor/index.ts';
import type { Index } from './index-policy.ts';
import { betaDraw, type ConjugatePrior, normalDraw, normalPriorFor } from './posterior-index.ts';
import { assumingUnitRewards, unitRewards } from './reward-views.ts';
import { Tuning } from './tuning.ts';

const armPrior = z.union([
  real,
  z.strictObject({ beta: z.tuple([positive, positive]) }),
  z.strictObject({ normal: z.tuple([real, nonNegative]) }),
]);

/** The parameters `prior` and `noiseSd`. An `auto` Beta prior has two shapes of this size. */
export const priorFields = (shape: number) =>
  z.object({
    prior: orAuto(perArm(armPrior)).describe(
      `of an arm's mean; a number is a known arm. \`auto\` is {beta: [${shape}, ${shape}]} for rewards in [0, 1]; for real ones it is normal, about the middle of the means and as wide as they or the noise are`,
    ),
    noiseSd: perArm(nonNegative)
      .optional()
      .describe("with a normal prior, the rewards' standard deviation; by default the environment's, or else 1"),
  });

type Samples = Pick<Evidence, 'count' | 'total'>;
type Predictive = (ofArm: Samples, feedback: Feedback) => Tensor;

export interface Conjugate {
  /** A draw of each arm's mean. */
  readonly draw: Index;
  /** A quicker one, for samples that all have their full weight. */
  readonly drawOfAll?: Index;
  /** The log-probability of a pull's reward, given some of its arm's earlier samples, up to a constant. */
  readonly logPredictive: Predictive;
  /** The probability itself, where it is that of a 0 or a 1, and so cannot underflow. */
  readonly predictive?: Predictive;
}

/** The pulled arm's value. Where all arms have the same, it needs no look-up. */
const ofPulled = (arms: Axis, values: readonly number[], { arm }: Feedback): Tensor =>
  atArm(paramAlong(arms, new Set(values).size === 1 ? values[0] : values), arm);

/** A known arm's prior is worth so many samples that none moves it. */
const CERTAIN = 1e15;
/** Under a smaller shape, a probability could be too small to multiply odds by. */
const LEAST_SHAPE = 1e-3;

function betaModel({ arms, environment }: PolicySetting, priors: readonly ConjugatePrior[]): Conjugate {
  const shapes = [0, 1].map((side) => priors.map((prior) => (typeof prior === 'number' ? CERTAIN : prior[side])));
  function chances({ count, total }: Samples, feedback: Feedback) {
    const [a, b] = shapes.map((own) => ofPulled(arms, own, feedback));
    return { ofOne: total.maximum(0).add(a), ofZero: count.sub(total).maximum(0).add(b), all: count.add(a.add(b)) };
  }
  const jeffreys: Index = ({ count, total }, { random }) => drawJeffreysOdds(random, total, count.sub(total));
  const isBinary = environment.rewards === 'binary';
  const predictive: Predictive = (samples, feedback) => {
    const { ofOne, ofZero, all } = chances(samples, feedback);
    return where(feedback.reward.greater(0), ofOne, ofZero).div(all);
  };
  return {
    draw: betaDraw(arms, priors, { forRanking: true }),
    drawOfAll: isBinary && shapes.flat().every((shape) => shape === 0.5) ? jeffreys : undefined,
    predictive: isBinary && shapes.flat().every((shape) => shape >= LEAST_SHAPE) ? predictive : undefined,
    logPredictive(samples, feedback) {
      const [{ ofOne, ofZero, all }, { reward }] = [chances(samples, feedback), feedback];
      return ofOne.div(all).log().mul(reward).add(ofZero.div(all).log().mul(reward.oneMinus()));
    },
  };
}

function normalModel(arms: Axis, priors: readonly ConjugatePrior[], noiseSd: PerArm): Conjugate {
  const [means, sds] = [0, 1].map((side) =>
    priors.map((prior) => (typeof prior === 'number' ? [prior, 0] : prior)[side]),
  );
  // With no noise at all, a reward that differs from the last would have no density.
  const noises = everyArm(
    zipArms([noiseSd, sds], (noise, sd) => Math.max(noise, 1e-6 * sd) || 1),
    arms.size,
  );
  const weights = sds.map((sd, arm) => Math.min(CERTAIN, (noises[arm] / sd) ** 2));
  return {
    draw: normalDraw(arms, priors, noiseSd),
    logPredictive({ count, total }, feedback) {
      const [mean, weight, noise] = [means, weights, noises].map((values) => ofPulled(arms, values, feedback));
      // The posterior's variance, as a share of the noise's.
      const doubt = count.add(weight).reciprocal();
      const surprise = feedback.reward
        .sub(mean)
        .sub(total.sub(count.mul(mean)).mul(doubt))
        .div(noise);
      return surprise.square().div(doubt.add(1)).add(log1p(doubt)).mul(-0.5);
    },
  };
}

/** Makes a policy from the model that the parameters ask for. Under a Beta prior, it sees rewards in [0, 1]. */
export function withConjugate(
  params: z.output<ReturnType<typeof priorFields>>,
  setting: PolicySetting,
  usualShape: number,
  create: (model: Conjugate) => Policy,
): Policy {
  const { arms, environment } = setting;
  const tuning = new Tuning(setting);
  function automatic(): z.output<typeof armPrior> {
    const scale = tuning.scale();
    if (scale) return { normal: normalPriorFor(scale) };
    // Rewards that are real and have no scale are normal ones under a `rewardRange`.
    return environment.rewards === 'real' ? { normal: [0, 1] } : { beta: [usualShape, usualShape] };
  }
  const prior = params.prior === 'auto' ? automatic() : params.prior;
  armsAxis(arms.size, { prior });
  const priors = everyArm(prior, arms.size);
  const pairs = priors.map((one) => (typeof one === 'number' ? one : 'beta' in one ? one.beta : one.normal));
  const uses = (kind: string): boolean => priors.some((one) => typeof one === 'object' && kind in one);
  if (uses('beta') && uses('normal'))
    throw new ParamError('prior', 'has both beta and normal priors. Use one kind for all arms.');
  if (uses('beta') && params.noiseSd !== undefined)
    throw new ParamError('noiseSd', 'needs a normal prior, such as {normal: [0, 1]}.');
  function underBeta(): Policy {
    if (environment.rewards !== 'real') return create(betaModel(setting, pairs));
    const { range } = unitRewards(setting);
    const rescaled = pairs.map((one) => (typeof one === 'number' ? (one - range[0]) / widthOf(range) : one));
    return assumingUnitRewards(setting, create(betaModel(setting, rescaled)));
  }
  const policy = uses('beta') ? underBeta() : create(normalModel(arms, pairs, tuning.noiseSd(params.noiseSd, 1)));
  return tuning.applyTo({ ...policy, resolved: { ...policy.resolved, prior } });
}

/** Thompson sampling from the samples that `recall` picks, perhaps at random, for each decision. */
export function samplingFrom<S extends State>(
  model: Conjugate,
  recall: (state: S, decision: Decision) => Samples,
): Required<Pick<Policy<S>, 'score'>> & Pick<Policy<S>, 'shortcut'> {
  const draw = model.drawOfAll ?? model.draw;
  const { best } = draw;
  const evidence = (state: S, decision: Decision): Evidence => ({ ...recall(state, decision), time: decision.time });
  return {
    score: (state, decision) => draw(evidence(state, decision), decision),
    shortcut: best && ((state, decision) => ({ arm: best(evidence(state, decision), decision), scores: undefined })),
  };
}
