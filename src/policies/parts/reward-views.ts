// Lets a policy see rewards in other units than the environment's.
import type { Weighting } from '../../bandit/memory.ts';
import type { CompletePolicy, Policy, PolicyFacts, PolicySetting } from '../../bandit/policy.ts';
import type { Decision, Feedback, Truth } from '../../bandit/round.ts';
import { centreOf, deviationOf, type Range, type RewardScale, widthOf } from '../../bandit/scale.ts';
import { wrap } from '../../bandit/wrap.ts';
import { param, type State, type Tensor } from '../../tensor/index.ts';
import { reweighed } from './weighing.ts';

export type View = (value: Tensor) => Tensor;

/** Takes the ends of a range to 0 and 1. */
export function fromRange([low, high]: Range): View {
  const [start, width] = [param(low), param(high - low)];
  return (value) => value.sub(start).div(width);
}

/** Gives rewards a centre of 1/2 and noise of 1/2, which are a fair coin's, so that a test made for coins suits them. */
export function likeCoins(scale: RewardScale): View {
  const [centre, perUnit] = [param(centreOf(scale.means)), param(0.5 / deviationOf(scale))];
  return (value) => value.sub(centre).mul(perUnit).add(0.5);
}

/** A policy that sees rewards through `ofReward`, and the true means, if it is told them, through `ofMean`. */
export function seeing<S extends State>(policy: Policy<S>, ofReward: View, ofMean = ofReward): CompletePolicy<S> {
  const seen = <D extends Decision>(decision: D): D => ({
    ...decision,
    truth: Object.create(decision.truth, { means: { get: () => ofMean(decision.truth.means) } }) as Truth,
  });
  const heard = (feedback: Feedback): Feedback => ({ ...seen(feedback), reward: ofReward(feedback.reward) });
  const viewedWeighting = (weighting: Weighting): Weighting => ({
    ...weighting,
    learn: (state, feedback, sample) => weighting.learn(state, heard(feedback), sample),
  });
  return wrap(policy, {
    annotations: reweighed(policy, viewedWeighting),
    viewDecision: (_, decision) => seen(decision),
    viewFeedback: (_, feedback) => heard(feedback),
  });
}

export interface UnitRewards {
  /** The rewards that become 0 and 1. */
  readonly range: Range;
  /** Absent if rewards are in [0, 1] as they come. */
  readonly view?: View;
  /** What a result should say of a policy that sees them so. */
  readonly facts: PolicyFacts;
}

/**
 * How rewards are brought into [0, 1] for a formula that needs them there: from the environment's range, which the policy
 * is then marked as told. Under a user's `rewardRange` they are rescaled already, and only need clipping.
 */
export function unitRewards({ environment: { scale, rewards } }: Pick<PolicySetting, 'environment'>): UnitRewards {
  if (!scale) return { range: [0, 1], view: rewards === 'real' ? (reward) => reward.clip(0, 1) : undefined, facts: {} };
  const range: Range = widthOf(scale.rewards) > 0 ? scale.rewards : [scale.rewards[0] - 0.5, scale.rewards[0] + 0.5];
  const rescaled = fromRange(range);
  return {
    range,
    view: (reward) => rescaled(reward).clip(0, 1),
    facts: { knows: ['reward range'], resolved: { rewardRange: range } },
  };
}

/**
 * For a policy whose formula assumes rewards in [0, 1]. Others are mapped there from the environment's range, and the
 * policy is marked as told that.
 */
export function assumingUnitRewards<S extends State>(setting: PolicySetting, policy: Policy<S>): Policy<S> {
  const { range, view, facts } = unitRewards(setting);
  return view ? wrap(seeing(policy, view, fromRange(range)), facts) : policy;
}
