// The kernel IR: what lowering writes and renderers spell. It runs a group of trials in step, one in each lane.
import type { DType } from '../../tensor/node.ts';

/** A quad is four float32 values for each lane. */
export type Type = DType | 'quad';

export interface Operand {
  readonly name: string;
  readonly dtype: Type;
  /** One int32 or bool for all lanes, so it can steer branches. Where lanes are needed, each gets a copy. */
  readonly scalar: boolean;
  readonly constant?: number;
}

/**
 * The int32 values that a kernel starts with. `lane` counts up to `lanes`. Only it and `trial` are not scalar. On a GPU
 * a trial may run on several threads: `ranks` of them, a power of two, numbered by `rank`.
 */
export type Input = 'trial' | 'lane' | 'lanes' | 'rank' | 'ranks' | 'key0' | 'key1' | 'scan' | 'from' | 'to';

/**
 * The GPU threads that reach a block together: a whole warp, the threads of one trial, or one thread alone. A CPU's
 * lanes never diverge.
 */
export type Convergence = 'warp' | 'trial' | 'thread';

export const narrowest = (a: Convergence, b: Convergence): Convergence => (a === 'warp' || b === 'thread' ? b : a);

/** Every operation, with the type of its result. `same` is that of the last operand. Floats follow IEEE 754. */
export const OPERATIONS = {
  copy: 'same',
  select: 'same', // (test, a, b)
  add: 'same',
  sub: 'same',
  mul: 'same',
  div: 'same', // of floats, or of scalars towards 0
  minimum: 'same', // a < b ? a : b
  maximum: 'same', // a > b ? a : b
  sqrt: 'float32',
  reciprocal: 'float32',
  logRatio: 'float32', // (m - 1) / (m + 1), for m within a factor of √2 of 1
  floor: 'float32',
  less: 'bool',
  lessEqual: 'bool',
  equal: 'bool',
  stillOrdered: 'bool', // (test, a, b): the test holds, and neither float is NaN
  and: 'bool',
  or: 'bool',
  not: 'bool',
  bitAnd: 'int32',
  bitOr: 'int32',
  bitXor: 'int32',
  shiftLeft: 'int32', // by a scalar
  shiftRight: 'int32', // by a scalar, keeping the sign
  wrappingAdd: 'int32', // of scalars; the other sums must not overflow
  productHigh: 'int32', // (x, scalar): the two words of their unsigned product
  productLow: 'int32',
  toFloat: 'float32',
  truncate: 'int32',
  toBits: 'int32',
  fromBits: 'float32',
  anyLane: 'bool', // gives a scalar
  firstLane: 'int32', // gives a scalar
  readLane: 'float32', // (x, scalar): that lane of x, in every lane
  exchange: 'int32', // (x, scalar, ranks): the x of the thread whose rank differs by that bit; only in a spread kernel
  joined: 'same', // (x): x, of which exchanges have given every thread the same; only in a spread kernel
  quad: 'quad',
  quadWord: 'float32', // (quad, scalar)
  lookup: 'int32', // (scalar, index): the word of the kernel's arguments at their sum
  lookupFour: 'quad', // (scalar, index): that word, and the three after it
  lookupShort: 'int32', // (scalar, index, scalar): the same, for an index below the last operand, which is quicker if small
} as const;

export type Op = keyof typeof OPERATIONS;

/**
 * The areas of memory: a trial's state; the state that every round reads whole, which a GPU may keep in shared memory;
 * and the curves' values.
 */
export type Area = 'state' | 'traversed' | 'records';

/** Row `firstRow + row + shift` of an area. A row holds an int32 for each lane. Each lane may name a row of its own. */
export interface Address {
  /** The buffer is read and written mostly as quads, which are four rows each. A target may lay it out to suit that. */
  readonly isPacked?: boolean;
  readonly place: { readonly area: Area };
  readonly firstRow: Operand;
  readonly row: Operand;
  readonly shift: number;
}

/** A name is valid from its `define` or `load` to the end of that block. Conditions and bounds are scalar. */
export type Statement =
  | { kind: 'define'; target: Operand; op: Op; operands: readonly Operand[] }
  | { kind: 'assign'; target: Operand; value: Operand }
  | { kind: 'load'; target: Operand; address: Address }
  | { kind: 'store'; address: Address; value: Operand }
  | { kind: 'if'; condition: Operand; body: readonly Statement[] }
  | { kind: 'loop'; counter: Operand; first: Operand; end: Operand; body: readonly Statement[] }
  | { kind: 'break'; unless: Operand };

/** Runs rounds `from` up to `to` of one scan. State stays in memory between calls, so a run can stop at any round. */
export interface KernelCode {
  readonly body: readonly Statement[];
  /** The row of `state` at which `traversed` starts; undefined if nothing is traversed. */
  readonly firstTraversedRow?: number;
}
