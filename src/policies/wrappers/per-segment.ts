import { unspread } from '../../bandit/complete.ts';
import { type CompletePolicy, isLate, type PolicySetting } from '../../bandit/policy.ts';
import { atRoundEnd, type Decision, type Feedback } from '../../bandit/round.ts';
import { wrap } from '../../bandit/wrap.ts';
import { filled } from '../../common/arrays.ts';
import { ParamError } from '../../params/validate.ts';
import { hasAxis } from '../../tensor/axis.ts';
import {
  along,
  type Axis,
  changedAt,
  intZeros,
  iota,
  mapState,
  type State,
  stateAt,
  Tensor,
  where,
} from '../../tensor/index.ts';
import { zipStates } from '../../tensor/state.ts';
import { spread } from '../../tensor/typing.ts';

/** The state of all the copies. Each of its tensors has the segments' axis. */
type Copies = {
  base: State;
  /** The rounds of feedback that each copy has had. */
  learnt: Tensor;
  /** Where feedback is late: the decisions that each copy has made. Otherwise that is `learnt`. */
  decided?: Tensor;
  /** Under a restart rule: `learnt` when all arms last restarted. */
  since?: Tensor;
};

/** A copy of the base for each segment. A copy sees only its own segment's rounds, and its clocks count those. */
export function copiedPerSegment(base: CompletePolicy, segments: Axis, setting: PolicySetting): CompletePolicy<Copies> {
  const segmentOf = ({ observation }: Decision): Tensor => observation?.segment as Tensor;
  const copied = (leaf: Tensor): Tensor => {
    if (hasAxis(leaf.axes, segments)) throw new ParamError('base', 'already has a copy for each segment.');
    return new Tensor(spread(leaf.node, [segments, ...leaf.axes], 'the state'));
  };
  function onOwnClocks<D extends Decision>({ learnt, since }: Copies, decision: D, rounds = learnt): D {
    const [round, count, start] = [rounds, learnt, since].map((clocks) => clocks?.at(segmentOf(decision)));
    // After a restart of one arm, the outer `time` counts all segments' rounds since then. That bounds the copy's own
    // count.
    const time = start ? (count as Tensor).sub(start).minimum(decision.time) : count;
    return { ...decision, round, time, wholeTime: start && count };
  }
  const counted = (state: Copies, feedback: Feedback): Copies => ({
    ...state,
    learnt: atRoundEnd(feedback, state.learnt.addAt(segmentOf(feedback), 1), state.learnt),
  });

  const copies = wrap<State, Copies>(base, {
    init: (random) => ({
      base: mapState(base.init(random), copied),
      learnt: intZeros(segments),
      decided: isLate(setting) ? intZeros(segments) : undefined,
      since: setting.restarted ? intZeros(segments) : undefined,
    }),
    lens: {
      read: (state, decision) => stateAt(state.base, segments, segmentOf(decision)),
      change: (state, decision, change) => ({
        ...state,
        base: changedAt(state.base, segments, segmentOf(decision), change),
      }),
    },
    viewDecision: (state, decision) => onOwnClocks(state, decision, state.decided),
    viewFeedback: onOwnClocks,
  });

  const forget: typeof copies.forget = (state, byArm, _, random) => {
    const { learnt, decided, since } = state;
    const forgotten = along(segments, state.base, (all, segment) =>
      changedAt(all, segments, segment, (copy) => base.forget(copy, byArm, learnt.at(segment).sub(1), random)),
    );
    const isGlobal = unspread(byArm);
    if (isGlobal.axes.length > 0) return { ...state, base: forgotten };
    if (!base.restartsAtZero) return { ...state, base: forgotten, since: since && where(isGlobal, learnt, since) };
    const dropped = where(isGlobal, learnt, 0);
    return { base: forgotten, learnt: learnt.sub(dropped), decided: decided?.sub(dropped), since };
  };

  return wrap(copies, {
    ...(isLate(setting) && {
      acted: (state, pulls) => ({ ...copies.acted(state, pulls), decided: state.decided?.addAt(segmentOf(pulls), 1) }),
    }),
    learn: (state, feedback, actedOn) => counted(copies.learn(state, feedback, actedOn), feedback),
    skip: (state, feedback) => counted(copies.skip(state, feedback), feedback),
    forget,
    restartsAtZero: base.restartsAtZero,
    ...(base.hooks.has('events') && {
      events(state, feedback, before) {
        const { restarted } = copies.events(state, feedback, before);
        return { restarted: restarted?.and(iota(segments).equal(segmentOf(feedback))) };
      },
    }),
    ...(base.hooks.has('curves') && {
      curves: (state) =>
        filled(segments.size, (segment) => base.curves(stateAt(state.base, segments, segment))).reduce((all, own) =>
          zipStates(all, own, (sum, _, part) => sum.add(part)),
        ),
    }),
  });
}
