import { type Axis, describeAxes, hasAxis, unionOfAxes, withoutAxes } from './axis.ts';
import { ModelError, tensorWatch } from './model-error.ts';
import { type DType, type ElementwiseOp, LARGEST_EXACT_INTEGER, type Node } from './node.ts';

/** An operand before it has a type: a literal takes that of the tensors beside it. */
export type Untyped = Node | number | boolean;

export function constantNode(value: number, dtype: DType): Node {
  if (dtype === 'int32') requireExactInteger(value);
  return { op: 'constant', value: dtype === 'float32' ? Math.fround(value) : value, dtype, axes: [], inputs: [] };
}

export function requireExactInteger(value: number): void {
  if (!Number.isInteger(value) || Math.abs(value) > LARGEST_EXACT_INTEGER) {
    throw new ModelError(`an int32 must be a whole number within ±${LARGEST_EXACT_INTEGER}, not ${value}`);
  }
}

export function elementwiseNode(fn: ElementwiseOp, dtype: DType, inputs: Node[]): Node {
  return { op: 'elementwise', fn, dtype, axes: unionOfAxes(...inputs.map(({ axes }) => axes)), inputs };
}

function ownType(operand: Untyped): DType {
  if (typeof operand === 'boolean') return 'bool';
  if (typeof operand !== 'number') return operand.dtype;
  return Number.isInteger(operand) && Math.abs(operand) <= LARGEST_EXACT_INTEGER ? 'int32' : 'float32';
}

/** Gives an operand the type that `user` needs. Only int32 to float32 happens unasked. */
export function coerce(operand: Untyped, dtype: DType, user: string): Node {
  const own = ownType(operand);
  if (own !== dtype && !(own === 'int32' && dtype === 'float32')) {
    const remedy = { float32: 'convert it with toFloat()', int32: 'convert it with toInt()', bool: 'use a comparison' };
    const culprit = typeof operand === 'object' ? operand : undefined;
    throw new ModelError(`${user} needs ${dtype} but was given ${own}: ${remedy[dtype]}`, culprit);
  }
  if (typeof operand !== 'object') return constantNode(Number(operand), dtype);
  tensorWatch.onUse?.(operand);
  return own === dtype ? operand : elementwiseNode('toFloat', dtype, [operand]);
}

/** The type in which operands meet. Literals alone are float32. */
export function commonType(operands: Untyped[]): DType {
  const types = operands.map(ownType);
  if (types.every((type) => type === 'bool')) return 'bool';
  const allLiterals = operands.every((operand) => typeof operand !== 'object');
  return allLiterals || types.includes('float32') ? 'float32' : 'int32';
}

export function numericType(operands: Untyped[]): DType {
  const type = commonType(operands);
  return type === 'bool' ? 'float32' : type;
}

export function requireWithin(node: Node, axes: readonly Axis[], what: string): void {
  unionOfAxes(node.axes, axes);
  const extra = withoutAxes(node.axes, axes);
  if (extra.length === 0) return;
  const expected = axes.length === 0 ? 'one value a trial' : `axes ${describeAxes(axes)}`;
  throw new ModelError(
    `${what} must have ${expected} but has ${describeAxes(node.axes)}: pick one element with at(), or reduce it`,
    node,
  );
}

/** Gives a node exactly these axes, in this order. */
export function spread(node: Node, axes: readonly Axis[], what: string): Node {
  requireWithin(node, axes, what);
  const same = node.axes.length === axes.length && node.axes.every(({ name }, i) => name === axes[i].name);
  return same ? node : { op: 'broadcast', dtype: node.dtype, axes, inputs: [node] };
}

/** The axis that an op works along: the one named, or else the tensor's only one. */
export function chosenAxis(node: Node, named: Axis | undefined, user: string): Axis {
  if (named && hasAxis(node.axes, named)) return unionOfAxes([named], node.axes)[0];
  if (named) throw new ModelError(`${user}: the tensor has axes ${describeAxes(node.axes)}, and no "${named.name}"`);
  if (node.axes.length === 1) return node.axes[0];
  throw new ModelError(
    node.axes.length === 0
      ? `${user} needs a tensor with an axis, but this one has one value a trial`
      : `${user}: the tensor has axes ${describeAxes(node.axes)}, so say which one is meant`,
  );
}

export const sizeNode = (axis: Axis): Node => ({ op: 'size', axis, dtype: 'int32', axes: [], inputs: [] });

const clampedTo = new WeakMap<Node, Axis>();

/** An index, clamped to the axis unless it is known to lie within it. */
export function indexInto(axis: Axis, operand: Untyped): Node {
  const index = coerce(operand, 'int32', `an index into "${axis.name}"`);
  const source =
    clampedTo.get(index) ??
    (index.op === 'iota' ? index.axes[0] : index.op === 'reduce' && index.reduction === 'argMax' && index.axis);
  if (source && source.name === axis.name && source.size === axis.size) return index;
  if (index.op === 'constant' && !axis.resizable && index.value >= 0 && index.value < axis.size) return index;
  const last = elementwiseNode('sub', 'int32', [sizeNode(axis), constantNode(1, 'int32')]);
  const notNegative = elementwiseNode('maximum', 'int32', [index, constantNode(0, 'int32')]);
  const clamped = elementwiseNode('minimum', 'int32', [notNegative, last]);
  clampedTo.set(clamped, axis);
  return clamped;
}
