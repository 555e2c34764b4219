import { hasAxis } from './axis.ts';
import { deduplication, memoized, withInputs } from './graph.ts';
import { ModelError, tensorWatch } from './model-error.ts';
import { type Axis, type Carry, loopParts, type Node, variableNode } from './node.ts';
import { Tensor, where } from './tensor.ts';
import { coerce, constantNode, spread } from './typing.ts';
import { isUpdated, isWrite, type LoopFrom, loopsBetween, overwritten, updatedIf, updatesBetween } from './updates.ts';

/** A tensor, or any nesting of records and lists of tensors. Undefined parts are skipped. */
export type State = Tensor | undefined | readonly State[] | { readonly [name: string]: State };

type Visit = (leaf: Tensor, path: string, twin: Tensor) => Tensor;

function walk(state: unknown, twin: unknown, path: string, visit: Visit): unknown {
  const name = path === '' ? 'the state' : `state "${path}"`;
  if (state instanceof Tensor) {
    if (!(twin instanceof Tensor))
      throw new ModelError(`${name} must be returned as a tensor, but it is ${typeof twin}`);
    for (const { node } of [state, twin]) tensorWatch.onUse?.(node);
    return visit(state, path, twin);
  }
  if (state === undefined && twin === undefined) return undefined;
  if (state === undefined) throw new ModelError(`${name} is returned, but it is not in the initial state`);
  if (typeof state !== 'object' || state === null) {
    throw new ModelError(`${name} must be a tensor, not a ${typeof state}: wrap it in constant() or param()`);
  }
  if (typeof twin !== 'object' || twin === null || twin instanceof Tensor) {
    throw new ModelError(`${name} must be returned with the same parts as at the start`);
  }
  const entries = Object.keys({ ...state, ...twin }).map((key): [string, unknown] => [
    key,
    walk(Reflect.get(state, key), Reflect.get(twin, key), path === '' ? key : `${path}.${key}`, visit),
  ]);
  return Array.isArray(state) ? entries.map(([, part]) => part) : Object.fromEntries(entries);
}

/** Combines two states of one structure, leaf by leaf. */
export const zipStates = <S extends State>(state: S, twin: S, visit: Visit): S => walk(state, twin, '', visit) as S;

/** A state of the same structure, with a function applied to each of its tensors. */
export const mapState = <S extends State>(state: S, visit: (leaf: Tensor, path: string) => Tensor): S =>
  zipStates(state, state, visit);

/** `where` over a whole state. Under a condition with no axes, what was written at a few indices still is. */
export function whereState<S extends State>(condition: Tensor, chosen: S, otherwise: S): S {
  const isWhole = condition.dtype === 'bool' && condition.axes.length === 0 && condition.node.op !== 'constant';
  const { loops, guarded } = guardLoops(condition, isWhole ? updatingLoops(otherwise, chosen) : []);
  return zipStates(otherwise, chosen, (old, _, given) => {
    tensorWatch.onUse?.(condition.node);
    if (old === given) return old;
    if (condition.node.op === 'constant') return condition.node.value ? given : old;
    const fresh = guarded(given.node);
    const through = loopsBetween(old.node, given.node).at(-1);
    const origin = through && loops.has(through.carry.variable) ? guarded(through.result) : old.node;
    const updates = isWhole && old.axes.length > 0 && updatesBetween(origin, fresh);
    if (updates) return new Tensor(updatedIf(condition.node, origin, updates));
    return where(condition, fresh === given.node ? given : new Tensor(fresh), old);
  });
}

/** The loops that take parts of one state to another by writing them at a few indices. */
function updatingLoops(state: State, next: State): LoopFrom[] {
  const found: LoopFrom[] = [];
  zipStates(state, next, (old, _, fresh) => {
    if (old.axes.length > 0 && isUpdated(old.node, fresh.node)) found.push(...loopsBetween(old.node, fresh.node));
    return old;
  });
  return found;
}

/**
 * `guarded` copies a graph, so that these loops change nothing where the condition fails. `loops` holds the loops'
 * variables for the parts that they update.
 */
function guardLoops(condition: Tensor, found: readonly LoopFrom[]) {
  const loops = new Set(found.map(({ carry }) => carry.variable));
  const regions = new Set<Node>(found.map(({ loop }) => loop));
  const guarded = memoized<Node>((node, self) => {
    const copy = withInputs(node, node.inputs.map(self));
    if (!regions.has(node) || copy.op !== 'loop') return copy;
    const { times, goOn, carries } = loopParts(copy);
    const [nexts, variables] = (['next', 'variable'] as const).map((part) =>
      carries.map((one) => new Tensor(one[part])),
    );
    const kept = whereState(condition, nexts, variables).map((next) => next.node);
    const stillGoOn = condition.and(new Tensor(goOn)).node;
    return { ...copy, inputs: [times, stillGoOn, ...carries.map(({ first }) => first), ...kept] };
  });
  return { loops, guarded: found.length > 0 ? guarded : (node: Node) => node };
}

/** Where a tensor with one axis may differ from an earlier one. */
export interface Changed {
  readonly indices: readonly Tensor[];
  /** Holds if it may differ at other indices too. */
  readonly isEverywhere: Tensor;
}

/** Finds, from the way in which they were computed, where some tensors with one axis differ from earlier ones. */
export function changedBetween<S extends State>(before: S, after: S): Changed {
  const [indices, merged] = [new Map<Node, Tensor>(), deduplication()];
  const conditions = new Set<Node>();
  zipStates(before, after, (old, _, fresh) => {
    const updates = old.axes.length === 1 ? updatesBetween(old.node, fresh.node) : undefined;
    if (!updates) conditions.add(constantNode(1, 'bool'));
    for (const update of updates ?? []) {
      if (isWrite(update)) indices.set(merged(update.inputs[2]), new Tensor(update.inputs[2]));
      else conditions.add(update.condition);
    }
    return old;
  });
  const never = new Tensor(constantNode(0, 'bool'));
  return {
    indices: [...indices.values()],
    isEverywhere: [...conditions].reduce((any, one) => any.or(new Tensor(one)), never),
  };
}

/** Traces one step on variables that stand for the state, and checks that it returns the same types and axes. */
export function traceCarries<S extends State>(first: S, step: (state: S) => S): { state: S; carries: Carry[] } {
  const firsts: Tensor[] = [];
  const state = mapState(first, (leaf) => {
    firsts.push(leaf);
    return new Tensor(variableNode(leaf.dtype, leaf.axes));
  });
  const carries: Carry[] = [];
  zipStates(state, step(state), (variable, path, next) => {
    const what = `the next value of state "${path}"`;
    const conformed = spread(coerce(next.node, variable.dtype, what), variable.axes, what);
    carries.push({ variable: variable.node, first: firsts[carries.length].node, next: conformed });
    return variable;
  });
  return { state, carries };
}

/** One element, along an axis, of those parts of a state that have the axis. */
export const stateAt = <S extends State>(state: S, axis: Axis, index: Tensor | number): S =>
  mapState(state, (leaf) => (hasAxis(leaf.axes, axis) ? leaf.at({ [axis.name]: index }) : leaf));

/** Changes one element, along an axis, of a state. A change to a few of that element's numbers writes only those. */
export function changedAt<S extends State>(state: S, axis: Axis, index: Tensor, change: (element: S) => S): S {
  const position = { [axis.name]: index };
  const wholes = new Map<Tensor, Tensor>();
  const element = mapState(state, (leaf) => {
    const own = leaf.at(position);
    wholes.set(own, leaf);
    return own;
  });
  return zipStates(element, change(element), (old, _, fresh) => {
    const whole = wholes.get(old) as Tensor;
    const updates = updatesBetween(old.node, fresh.node);
    if (!updates) return whole.setAt(position, fresh);
    return updates.reduce((target, update) => {
      if (!isWrite(update)) {
        const replaced = target.setAt(position, new Tensor(update.value));
        return new Tensor(overwritten(update.condition, [replaced.node], [target.node])[0]);
      }
      const [, value, ...indices] = update.inputs.map((input) => new Tensor(input));
      const within = Object.fromEntries(update.along.map(({ name }, i) => [name, indices[i]]));
      return target[update.op]({ ...position, ...within }, value);
    }, whole);
  });
}
