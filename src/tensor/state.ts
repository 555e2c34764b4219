import { hasAxis } from './axis.ts';
import { ModelError, tensorWatch } from './model-error.ts';
import { type Axis, type Carry, variableNode } from './node.ts';
import { Tensor, where } from './tensor.ts';
import { coerce, spread } from './typing.ts';
import { isWrite, overwritten, updatedIf, updatesBetween } from './updates.ts';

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

/** `where` over a whole state. */
export const whereState = <S extends State>(condition: Tensor, chosen: S, otherwise: S): S =>
  zipStates(otherwise, chosen, (old, _, fresh) => {
    tensorWatch.onUse?.(condition.node);
    if (old === fresh) return old;
    if (condition.node.op === 'constant') return condition.node.value ? fresh : old;
    const isWhole = condition.dtype === 'bool' && condition.axes.length === 0 && old.axes.length > 0;
    const updates = isWhole && updatesBetween(old.node, fresh.node);
    return updates ? new Tensor(updatedIf(condition.node, old.node, updates)) : where(condition, fresh, old);
  });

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
