// A wrapper states only how it differs from its base. All that it leaves unsaid is forwarded here.
import { hasAxis } from '../tensor/axis.ts';
import { mapState, ModelError, type State, type Tensor, where } from '../tensor/index.ts';
import { ProgramBuilder } from '../tensor/program.ts';
import { zipStates } from '../tensor/state.ts';
import { highest } from './arm-choice.ts';
import { complete, freshState, HOOKS, unspread } from './complete.ts';
import { forcedAction, type ForcedPull, forcedScores, ifAvailable } from './forced-pull.ts';
import type { CompletePolicy, Policy, PolicyFacts, PolicyHooks } from './policy.ts';
import type { Action, Decision, Feedback } from './round.ts';

/** Where a wrapper keeps its base's state. */
export interface Lens<S extends State> {
  /** The base's state that learns in this round. */
  read(state: S, decision: Decision): State;
  /** The base's state that chooses in this round, if that is another. */
  readActing?(state: S, decision: Decision): State;
  /** The wrapper's state once the learning one has been changed. */
  change(state: S, decision: Decision, change: (base: State) => State): S;
}

/**
 * How a wrapper differs from its base. A member of a policy replaces the base's, and `undefined` drops a hook. Facts are
 * added to the base's. An `init` may give the wrapper state of its own, and then keeps the base's under `base`.
 */
export interface Changes<S extends State> extends Partial<Omit<Policy<S>, 'shortcut'>> {
  /** A pull that overrides the choice, in the rounds in which its arm is available. */
  force?(state: S, decision: Decision): ForcedPull | undefined;
  /** What the base is given to decide by, such as other clocks. */
  viewDecision?(state: S, decision: Decision): Decision;
  /** What the base is given to learn from. */
  viewFeedback?(state: S, feedback: Feedback): Feedback;
  /** Needed only if `base` holds more than one state of the base's. */
  readonly lens?: Lens<S>;
}

/** Marks a policy that `wrap` made. A theorem about a base says nothing of its wrapper. */
export const WRAPPED = Symbol('wrapped');

type Nested = { readonly base: State };

const SAME_STATE: Lens<State> = { read: (state) => state, change: (state, _, change) => change(state) };
const UNDER_BASE: Lens<Nested> = {
  read: ({ base }) => base,
  change: (state, _, change) => ({ ...state, base: change(state.base) }),
};

/** Whether the wrapper's first state has the base's inside it, and not just the same parts. */
function hasOwnState(base: CompletePolicy, { init }: Changes<State>): boolean {
  if (!init) return false;
  const [own, inner] = [init, base.init].map((first) => first(new ProgramBuilder().random('policy')));
  const partsOf = (state: State): string => {
    const paths: string[] = [];
    mapState(state, (leaf, path) => (paths.push(path), leaf));
    return paths.sort().join();
  };
  if (typeof own === 'object' && 'base' in own && partsOf(own.base) === partsOf(inner)) return true;
  if (partsOf(own) === partsOf(inner)) return false;
  throw new ModelError(
    "wrap() needs init() to keep the base's state under `base`, as in { base: base.init(random), ... }",
  );
}

/** The base's members, on the wrapper's state and through its views. */
function forwarded(base: CompletePolicy, changes: Changes<State>) {
  const isNested = changes.lens !== undefined || hasOwnState(base, changes);
  const lens: Lens<State> = changes.lens ?? (isNested ? UNDER_BASE : SAME_STATE);
  const acting = (state: State, decision: Decision): State => (lens.readActing ?? lens.read)(state, decision);
  const toDecide = (state: State, decision: Decision): Decision => changes.viewDecision?.(state, decision) ?? decision;
  const toLearn = (state: State, feedback: Feedback): Feedback => changes.viewFeedback?.(state, feedback) ?? feedback;
  const { score } = base;

  /** The wrapper's own state starts again too: all of it if all arms do, and otherwise the parts that are kept by arm. */
  const forgetNested: CompletePolicy<Nested>['forget'] = ({ base: inner, ...own }, byArm, round, random) => {
    const [forgotten, { base: _, ...first }] = [unspread(byArm), freshState(changes as Policy<Nested>, random)];
    const reset = (now: Tensor, fresh: Tensor): Tensor =>
      forgotten.axes.every((axis) => hasAxis(now.axes, axis)) ? where(forgotten, fresh, now) : now;
    return {
      base: base.forget(inner, byArm, round, random),
      ...zipStates(own, first, (now, _path, fresh) => reset(now, fresh)),
    };
  };
  const hooks: Required<PolicyHooks<State>> = {
    acted: (state, pulls) =>
      lens.change(state, pulls, (own) => base.acted(own, { ...pulls, ...toDecide(state, pulls) })),
    skip: (state, feedback) => lens.change(state, feedback, (own) => base.skip(own, toLearn(state, feedback))),
    forget: isNested ? (state, ...rest) => forgetNested(state as Nested, ...rest) : base.forget,
    events: (state, feedback, before) =>
      base.events(lens.read(state, feedback), toLearn(before, feedback), lens.read(before, feedback)),
    curves: (state) => base.curves(isNested ? (state as Nested).base : state),
  };
  // With no state of its own and no `forget` to forward, a restart must go back to the wrapper's `init`.
  const isForwarded = (hook: (typeof HOOKS)[number]): boolean =>
    base.hooks.has(hook) || (hook === 'forget' && isNested);
  return {
    ...(Object.fromEntries(HOOKS.filter(isForwarded).map((hook) => [hook, hooks[hook]])) as PolicyHooks<State>),
    init: base.init,
    act: (state: State, decision: Decision): Action => base.act(acting(state, decision), toDecide(state, decision)),
    score: score && ((state: State, decision: Decision) => score(acting(state, decision), toDecide(state, decision))),
    learn: (state: State, feedback: Feedback, actedOn = state): State =>
      lens.change(state, feedback, (own) => base.learn(own, toLearn(state, feedback), acting(actedOn, feedback))),
  };
}

type Acting = Pick<Policy, 'act' | 'score' | 'shortcut'>;

/** How the wrapper chooses before any pull is forced. A short form of its own keeps the memo that the base needs. */
function chosen({ act, score }: ReturnType<typeof forwarded>, changes: Changes<State>): Acting {
  const { choose, score: ownScore } = changes;
  const withMemo = (own: (state: State, decision: Decision) => Action): Acting => ({
    act: (state, decision) => ({ ...own(state, decision), memo: act(state, decision).memo }),
  });
  if (changes.act) return { act: changes.act };
  if (choose) return withMemo((state, decision) => ({ arm: choose(state, decision) }));
  if (!ownScore) return score ? { score, shortcut: act } : { act };
  return score ? { score: ownScore } : withMemo((state, decision) => highest(ownScore(state, decision), decision));
}

function withForcedPulls({ act, score, shortcut }: Acting, force: Changes<State>['force']): Acting {
  const overruled =
    <T>(
      own: (state: State, decision: Decision) => T,
      apply: (forced: ForcedPull, result: T, decision: Decision) => T,
    ) =>
    (state: State, decision: Decision): T => {
      const [result, forced] = [own(state, decision), force?.(state, decision)];
      return forced ? apply(ifAvailable(forced, decision), result, decision) : result;
    };
  return {
    act: act && overruled(act, forcedAction),
    score: score && overruled(score, forcedScores),
    shortcut: shortcut && overruled(shortcut, forcedAction),
  };
}

function mergedFacts(base: CompletePolicy, changes: PolicyFacts): Required<PolicyFacts> {
  // A base that was built from a spec has a `type`, and its parameters are shown apart from the wrapper's.
  const resolved = 'type' in base.resolved ? { base: base.resolved } : base.resolved;
  return {
    resolved: { ...resolved, ...changes.resolved },
    knows: [...new Set([...(changes.knows ?? []), ...base.knows])],
    notices: [...new Set([...base.notices, ...(changes.notices ?? [])])],
    annotations: { ...base.annotations, ...changes.annotations, [WRAPPED]: true },
  };
}

/** A policy that is `base`, but for what `changes` gives. */
export function wrap<Base extends State, S extends State = Base>(
  base: Policy<Base>,
  changes: Changes<S>,
): CompletePolicy<S> {
  const [inner, given] = [complete<State>(base), changes as Changes<State>];
  const usual = forwarded(inner, given);
  const { choose: _choose, force, viewDecision: _decision, viewFeedback: _feedback, lens: _lens, ...members } = given;
  const wrapper: Policy = {
    ...usual,
    restartsAtZero: 'forget' in given ? undefined : inner.restartsAtZero,
    ...members,
    init: given.init ?? usual.init,
    learn: given.learn ?? usual.learn,
    ...withForcedPulls(chosen(usual, given), force),
    ...mergedFacts(inner, given),
  };
  return complete(wrapper as Policy<S>);
}
