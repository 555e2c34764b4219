import type { InputSource } from './input-source.ts';

/** A named dimension. Tensors line up by axis name, never by position. */
export interface Axis {
  readonly name: string;
  readonly size: number;
  /** The size is a run-time argument even when small, so one kernel serves every size. */
  readonly resizable: boolean;
  /** The axis holds the four fields of a record. As a tensor's last axis, a trial's fields lie side by side in memory. */
  readonly packed?: boolean;
}

/** The type of a tensor's elements. */
export type DType = 'float32' | 'int32' | 'bool';

/** Whole numbers up to this size are exact in float32, which is how tfjs holds int32 and how policies hold counts. */
export const LARGEST_EXACT_INTEGER = 2 ** 24;

export type ElementwiseOp =
  | 'add'
  | 'sub'
  | 'mul'
  | 'div'
  | 'floorDiv'
  | 'minimum'
  | 'maximum'
  | 'neg'
  | 'abs'
  | 'sqrt'
  | 'log'
  | 'exp'
  | 'floor'
  | 'sinTurns'
  | 'cosTurns'
  | 'less'
  | 'lessEqual'
  | 'equal'
  | 'and'
  | 'or'
  | 'not'
  | 'where'
  | 'toFloat'
  | 'toInt';

export type Reduction = 'sum' | 'max' | 'secondMax' | 'min' | 'argMax' | 'any' | 'anyNaN';
export type DrawKind = 'uniform' | 'normal';

/** What a node does. The comments list its inputs. */
export type Operation =
  | { op: 'constant'; value: number }
  /** A run-time argument: one number, or a row-major table. */
  | { op: 'param'; values: ArrayLike<number> }
  /** Bound by a scan or a loop. */
  | { op: 'variable' }
  | { op: 'size'; axis: Axis }
  | { op: 'iota' }
  | { op: 'broadcast' }
  | { op: 'elementwise'; fn: ElementwiseOp }
  | { op: 'reduce'; reduction: Reduction; axis: Axis }
  | { op: 'cumSum'; axis: Axis }
  /** source, then one index (already in range) for each axis of `along` */
  | { op: 'at'; along: readonly Axis[] }
  /** target, value, then the indices */
  | { op: 'setAt' | 'addAt'; along: readonly Axis[] }
  /** round, then (counter, times) for each enclosing loop, outermost first */
  /** Each run of 2^sharing trials has the same draw. With `turns`, trial t has (t mod turns) / turns instead. */
  | { op: 'draw'; kind: DrawKind; stream: number; sharing?: number; turns?: number }
  /** round, then the values that the source is shown, one for each of `names` */
  | { op: 'input'; source: InputSource; names: readonly string[] }
  /** times, whether to go on, the variables' first values, then their next values */
  | { op: 'loop'; counter: Node; variables: readonly Node[] }
  /** condition, the values where it holds, then the values elsewhere */
  | { op: 'when' }
  /** a loop or a when */
  | { op: 'result'; position: number };

/** An immutable vertex of a program's graph. The trial dimension is implicit. */
export type Node = Operation & {
  readonly dtype: DType;
  readonly axes: readonly Axis[];
  readonly inputs: readonly Node[];
};

export type NodeOf<Op extends Node['op']> = Node & { op: Op };

/** A value that is carried from one pass of a scan or a loop to the next. */
export interface Carry {
  readonly variable: Node;
  readonly first: Node;
  readonly next: Node;
}

export const variableNode = (dtype: DType, axes: readonly Axis[]): Node => ({
  op: 'variable',
  dtype,
  axes,
  inputs: [],
});

export function loopParts(loop: NodeOf<'loop'>): { times: Node; goOn: Node; carries: Carry[] } {
  const [times, goOn, ...values] = loop.inputs;
  const carries = loop.variables.map((variable, i) => ({
    variable,
    first: values[i],
    next: values[loop.variables.length + i],
  }));
  return { times, goOn, carries };
}

export function whenParts(branch: NodeOf<'when'>): { condition: Node; values: Node[]; fallbacks: Node[] } {
  const [condition, ...rest] = branch.inputs;
  return { condition, values: rest.slice(0, rest.length / 2), fallbacks: rest.slice(rest.length / 2) };
}

export function drawParts(draw: NodeOf<'draw'>): { round: Node; loops: { counter: Node; times: Node }[] } {
  const [round, ...rest] = draw.inputs;
  const loops = rest.flatMap((counter, i) => (i % 2 === 0 ? [{ counter, times: rest[i + 1] }] : []));
  return { round, loops };
}
