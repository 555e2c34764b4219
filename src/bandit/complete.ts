// Turns a policy as it is written into one with every member.
import { ParamError } from '../params/validate.ts';
import { hasAxis } from '../tensor/axis.ts';
import { mapState, ModelError, type Random, type State, Tensor, whereState } from '../tensor/index.ts';
import { highest } from './arm-choice.ts';
import type { CompletePolicy, Policy } from './policy.ts';
import type { Action, Decision } from './round.ts';

export const HOOKS = ['acted', 'skip', 'forget', 'events', 'curves'] as const;
const NO_WAY_TO_ACT = { act: undefined, choose: undefined, score: undefined, shortcut: undefined };

/** A complete policy keeps what it was made from under this key, which a spread copies. */
const ORIGIN = Symbol('origin');
type Traceable<S extends State> = Policy<S> & { [ORIGIN]?: { written: Policy<S>; completed: CompletePolicy<S> } };

/**
 * What an author wrote. In `{ ...completePolicy, score }`, that is what was written before and the new `score`: the
 * members that were filled in, such as an `act` made from the old scores, must not outrank it.
 */
function asWritten<S extends State>(policy: Traceable<S>): Policy<S> {
  if (!policy[ORIGIN]) return policy;
  const { written, completed } = policy[ORIGIN];
  const changes = Object.entries(policy).filter(([name, member]) => member !== Reflect.get(completed, name));
  const actsAnew = changes.some(([name]) => name in NO_WAY_TO_ACT);
  return { ...written, ...(actsAnew && NO_WAY_TO_ACT), ...Object.fromEntries(changes) };
}

function actionOf<S extends State>(policy: Policy<S>, state: S, decision: Decision): Action {
  if (policy.act) return policy.act(state, decision);
  if (policy.choose) return { arm: policy.choose(state, decision) };
  if (!policy.score) throw new ModelError('a policy needs score() or choose()');
  const scores = (): Tensor => policy.score?.(state, decision) as Tensor;
  return policy.shortcut && !decision.plays
    ? { scores, ...policy.shortcut(state, decision) }
    : highest(scores(), decision);
}

/** A global restart reaches `forget` as one value repeated for every arm. This gives that value back. */
export const unspread = (forgotten: Tensor): Tensor =>
  forgotten.node.op === 'broadcast' ? new Tensor(forgotten.node.inputs[0]) : forgotten;

/** The first state, for a restart. It has draws of its own. */
export function freshState<S extends State>(policy: Pick<Policy<S>, 'init'>, random?: Random): S {
  if (!random) throw new ModelError('forget() must pass on its last argument, the draws of the round');
  return policy.init(random.child('restart'));
}

/** Forgets arms by putting their state back as it began. */
function reset<S extends State>(policy: Policy<S>, state: S, byArm: Tensor, random?: Random): S {
  const forgotten = unspread(byArm);
  mapState(state, (leaf) => {
    if (forgotten.axes.every((axis) => hasAxis(leaf.axes, axis))) return leaf;
    throw new ParamError(
      'restart',
      'local needs a base that keeps all its state arm by arm, or has forget(). Use restart: global.',
    );
  });
  return whereState(forgotten, freshState(policy, random), state);
}

/** Plugins are loaded without a type check, so a forgotten `return` is caught here. */
function returned<S extends State>(member: string, state: S, next: S): S {
  if (next === undefined && state !== undefined) throw new ModelError(`${member}() must return the next state`);
  return next;
}

export function complete<S extends State>(given: Traceable<S>): CompletePolicy<S> {
  if (given[ORIGIN]?.completed === given) return given[ORIGIN].completed;
  const written = asWritten(given);
  const completed: CompletePolicy<S> = {
    resolved: written.resolved ?? {},
    knows: written.knows ?? [],
    notices: written.notices ?? [],
    annotations: written.annotations ?? {},
    restartsAtZero: written.restartsAtZero ?? !written.forget,
    hooks: new Set(HOOKS.filter((hook) => written[hook])),
    init: (random) => written.init(random),
    act: (state, decision) => actionOf(written, state, decision),
    choose: (state, decision) => actionOf(written, state, decision).arm,
    score: written.act || written.choose ? undefined : written.score?.bind(written),
    acted: (state, pulls) => (written.acted ? returned('acted', state, written.acted(state, pulls)) : state),
    learn: (state, feedback, actedOn) =>
      written.learn ? returned('learn', state, written.learn(state, feedback, actedOn)) : state,
    skip: (state, feedback) => (written.skip ? returned('skip', state, written.skip(state, feedback)) : state),
    forget:
      written.forget?.bind(written) ?? ((state, forgotten, _, random) => reset(written, state, forgotten, random)),
    events: (state, feedback, before) => written.events?.(state, feedback, before) ?? {},
    curves: (state) => written.curves?.(state) ?? {},
  };
  return Object.assign(completed, { [ORIGIN]: { written, completed } });
}

/** What a policy does in a round, whichever form it is written in. */
export const act = <S extends State>(policy: Policy<S>, state: S, decision: Decision): Action =>
  complete(policy).act(state, decision);
