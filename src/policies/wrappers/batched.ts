import type { CompletePolicy } from '../../bandit/policy.ts';
import { atRoundEnd, type Decision, type Feedback, feedbackCount, type Truth } from '../../bandit/round.ts';
import { wrap } from '../../bandit/wrap.ts';
import { type Axis, param, rarely, type State, type Tensor, where, zeros } from '../../tensor/index.ts';

type Batched = {
  base: State;
  /** The base as it was at the last update. */
  snapshot: State;
  /** For an oracle: the means when the batch began. */
  told?: Tensor;
};

/**
 * Batched feedback: the base learns in every round, but acts on a snapshot of its state that is renewed every `size`
 * rounds. The parts of the snapshot that no decision reads, such as a window, are never compiled in.
 */
export function batched(base: CompletePolicy, size: number, arms: Axis): CompletePolicy<Batched> {
  const batch = param(size, 'int32');
  const ageOfSnapshot = (decision: Decision): Tensor => feedbackCount(decision).mod(batch);
  const meansTold = (told: Tensor, decision: Decision): Tensor =>
    where(ageOfSnapshot(decision).equal(0), decision.truth.means, told);
  const onBoth = (state: Batched, change: (own: State) => State): Batched => ({
    ...state,
    base: change(state.base),
    snapshot: change(state.snapshot),
  });
  function atLastUpdate({ told }: Batched, decision: Decision): Decision {
    const { time, wholeTime, truth } = decision;
    return {
      ...decision,
      time: time.sub(ageOfSnapshot(decision)).maximum(0),
      wholeTime: wholeTime?.sub(ageOfSnapshot(decision)),
      truth: told ? (Object.create(truth, { means: { value: meansTold(told, decision) } }) as Truth) : truth,
    };
  }
  function renewed({ base: latest, snapshot, told }: Batched, feedback: Feedback): Batched {
    const next = rarely(feedback.round.add(1).mod(batch).equal(0), latest, snapshot);
    return { base: latest, snapshot: atRoundEnd(feedback, next, snapshot), told: told && meansTold(told, feedback) };
  }

  const onSnapshot = wrap<State, Batched>(base, {
    init(random) {
      const first = base.init(random);
      return { base: first, snapshot: first, told: base.knows.includes('true means') ? zeros(arms) : undefined };
    },
    lens: {
      read: (state) => state.base,
      readActing: (state) => state.snapshot,
      change: (state, _, change) => ({ ...state, base: change(state.base) }),
    },
    viewDecision: atLastUpdate,
  });
  return wrap(onSnapshot, {
    acted: base.hooks.has('acted')
      ? (state, pulls) => onBoth(state, (own) => base.acted(own, { ...pulls, ...atLastUpdate(state, pulls) }))
      : undefined,
    learn: (state, feedback, actedOn) => renewed(onSnapshot.learn(state, feedback, actedOn), feedback),
    skip: (state, feedback) => renewed(onSnapshot.skip(state, feedback), feedback),
    forget: (state, ...rest) => onBoth(state, (own) => base.forget(own, ...rest)),
    restartsAtZero: base.restartsAtZero,
  });
}
