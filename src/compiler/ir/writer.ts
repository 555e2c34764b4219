import {
  type Address,
  type Convergence,
  type Input,
  narrowest,
  type Op,
  OPERATIONS,
  type Statement,
  type Type,
} from './ir.ts';
import { deepest, Scope, type Value } from './scope.ts';

/** A number takes the type of the last value beside it, or else int32. */
export type Term = Value | number;

const INTEGER_FOLDS: Partial<Record<Op, (a: number, b: number) => number | boolean>> = {
  add: (a, b) => (a + b) | 0,
  sub: (a, b) => (a - b) | 0,
  mul: Math.imul,
  minimum: Math.min,
  maximum: Math.max,
  less: (a, b) => a < b,
  lessEqual: (a, b) => a <= b,
  equal: (a, b) => a === b,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  not: (a) => !a,
  bitAnd: (a, b) => a & b,
  shiftRight: (a, b) => a >> b,
};

/** Each operation's identity element, for constant folding. */
const NEUTRAL: Partial<Record<Op, number>> = { add: 0, or: 0, mul: 1, and: 1 };

/** Writes IR. It folds constants, computes each expression once, and does so in the outermost scope that it can. */
export class Writer {
  readonly root = new Scope();
  /** The block being written. */
  scope = this.root;
  /** No definition is hoisted further out than this. */
  floor = this.root;
  /** A function for each operation. */
  readonly ops = Object.fromEntries(
    Object.keys(OPERATIONS).map((op) => [op, (...terms: Term[]) => this.#apply(op as Op, terms)]),
  ) as Record<Op, (...terms: Term[]) => Value>;
  #names = 0;

  constructor(private readonly prefix = 'v') {}

  input(name: Input): Value {
    return { name, dtype: 'int32', scalar: name !== 'trial' && name !== 'lane', scope: this.root };
  }

  constant(value: number, dtype: Type = 'int32'): Value {
    const constant = dtype === 'float32' ? Math.fround(value) : value | 0;
    const name = `${dtype}:${Object.is(constant, -0) ? '-0' : constant}`;
    return { name, dtype, scalar: dtype !== 'float32', scope: this.root, constant };
  }

  emit(statement: Statement): void {
    this.scope.statements.push(statement);
  }

  within<T>(scope: Scope, write: () => T, floor = scope.isWithin(this.floor) ? this.floor : this.root): T {
    const outer = { scope: this.scope, floor: this.floor };
    Object.assign(this, { scope, floor });
    const result = write();
    Object.assign(this, outer);
    return result;
  }

  /** Writes a block that runs if the condition holds in any lane. */
  branch(condition: Value, write: () => void, body = new Scope(this.scope), floor?: Scope): void {
    body.convergence = narrowest(this.scope.convergence, condition.scalar ? 'warp' : 'trial');
    this.within(body, write, floor);
    this.emit({ kind: 'if', condition: this.ops.anyLane(condition), body: body.statements });
  }

  /** Writes a loop that counts from `first` up to `end`. `inStep` are the threads that make the same passes. */
  loop(first: Value, end: Value, write: (counter: Value) => void, inStep: Convergence = 'warp'): void {
    const body = new Scope(this.scope, { repeats: true });
    body.convergence = narrowest(this.scope.convergence, inStep);
    const counter = { ...this.#fresh('int32', true, body), cursor: { first, outside: this.scope } };
    this.within(body, () => write(counter));
    this.emit({ kind: 'loop', counter, first, end, body: body.statements });
  }

  /** Leaves the innermost loop once the condition holds in no lane. */
  breakUnless(condition: Value): void {
    this.emit({ kind: 'break', unless: this.ops.anyLane(condition) });
  }

  /** Declares a variable in the current scope. Compute only with its `snapshot`: results are shared and hoisted. */
  variable(first: Value, scalar = false): Value {
    const target = this.#fresh(first.dtype, scalar, this.scope);
    this.emit({ kind: 'define', target, op: 'copy', operands: [first] });
    return target;
  }

  assign(target: Value, value: Value): void {
    this.emit({ kind: 'assign', target, value });
  }

  /** What a variable holds at this point of the current scope. */
  snapshot(variable: Value): Value {
    return this.variable(variable, variable.scalar);
  }

  /** Loads a row, or four as a quad. The load is not hoisted out of the scopes `after`. */
  load(address: Address, after: readonly Scope[], dtype: 'int32' | 'quad' = 'int32'): Value {
    const key = `load ${dtype} ${address.firstRow.name} ${address.row.name} ${address.shift}`;
    return this.#once(key, dtype, false, after, (target) => ({ kind: 'load', target, address }));
  }

  /** `options[index]`, by comparing and selecting. */
  pick(index: Value, options: readonly Value[]): Value {
    return options.reduce((picked, option, i) => this.ops.select(this.ops.equal(index, i), option, picked));
  }

  #fresh(dtype: Type, scalar: boolean, scope: Scope): Value {
    return { name: `${this.prefix}${this.#names++}`, dtype, scalar, scope };
  }

  #once(key: string, dtype: Type, scalar: boolean, after: readonly Scope[], make: (target: Value) => Statement): Value {
    const known = this.scope.find(({ values }) => values.get(key));
    if (known) return known;
    const target = this.#fresh(dtype, scalar, deepest([this.floor, ...after]));
    target.scope.statements.push(make(target));
    target.scope.values.set(key, target);
    return target;
  }

  #apply(op: Op, terms: readonly Term[]): Value {
    const type = terms.findLast((term) => typeof term !== 'number')?.dtype ?? 'int32';
    const operands = terms.map((term) => (typeof term === 'number' ? this.constant(term, type) : term));
    if (op === 'div' && type === 'float32' && operands[0].constant === 1) return this.ops.reciprocal(operands[1]);
    const dtype = OPERATIONS[op] === 'same' ? type : OPERATIONS[op];
    const simpler = op === 'select' ? this.#simplerSelect(operands) : this.#fold(op, dtype, operands);
    if (simpler) return simpler;
    const isShared = op === 'anyLane' || op === 'firstLane' || operands.every(({ scalar }) => scalar);
    const key = `${op} ${operands.map(({ name }) => name).join()}`;
    const after = operands.map(({ scope }) => scope);
    const define = (target: Value): Statement => ({ kind: 'define', target, op, operands });
    return this.#once(key, dtype, isShared && dtype !== 'float32', after, define);
  }

  #simplerSelect([test, a, b]: Value[]): Value | undefined {
    const { and, or, not } = this.ops;
    if (test.constant !== undefined) return test.constant ? a : b;
    if (a.name === b.name) return a;
    return a.dtype === 'bool' && !test.scalar ? or(and(test, a), and(not(test), b)) : undefined;
  }

  #fold(op: Op, dtype: Type, [a, b = a]: Value[]): Value | undefined {
    if (a.dtype === 'float32') return undefined;
    const fold = INTEGER_FOLDS[op];
    if (fold && a.constant !== undefined && b.constant !== undefined) {
      return this.constant(Number(fold(a.constant, b.constant)), dtype);
    }
    if (op === 'equal' && a.name === b.name) return this.constant(1, 'bool');
    if (op === 'anyLane' && a.scalar) return a;
    const [known, other] = a.constant === undefined ? [b, a] : [a, b];
    if (op in NEUTRAL && known.constant === NEUTRAL[op]) return other;
    return known.constant === 0 && (op === 'mul' || op === 'and') ? known : undefined;
  }
}
