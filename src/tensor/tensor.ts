import { type Axis, describeAxes, unionOfAxes, withoutAxes } from './axis.ts';
import { ModelError, tensorWatch } from './model-error.ts';
import type { DType, ElementwiseOp, Node, Reduction } from './node.ts';
import {
  chosenAxis,
  coerce,
  commonType,
  elementwiseNode,
  indexInto,
  numericType,
  requireWithin,
  spread,
  type Untyped,
} from './typing.ts';

/** A tensor, or a literal that is compiled in. Wrap a tuning in `param`, so that one kernel serves all its values. */
export type Operand = Tensor | number | boolean;

/** An index (from 0, clamped) into a tensor's only axis, or indices by axis name. */
export type Position = Tensor | number | Readonly<Record<string, Tensor | number>>;

export function untyped(operand: Operand, user: string): Untyped {
  if (operand instanceof Tensor) return operand.node;
  if (typeof operand === 'number' || typeof operand === 'boolean') return operand;
  throw new ModelError(`${user} needs a tensor or a number, but was given ${String(operand)}`);
}

function apply(fn: ElementwiseOp, type: DType | typeof commonType, operands: Operand[], result?: DType): Tensor {
  const given = operands.map((operand) => untyped(operand, `${fn}()`));
  const dtype = typeof type === 'string' ? type : type(given);
  const inputs = given.map((operand) => coerce(operand, dtype, `${fn}()`));
  return new Tensor(elementwiseNode(fn, result ?? dtype, inputs));
}

/**
 * A symbolic batch of values: one for each trial and each combination of its named axes. Methods build a graph, and
 * nothing is computed until a backend runs it.
 */
export class Tensor {
  /** @internal */
  readonly node: Node;

  /** @internal */
  constructor(node: Node) {
    this.node = node;
    tensorWatch.onCreate?.(node);
  }

  get dtype(): DType {
    return this.node.dtype;
  }

  get axes(): readonly Axis[] {
    return this.node.axes;
  }

  add(other: Operand): Tensor {
    return apply('add', numericType, [this, other]);
  }

  sub(other: Operand): Tensor {
    return apply('sub', numericType, [this, other]);
  }

  mul(other: Operand): Tensor {
    return apply('mul', numericType, [this, other]);
  }

  div(other: Operand): Tensor {
    return apply('div', 'float32', [this, other]);
  }

  /** 1 / x */
  reciprocal(): Tensor {
    return apply('div', 'float32', [1, this]);
  }

  /** floor(x / divisor) for int32. A divisor below 1 counts as 1. */
  floorDiv(divisor: Operand): Tensor {
    return apply('floorDiv', 'int32', [this, apply('maximum', 'int32', [divisor, 1])]);
  }

  /** The remainder of `floorDiv`, never negative. */
  mod(divisor: Operand): Tensor {
    return this.sub(this.floorDiv(divisor).mul(apply('maximum', 'int32', [divisor, 1])));
  }

  /** x < other ? x : other */
  minimum(other: Operand): Tensor {
    return apply('minimum', numericType, [this, other]);
  }

  /** x > other ? x : other */
  maximum(other: Operand): Tensor {
    return apply('maximum', numericType, [this, other]);
  }

  /** Clamps to [low, high]. NaN stays NaN. */
  clip(low: Operand, high: Operand): Tensor {
    return apply('minimum', numericType, [high, apply('maximum', numericType, [low, this])]);
  }

  neg(): Tensor {
    return apply('neg', numericType, [this]);
  }

  /** 1 - x */
  oneMinus(): Tensor {
    return apply('sub', numericType, [1, this]);
  }

  abs(): Tensor {
    return apply('abs', numericType, [this]);
  }

  square(): Tensor {
    return this.mul(this);
  }

  sqrt(): Tensor {
    return apply('sqrt', 'float32', [this]);
  }

  log(): Tensor {
    return apply('log', 'float32', [this]);
  }

  exp(): Tensor {
    return apply('exp', 'float32', [this]);
  }

  /** x to a power. As in JavaScript, x^0 is 1, and a negative x has a power only if that is a whole number. */
  pow(exponent: Operand): Tensor {
    const x = this.toFloat();
    if (
      typeof exponent === 'number' &&
      Number.isInteger(exponent) &&
      Math.abs(exponent) <= MOST_MULTIPLIED_OUT &&
      exponent !== 0
    )
      return exponent > 0 ? wholePower(x, exponent) : wholePower(x, -exponent).reciprocal();
    const y = apply('add', 'float32', [exponent, 0]);
    const size = x.abs().log().mul(y).exp();
    const isWhole = (value: Tensor): Tensor => value.floor().equal(value);
    const ofNegative = where(isWhole(y), where(isWhole(y.mul(0.5)), size, size.neg()), NaN);
    return where(y.equal(0), 1, where(x.less(0), ofNegative, size));
  }

  floor(): Tensor {
    return apply('floor', 'float32', [this]);
  }

  /** sin(2 pi x). Turns, unlike radians, reduce to one period without error. */
  sinTurns(): Tensor {
    return apply('sinTurns', 'float32', [this]);
  }

  /** cos(2 pi x) */
  cosTurns(): Tensor {
    return apply('cosTurns', 'float32', [this]);
  }

  less(other: Operand): Tensor {
    return apply('less', numericType, [this, other], 'bool');
  }

  lessEqual(other: Operand): Tensor {
    return apply('lessEqual', numericType, [this, other], 'bool');
  }

  greater(other: Operand): Tensor {
    return apply('less', numericType, [other, this], 'bool');
  }

  greaterEqual(other: Operand): Tensor {
    return apply('lessEqual', numericType, [other, this], 'bool');
  }

  equal(other: Operand): Tensor {
    return apply('equal', numericType, [this, other], 'bool');
  }

  notEqual(other: Operand): Tensor {
    return this.equal(other).not();
  }

  and(other: Operand): Tensor {
    return apply('and', 'bool', [this, other]);
  }

  or(other: Operand): Tensor {
    return apply('or', 'bool', [this, other]);
  }

  not(): Tensor {
    return apply('not', 'bool', [this]);
  }

  toFloat(): Tensor {
    return this.dtype === 'float32' ? this : apply('toFloat', this.dtype, [this], 'float32');
  }

  /** Truncates towards zero, and saturates at ±2^24. */
  toInt(): Tensor {
    return this.dtype === 'int32' ? this : apply('toInt', this.dtype, [this], 'int32');
  }

  /** Repeats the tensor along whichever of these axes it lacks. */
  broadcast(...axes: Axis[]): Tensor {
    return new Tensor(spread(this.node, unionOfAxes(this.axes, axes), 'broadcast()'));
  }

  /** Adds from first to last. A bool tensor is counted. */
  sum(axis?: Axis): Tensor {
    return reduce('sum', summable(this), axis);
  }

  max(axis?: Axis): Tensor {
    return reduce('max', coerce(this.node, numericType([this.node]), 'max()'), axis);
  }

  /** The largest element once the largest is taken out, so the maximum itself if two tie. With one element, -Infinity. */
  secondMax(axis?: Axis): Tensor {
    return reduce('secondMax', this.toFloat().node, axis);
  }

  min(axis?: Axis): Tensor {
    return reduce('min', coerce(this.node, numericType([this.node]), 'min()'), axis);
  }

  /** The index of the largest element; the first, if several tie. */
  argMax(axis?: Axis): Tensor {
    return reduce('argMax', this.toFloat().node, axis, 'int32');
  }

  any(axis?: Axis): Tensor {
    return reduce('any', coerce(this.node, 'bool', 'any()'), axis);
  }

  all(axis?: Axis): Tensor {
    return this.not().any(axis).not();
  }

  anyNaN(axis?: Axis): Tensor {
    return reduce('anyNaN', coerce(this.node, 'float32', 'anyNaN()'), axis, 'bool');
  }

  /** Running totals, each including its own element. */
  cumSum(axis?: Axis): Tensor {
    const input = summable(this);
    const along = chosenAxis(input, axis, 'cumSum()');
    return new Tensor({ op: 'cumSum', axis: along, dtype: input.dtype, axes: input.axes, inputs: [input] });
  }

  /** Reads at per-trial indices. The result loses the indexed axes and gains those of the indices. */
  at(position: Position): Tensor {
    const { along, indices } = locate(this.node, position, 'at()');
    const axes = unionOfAxes(withoutAxes(this.axes, along), ...indices.map((index) => index.axes));
    return new Tensor({ op: 'at', along, dtype: this.dtype, axes, inputs: [this.node, ...indices] });
  }

  /** A copy with `value` written at the position. Fused backends write state in place. */
  setAt(position: Position, value: Operand): Tensor {
    return write('setAt', this.node, position, value);
  }

  /** A copy with `value` added at the position. */
  addAt(position: Position, value: Operand): Tensor {
    return write('addAt', coerce(this.node, numericType([this.node]), 'addAt()'), position, value);
  }

  [Symbol.toPrimitive](): never {
    throw new ModelError('a tensor has no value while it is traced: use add(), less(), where() and the like');
  }
}

/** `chosen` where the condition holds, and `otherwise` elsewhere. */
export function where(condition: Tensor, chosen: Operand, otherwise: Operand): Tensor {
  const given = [untyped(chosen, 'where()'), untyped(otherwise, 'where()')];
  const dtype = commonType(given);
  const test = coerce(untyped(condition, 'where()'), 'bool', "where()'s condition");
  return new Tensor(elementwiseNode('where', dtype, [test, ...given.map((one) => coerce(one, dtype, 'where()'))]));
}

/** Up to this whole power, multiplying is quicker and more exact than a logarithm. */
const MOST_MULTIPLIED_OUT = 16;

function wholePower(x: Tensor, power: number): Tensor {
  if (power === 1) return x;
  const even = wholePower(x, Math.floor(power / 2)).square();
  return power % 2 === 0 ? even : even.mul(x);
}

const summable = (tensor: Tensor): Node => (tensor.dtype === 'bool' ? tensor.toInt() : tensor).node;

function reduce(reduction: Reduction, input: Node, named: Axis | undefined, dtype = input.dtype): Tensor {
  const axis = chosenAxis(input, named, `${reduction}()`);
  return new Tensor({ op: 'reduce', reduction, axis, dtype, axes: withoutAxes(input.axes, [axis]), inputs: [input] });
}

function locate(node: Node, position: Position, user: string): { along: Axis[]; indices: Node[] } {
  if (position instanceof Tensor || typeof position !== 'object') {
    const axis = chosenAxis(node, undefined, user);
    return { along: [axis], indices: [indexInto(axis, untyped(position, user))] };
  }
  const along = Object.keys(position).map((name) => {
    const axis = node.axes.find((own) => own.name === name);
    if (!axis) throw new ModelError(`${user}: the tensor has axes ${describeAxes(node.axes)}, and no "${name}"`);
    return axis;
  });
  return { along, indices: along.map((axis) => indexInto(axis, untyped(position[axis.name], user))) };
}

function write(op: 'setAt' | 'addAt', target: Node, position: Position, operand: Operand): Tensor {
  const { along, indices } = locate(target, position, `${op}()`);
  const value = coerce(untyped(operand, `${op}()`), target.dtype, `${op}()`);
  const rest = withoutAxes(target.axes, along);
  requireWithin(value, rest, `${op}()'s value`);
  for (const index of indices) requireWithin(index, rest, `${op}()'s index`);
  return new Tensor({ op, along, dtype: target.dtype, axes: target.axes, inputs: [target, value, ...indices] });
}
