import { hasAxis } from './axis.ts';
import { constant, param } from './create.ts';
import { substitution } from './graph.ts';
import { tensorWatch } from './model-error.ts';
import { type Axis, type Node, variableNode } from './node.ts';
import { mapState, type State, traceCarries, whereState, zipStates } from './state.ts';
import { Tensor, where } from './tensor.ts';
import { coerce, requireWithin, spread } from './typing.ts';

const openLoops: { counter: Node; times: Node }[] = [];

/** The loops being traced, outermost first. Their counters make a draw differ from pass to pass. */
export const enclosingLoops = (): Node[] => openLoops.flatMap(({ counter, times }) => [counter, times]);

/** Whether a condition holds in any of its elements. */
export const anywhere = (condition: Tensor): Tensor => condition.axes.reduce((rest, axis) => rest.any(axis), condition);

const resultOf = (region: Node, position: number, { dtype, axes }: Node): Tensor =>
  new Tensor({ op: 'result', position, dtype, axes, inputs: [region] });

/** What `loop` takes. */
export interface Loop<S extends State> {
  /** The most passes to make. */
  times: number;
  init: S;
  /** Trials for which this is false keep their state. If it has axes, each element stops by itself. */
  while?: (state: S, pass: Tensor) => Tensor;
  step: (state: S, pass: Tensor) => S;
}

/** A bounded loop inside a round. Returns the last state. */
export function loop<S extends State>({ times, init, while: running, step }: Loop<S>): S {
  const counter = variableNode('int32', []);
  const bound = param(times, 'int32').node;
  let goOn = constant(true);
  openLoops.push({ counter, times: bound });
  try {
    const { state, carries } = traceCarries(init, (current) => {
      const next = step(current, new Tensor(counter));
      if (!running) return next;
      const active = running(current, new Tensor(counter));
      goOn = anywhere(active);
      return whereState(active, next, current);
    });
    // What no pass changes is read from outside the loop, and not copied into it.
    const [kept, changing] = [true, false].map((isKept) =>
      carries.filter((one) => (one.next === one.variable) === isKept),
    );
    const inside =
      kept.length > 0 ? substitution(new Map(kept.map((one) => [one.variable, one.first]))) : (node: Node) => node;
    const variables = changing.map(({ variable }) => variable);
    const [firsts, nexts] = [changing.map(({ first }) => first), changing.map(({ next }) => inside(next))];
    const inputs = [bound, inside(goOn.node), ...firsts, ...nexts];
    const region: Node = { op: 'loop', counter, variables, dtype: 'bool', axes: [], inputs };
    return mapState(state, ({ node }) =>
      variables.includes(node) ? resultOf(region, variables.indexOf(node), node) : new Tensor(inside(node)),
    );
  } finally {
    openLoops.pop();
  }
}

/** Means `whereState(condition, compute(), otherwise)`, but skips the work when no nearby trial needs it. */
export function when<S extends State>(condition: Tensor, compute: () => S, otherwise: S): S {
  const test = coerce(condition.node, 'bool', "when()'s condition");
  requireWithin(test, [], "when()'s condition");
  const values: Node[] = [];
  const fallbacks: Node[] = [];
  zipStates(otherwise, compute(), (fallback, _, value) => {
    const what = "when()'s result";
    values.push(spread(coerce(value.node, fallback.dtype, what), fallback.axes, what));
    fallbacks.push(fallback.node);
    return fallback;
  });
  const region: Node = { op: 'when', dtype: 'bool', axes: [], inputs: [test, ...values, ...fallbacks] };
  let position = 0;
  return mapState(otherwise, ({ node }) => resultOf(region, position++, node));
}

/** `when` for a condition with axes: elements of `compute()` replace those of `otherwise` where it holds. */
export const whenAnywhere = <S extends State>(condition: Tensor, compute: () => S, otherwise: S): S =>
  when(anywhere(condition), () => whereState(condition, compute(), otherwise), otherwise);

/**
 * Means `whereState(condition, fresh, otherwise)`, for a condition that seldom holds. State that is otherwise written
 * at a few indices then stays cheap: all of it is visited only in the rounds in which some nearby trial needs that.
 */
export const rarely = <S extends State>(condition: Tensor, fresh: S, otherwise: S): S =>
  zipStates(otherwise, fresh, (old, _, value) => {
    tensorWatch.onUse?.(condition.node);
    if (old === value) return old;
    const fits =
      old.axes.length > 0 && old.dtype === value.dtype && value.axes.every((axis) => hasAxis(old.axes, axis));
    return fits ? when(condition, () => value, old) : where(condition, value, old);
  });

/** Up to this many passes are written out, so that each knows its index. */
const MOST_WRITTEN_OUT = 9;

/** Takes a step for each index of an axis, in order. The state must keep its axes. */
export function along<S extends State>(axis: Axis, init: S, step: (state: S, index: Tensor) => S): S {
  if (axis.resizable || axis.size > MOST_WRITTEN_OUT) return loop({ times: axis.size, init, step });
  let state = init;
  for (let index = 0; index < axis.size; index++) state = step(state, constant(index, 'int32'));
  return state;
}
