// The elementwise operations of the tensor language that the IR lacks, built from those that it has.
import { type ElementwiseOp, LARGEST_EXACT_INTEGER } from '../../tensor/node.ts';
import type { Op, Type } from '../ir/ir.ts';
import type { Value } from '../ir/scope.ts';
import type { Writer } from '../ir/writer.ts';
import { exp, log, SIGN_BIT, sinCos } from './elementary.ts';

const neg = ({ ops: { sub, bitXor, toBits, fromBits } }: Writer, x: Value): Value =>
  x.dtype === 'float32' ? fromBits(bitXor(toBits(x), SIGN_BIT)) : sub(0, x);

const abs = ({ ops: { sub, maximum, bitAnd, toBits, fromBits } }: Writer, x: Value): Value =>
  x.dtype === 'float32' ? fromBits(bitAnd(toBits(x), ~SIGN_BIT)) : maximum(x, sub(0, x));

/** A float saturates at ±2^24, and NaN goes to the lower end. */
function toInt(out: Writer, x: Value): Value {
  const { select, truncate, minimum, maximum } = out.ops;
  if (x.dtype === 'bool') return select(x, 1, out.constant(0));
  return truncate(minimum(maximum(x, -LARGEST_EXACT_INTEGER), LARGEST_EXACT_INTEGER));
}

/**
 * A power of two is a shift. SIMD units have no integer divide, so for other divisors lanes divide floats. Either way
 * the quotient is at most one too large.
 */
function floorDiv(out: Writer, a: Value, b: Value): Value {
  const { sub, mul, div, less, floor, shiftRight, toFloat } = out.ops;
  const bits = Math.log2(b.constant ?? 0);
  if (Number.isInteger(bits)) return shiftRight(a, bits);
  const quotient = a.scalar && b.scalar ? div(a, b) : toInt(out, floor(div(toFloat(a), toFloat(b))));
  return sub(quotient, toInt(out, less(sub(a, mul(quotient, b)), 0)));
}

const sinCosOfSize = (out: Writer, x: Value) => sinCos(out, out.ops.sub(abs(out, x), out.ops.floor(abs(out, x))));

function sinTurns(out: Writer, x: Value): Value {
  const { sine } = sinCosOfSize(out, x);
  return out.ops.select(out.ops.less(x, 0), neg(out, sine), sine);
}

const DERIVED: Record<Exclude<ElementwiseOp, Op> | 'toFloat', (out: Writer, ...operands: Value[]) => Value> = {
  ...{ neg, abs, toInt, floorDiv, log, exp, sinTurns },
  cosTurns: (out, x) => sinCosOfSize(out, x).cosine,
  where: (out, ...operands) => out.ops.select(...operands),
  toFloat: (out, x) => (x.dtype === 'bool' ? out.ops.select(x, 1, out.constant(0, 'float32')) : out.ops.toFloat(x)),
};

const isDerived = (fn: ElementwiseOp): fn is keyof typeof DERIVED => fn in DERIVED;

export const elementwise = (out: Writer, fn: ElementwiseOp, operands: Value[]): Value =>
  isDerived(fn) ? DERIVED[fn](out, ...operands) : out.ops[fn](...operands);

/** Memory holds int32 words: a float as its bits, and a bool as 0 or 1. */
export const toWord = (out: Writer, x: Value): Value =>
  x.dtype === 'int32' ? x : x.dtype === 'bool' ? toInt(out, x) : out.ops.toBits(x);

export const fromWord = (out: Writer, word: Value, dtype: Type): Value =>
  dtype === 'int32' ? word : dtype === 'bool' ? out.ops.less(0, word) : out.ops.fromBits(word);
