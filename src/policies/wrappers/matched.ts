// Replay of a log: a policy lives through the events at which it picks the logged arm, and no others.
import type { CompletePolicy } from '../../bandit/policy.ts';
import type { Decision, Feedback, RoundFeedback } from '../../bandit/round.ts';
import { wrap } from '../../bandit/wrap.ts';
import { constant, intZeros, param, type State, Tensor, whereState } from '../../tensor/index.ts';

type Matching = { base: State; clock: Tensor };

/** The policy learns only where `isPulled` holds, and its clock counts those rounds. */
export function onMatches(base: CompletePolicy, mostMatches: number): CompletePolicy<Matching> {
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
