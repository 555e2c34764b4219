// A policy's two halves of a round. All that plays a policy goes through these.
import { anywhere } from '../tensor/control.ts';
import { constant, iota, type State, type Tensor } from '../tensor/index.ts';
import { chosenArm, inRange, orAnyAvailable } from './arm-choice.ts';
import type { BanditFacts } from './facts.ts';
import type { CompletePolicy } from './policy.ts';
import type { Action, Decision, RoundFeedback } from './round.ts';

export interface Choice {
  readonly action: Action;
  /** The arm to pull, or one for each play. A single arm that is not available has been replaced by one that is. */
  readonly arm: Tensor;
  /** The policy named an arm that does not exist, or one arm twice. */
  readonly isInvalid: Tensor;
  readonly isFromNaN: Tensor;
}

export function choose(policy: CompletePolicy, state: State, decision: Decision, { arms }: BanditFacts): Choice {
  const { plays, observation, random } = decision;
  const action = policy.act(state, decision);
  const named = chosenArm(action, plays);
  const wanted = inRange(arms, named);
  const available = observation?.available?.broadcast(arms);
  const arm = available && !plays ? orAnyAvailable(wanted, available, random) : wanted;
  const isStray = anywhere(wanted.notEqual(named));
  return {
    action,
    arm,
    isInvalid: plays ? isStray.or(iota(arms).equal(arm).sum(plays).max().greater(1)) : isStray,
    isFromNaN: anywhere(action.fromNaN ?? constant(false)),
  };
}

/** The policy's state after it has been told of its pulls, and then of what they paid. */
export function learn(
  policy: CompletePolicy,
  state: State,
  { action, arm }: Choice,
  outcome: Omit<RoundFeedback, 'arm' | 'memo'>,
) {
  const feedback: RoundFeedback = { ...outcome, arm, memo: action.memo?.(arm) };
  // `acted` must not see the reward, which under a delay has not yet come.
  const { reward: _, failIf: __, ...pulls } = feedback;
  const before = policy.acted(state, pulls);
  const after = policy.learn(before, feedback);
  return { state: after, feedback, events: () => policy.events(after, feedback, before) };
}
