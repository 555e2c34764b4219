import type { Tensor } from '@tensorflow/tfjs-core';
import { type Axis, hasAxis } from '../../tensor/axis.ts';
import { type ElementwiseOp, LARGEST_EXACT_INTEGER, type Node, type NodeOf } from '../../tensor/node.ts';
import type { Tf } from './engine.ts';

const sizesOf = (axes: readonly Axis[]): number[] => axes.map(({ size }) => size);
const dimensionOf = (axes: readonly Axis[], axis: Axis): number => 1 + axes.findIndex(({ name }) => name === axis.name);

/**
 * The plain meaning of each op. A tensor's shape is [trials or 1, ...its axes]. int32 is held as float32: tfjs's own
 * integer arithmetic is inexact on some backends, and runs on the host under a GPU.
 */
export class Operations {
  readonly #elementwise: Record<ElementwiseOp, (...operands: Tensor[]) => Tensor>;
  readonly #counted = new Map<number, Tensor>();

  constructor(
    private readonly tf: Tf,
    private readonly readsAreFree: boolean,
  ) {
    const fraction = (turns: Tensor): Tensor => tf.mul(tf.sub(turns, tf.floor(tf.add(turns, 0.5))), 2 * Math.PI);
    this.#elementwise = {
      add: tf.add,
      sub: tf.sub,
      mul: tf.mul,
      div: tf.div,
      floorDiv(a, b) {
        const quotient = tf.floor(tf.div(a, b));
        return tf.sub(quotient, tf.cast(tf.less(a, tf.mul(quotient, b)), 'float32'));
      },
      minimum: (a, b) => this.where(tf.less(a, b), a, b),
      maximum: (a, b) => this.where(tf.greater(a, b), a, b),
      neg: tf.neg,
      abs: tf.abs,
      sqrt: tf.sqrt,
      log: tf.log,
      exp: tf.exp,
      floor: tf.floor,
      sinTurns: (turns) => tf.sin(fraction(turns)),
      cosTurns: (turns) => tf.cos(fraction(turns)),
      less: tf.less,
      lessEqual: tf.lessEqual,
      equal: tf.equal,
      and: tf.logicalAnd,
      or: tf.logicalOr,
      not: tf.logicalNot,
      where: (condition, chosen, otherwise) => this.where(condition, chosen, otherwise),
      toFloat: (x) => tf.cast(x, 'float32'),
      toInt: (x) => {
        if (x.dtype === 'bool') return tf.cast(x, 'float32');
        const lowest = tf.scalar(-LARGEST_EXACT_INTEGER);
        const clamped = tf.minimum(this.where(tf.greater(x, lowest), x, lowest), LARGEST_EXACT_INTEGER);
        return tf.add(this.where(tf.less(clamped, 0), tf.ceil(clamped), tf.floor(clamped)), 0);
      },
    };
  }

  /** Computes a node that is neither a variable, a draw nor a region, from its inputs' values. */
  compute(node: Node, inputs: Tensor[]): Tensor {
    const { tf } = this;
    const aligned = (i: number): Tensor => this.align(inputs[i], node.inputs[i].axes, node.axes);
    switch (node.op) {
      case 'constant':
        return node.dtype === 'bool' ? tf.tensor([node.value !== 0], [1], 'bool') : this.number(node.value);
      case 'param':
        return tf.tensor(Float32Array.from(node.values), [1, ...sizesOf(node.axes)]);
      case 'size':
        return this.number(node.axis.size);
      case 'iota':
        return this.#iota(node.axes[0], node.axes);
      case 'broadcast':
        return this.expand(aligned(0), [inputs[0].shape[0], ...sizesOf(node.axes)]);
      case 'elementwise':
        // Only floats can be NaN, which is where our minimum and maximum differ from those of tfjs.
        if (node.dtype === 'int32' && (node.fn === 'minimum' || node.fn === 'maximum'))
          return tf[node.fn](aligned(0), aligned(1));
        return this.#elementwise[node.fn](...inputs.map((_, i) => aligned(i)));
      case 'reduce':
        return this.#reduce(node, inputs[0]);
      case 'cumSum':
        return tf.cumsum(inputs[0], dimensionOf(node.axes, node.axis));
      case 'at':
        return this.#slice(node, inputs) ?? this.#gather(node, inputs[0], (i) => aligned(i + 1));
      case 'setAt':
      case 'addAt': {
        const spliced = node.op === 'setAt' && this.#splice(node, inputs, aligned(1));
        if (spliced) return spliced;
        const hit = node.along
          .map((axis, i) => tf.equal(this.#iota(axis, node.axes), aligned(i + 2)))
          .reduce((all, one) => tf.logicalAnd(all, one));
        return this.where(hit, node.op === 'setAt' ? aligned(1) : tf.add(inputs[0], aligned(1)), inputs[0]);
      }
      default:
        throw new Error(`${node.op} is not a plain operation`);
    }
  }

  dispose(): void {
    this.tf.dispose([...this.#counted.values()]);
  }

  number(value: number): Tensor {
    return this.tf.tensor(Float32Array.of(value), [1]);
  }

  /** Orders a tensor's dimensions as `to`, with a 1 for each axis that it lacks. */
  align(tensor: Tensor, from: readonly Axis[], to: readonly Axis[]): Tensor {
    const order = [0, ...to.filter((axis) => hasAxis(from, axis)).map((axis) => dimensionOf(from, axis))];
    const ordered = order.every((dimension, i) => dimension === i) ? tensor : this.tf.transpose(tensor, order);
    if (from.length === to.length) return ordered;
    return this.tf.reshape(ordered, [tensor.shape[0], ...to.map((axis) => (hasAxis(from, axis) ? axis.size : 1))]);
  }

  /** Broadcasts. Arithmetic with an identity does this several times faster than tfjs's own tiling. */
  expand(tensor: Tensor, shape: number[]): Tensor {
    const { tf } = this;
    if (tf.util.arraysEqual(tensor.shape, shape)) return tensor;
    if (tensor.dtype === 'bool') return tf.greater(this.expand(tf.cast(tensor, 'float32'), shape), 0);
    return tf.mul(tensor, tf.fill(shape, 1, 'float32'));
  }

  where(condition: Tensor, chosen: Tensor, otherwise: Tensor): Tensor {
    const { tf } = this;
    const shape = [chosen, otherwise].reduce(
      (common, { shape: own }) => tf.broadcast_util.assertAndGetBroadcastShape(common, own),
      condition.shape,
    );
    const [test, yes, no] = [condition, chosen, otherwise].map((tensor) => this.expand(tensor, shape));
    if (chosen.dtype === 'bool') return tf.logicalOr(tf.logicalAnd(test, yes), tf.logicalAnd(tf.logicalNot(test), no));
    // tf.where would broadcast, and so copy, all three again.
    return tf.engine().runKernel<Tensor>(tf.Select, { condition: test, t: yes, e: no });
  }

  #iota(axis: Axis, axes: readonly Axis[]): Tensor {
    return this.#counting([1, ...axes.map(({ name }) => (name === axis.name ? axis.size : 1))]);
  }

  /** 0, 1, 2... in the given shape, uploaded once. */
  #counting(shape: number[]): Tensor {
    const { tf } = this;
    const length = tf.util.sizeFromShape(shape);
    const counted = this.#counted.get(length) ?? tf.keep(tf.tensor(Float32Array.from({ length }, (_, i) => i)));
    this.#counted.set(length, counted);
    return tf.reshape(counted, shape);
  }

  #reduce({ reduction, axis, inputs }: NodeOf<'reduce'>, input: Tensor): Tensor {
    const { tf } = this;
    const dimension = dimensionOf(inputs[0].axes, axis);
    if (reduction === 'argMax') return tf.cast(tf.argMax(input, dimension), 'float32');
    if (reduction === 'anyNaN') return tf.any(tf.notEqual(input, input), dimension);
    if (reduction === 'secondMax') {
      const isLargest = tf.equal(
        this.#iota(axis, inputs[0].axes),
        tf.expandDims(tf.cast(tf.argMax(input, dimension), 'float32'), dimension),
      );
      return tf.max(this.where(isLargest, tf.scalar(-Infinity), input), dimension);
    }
    return tf[reduction](input, dimension);
  }

  /** The index of a read or write along one axis, if all trials share it and the host can see it at no cost. */
  #sharedIndex({ along, inputs }: NodeOf<'at' | 'setAt' | 'addAt'>, index: Tensor): number | undefined {
    const isShared = along.length === 1 && inputs[inputs.length - 1].axes.length === 0 && index.size === 1;
    return this.readsAreFree && isShared ? index.dataSync()[0] : undefined;
  }

  #cut(source: Tensor, dimension: number, from: number, length: number): Tensor {
    const begin = source.shape.map((_, i) => (i === dimension ? from : 0));
    return this.tf.slice(source, begin, source.shape.with(dimension, length));
  }

  #slice(node: NodeOf<'at'>, [source, index]: Tensor[]): Tensor | undefined {
    const position = this.#sharedIndex(node, index);
    if (position === undefined) return undefined;
    const row = this.#cut(source, dimensionOf(node.inputs[0].axes, node.along[0]), position, 1);
    return this.tf.reshape(row, [source.shape[0], ...sizesOf(node.axes)]);
  }

  /** Copies around the written position, which is far cheaper than selecting over a long ring buffer. */
  #splice(node: NodeOf<'setAt' | 'addAt'>, [target, , index]: Tensor[], value: Tensor): Tensor | undefined {
    const position = this.#sharedIndex(node, index);
    if (position === undefined || value.shape[0] > target.shape[0]) return undefined;
    const dimension = dimensionOf(node.axes, node.along[0]);
    const after = node.along[0].size - position - 1;
    const parts = [
      ...(position > 0 ? [this.#cut(target, dimension, 0, position)] : []),
      this.expand(value, target.shape.with(dimension, 1)),
      ...(after > 0 ? [this.#cut(target, dimension, position + 1, after)] : []),
    ];
    return this.tf.concat(parts, dimension);
  }

  /** One gatherND on the flattened source. Blocks are sized so that a flat index is exact in float32. */
  #gather(node: NodeOf<'at'>, source: Tensor, indexFor: (position: number) => Tensor): Tensor {
    const { tf } = this;
    const [{ axes }] = node.inputs;
    const flat = axes.reduce(
      (outer, axis) => {
        const position = node.along.findIndex(({ name }) => name === axis.name);
        return tf.add(tf.mul(outer, axis.size), position < 0 ? this.#iota(axis, node.axes) : indexFor(position));
      },
      this.#counting([source.shape[0], ...node.axes.map(() => 1)]),
    );
    const values = tf.reshape(source.dtype === 'bool' ? tf.cast(source, 'float32') : source, [source.size]);
    const picked = tf.reshape(tf.gatherND(values, tf.cast(tf.reshape(flat, [flat.size, 1]), 'int32')), flat.shape);
    return source.dtype === 'bool' ? tf.greater(picked, 0) : picked;
  }
}
