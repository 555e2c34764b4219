// Vectors and matrices. A matrix over an axis has its rows along that axis and its columns along the axis's twin.
// Any other axes of the operands make a batch.
import { withoutAxes } from './axis.ts';
import { along } from './control.ts';
import { constant, iota } from './create.ts';
import type { Axis } from './node.ts';
import { type Operand, Tensor, where } from './tensor.ts';

/** A second axis of the same length. */
export const twinOf = (axis: Axis): Axis => ({ ...axis, name: `${axis.name}'` });

/** The same numbers, along another axis of the same length. */
export const moveAxis = (tensor: Tensor, from: Axis, to: Axis): Tensor => tensor.at({ [from.name]: iota(to) });

/** The sum of a × b along an axis. It gives inner products, and products with matrices. */
export const dot = (a: Tensor, b: Tensor, axis: Axis): Tensor => a.mul(b).sum(axis);

/** The matrix a bᵀ. */
export const outer = (a: Tensor, b: Tensor, axis: Axis): Tensor => a.mul(moveAxis(b, axis, twinOf(axis)));

/** The identity matrix over an axis and its twin. */
export const identity = (axis: Axis): Tensor =>
  iota(axis)
    .equal(iota(twinOf(axis)))
    .toFloat();

/** A matrix times a vector. */
export const times = (matrix: Tensor, vector: Tensor, axis: Axis): Tensor =>
  dot(matrix, moveAxis(vector, axis, twinOf(axis)), twinOf(axis));

export const elementOf = (vector: Tensor, axis: Axis, index: Tensor): Tensor => vector.at({ [axis.name]: index });

export const columnOf = (matrix: Tensor, axis: Axis, index: Tensor): Tensor => elementOf(matrix, twinOf(axis), index);

/**
 * The lower triangular L with L Lᵀ = matrix. It reads only the lower triangle. The diagonal is first raised by
 * (size + 16) 2^-23 of itself, which is the level of rounding, and a pivot to `leastPivot`, such as a ridge. So a matrix
 * that is singular or a little indefinite gives no NaN.
 */
export function cholesky(matrix: Tensor, axis: Axis, leastPivot: Operand = 1e-30): Tensor {
  const [row, column] = [iota(axis), iota(twinOf(axis))];
  const factor = along(axis, matrix, (rest, j) => {
    const own = columnOf(rest, axis, j);
    const rounding = elementOf(columnOf(matrix, axis, j), axis, j).mul((axis.size + 16) * 2 ** -23);
    const pivot = elementOf(own, axis, j).add(rounding);
    const root = pivot.maximum(rounding).maximum(leastPivot).sqrt();
    // Under a pivot that is only rounding error, the column is only rounding error too. Dividing would amplify it.
    const scale = where(pivot.greater(rounding.mul(0.25)), root.reciprocal(), 0);
    const scaled = where(row.equal(j), root, own.mul(scale));
    return where(column.less(j), rest, where(column.equal(j), scaled, rest.sub(outer(scaled, scaled, axis))));
  });
  return where(row.less(column), 0, factor);
}

/** Takes one unknown at a time, and removes it from the equations that remain. */
function substituted(factor: Tensor, vector: Tensor, axis: Axis, isLower: boolean): Tensor {
  const [row, twin] = [iota(axis), twinOf(axis)];
  const first = vector.broadcast(...withoutAxes(factor.axes, [twin]));
  return along(axis, first, (rest, pass) => {
    const j = isLower ? pass : constant(axis.size - 1, 'int32').sub(pass);
    const line = isLower ? columnOf(factor, axis, j) : moveAxis(elementOf(factor, axis, j), twin, axis);
    const solved = elementOf(rest, axis, j).mul(elementOf(line, axis, j).reciprocal());
    const remains = isLower ? row.greater(j) : row.less(j);
    return where(remains, rest.sub(line.mul(solved)), where(row.equal(j), solved, rest));
  });
}

/** The x with L x = vector, for a lower triangular L. */
export const solveLower = (factor: Tensor, vector: Tensor, axis: Axis): Tensor =>
  substituted(factor, vector, axis, true);

/** The x with Lᵀ x = vector. After `solveLower` with a Cholesky factor, it solves the matrix's own equations. */
export const solveTransposed = (factor: Tensor, vector: Tensor, axis: Axis): Tensor =>
  substituted(factor, vector, axis, false);
