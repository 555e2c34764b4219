// Replay of a log: a policy lives through the events at which it picks the logged arm, and no others.
import { ParamError } from '../params/validate.ts';
import {
  type State,
  Tensor,
  accumulate,
  constant,
  intZeros,
  param,
  runningSum,
  where,
  whereState,
  zeros,
} from '../tensor/index.ts';
import type { LoggedEvent } from './environment.ts';
import type { BanditFacts, ReplayFacts } from './facts.ts';
import { type Metric, asMetric } from './metric.ts';
import type { CompletePolicy } from './policy.ts';
import type { Decision, Feedback, RoundFeedback } from './round.ts';
import { choose, learn } from './step.ts';
import { wrap } from './wrap.ts';

/**
 * This many trials replay the same random half of the log. Comparing them separates the policy's own randomness from
 * the data's.
 */
export const TRIALS_A_HALF = 8;

/** Hidden curves of the half-log replay, which estimate the log's sampling error. */
export const HALF_CURVES = { reward: 'half-log reward', matches: 'half-log matches' };

type Matching = { base: State; clock: Tensor };

/** The policy learns only where `isPulled` holds, and its clock counts those rounds. */
export function onMatches(base: CompletePolicy, { mostMatches }: ReplayFacts): CompletePolicy<Matching> {
  const told = base.knows.find((what) => what === 'true means' || what === 'change times');
  if (told) throw new ParamError('', `is told the ${told}, which a log does not have.`);
  const onOwnClock = <D extends Decision>({ clock }: Matching, decision: D): D => ({
    ...decision,
    round: clock,
    time: clock,
  });
  const matching = wrap<State, Matching>(base, {
    init: (random) => ({ base: base.init(random), clock: intZeros() }),
    viewDecision: onOwnClock,
    viewFeedback: onOwnClock,
  });
  return wrap(matching, {
    acted: (state, { isPulled = constant(true), ...pulls }) =>
      whereState(isPulled, matching.acted(state, pulls), state),
    learn(state, { isPulled = constant(true), failIf, ...feedback }: RoundFeedback) {
      const ifMatched: Feedback['failIf'] = (condition, reason) => failIf?.(condition.and(isPulled), reason);
      ifMatched(
        state.clock.greaterEqual(param(mostMatches, 'int32')),
        `matched more than ${mostMatches} events, which the propensities all but rule out. Check that they are those of the logged arms.`,
      );
      const learnt = whereState(isPulled, matching.learn(state, { ...feedback, failIf: ifMatched }), state);
      return { ...learnt, clock: state.clock.add(isPulled.toInt()) };
    },
    curves: (state) => ({ matches: state.clock, ...matching.curves(state) }),
  });
}

export const isMatch = (arm: Tensor, event: LoggedEvent): Tensor => arm.equal(event.arm).and(event.isAccepted);

/** Replays the trial's half of the log with a second copy of the policy. */
export function halfReplay(policy: CompletePolicy, environment: BanditFacts): Metric {
  return asMetric({
    init: ({ random }) => ({ own: policy.init(random), matches: zeros(), reward: runningSum() }),
    update({ own, matches, reward }, { feedback, logged }) {
      const event = logged as LoggedEvent;
      const choice = choose(policy, own, feedback, environment);
      const isPulled = isMatch(choice.arm, event).and(event.isInHalf);
      return {
        own: learn(policy, own, choice, { ...feedback, isPulled, reward: event.reward, failIf: undefined }).state,
        matches: matches.add(isPulled.toFloat()),
        reward: accumulate(reward, where(isPulled, event.reward, 0)),
      };
    },
    curves: ({ matches, reward }) => ({ [HALF_CURVES.reward]: reward.value, [HALF_CURVES.matches]: matches }),
  });
}
