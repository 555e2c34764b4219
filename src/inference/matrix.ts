import { filled, total } from '../common/arrays.ts';

export type Vector = readonly number[];
export type Matrix = readonly Vector[];

export const dot = (a: Vector, b: Vector): number => a.reduce((sum, value, i) => sum + value * b[i], 0);
export const identity = (size: number): Matrix => filled(size, (i) => filled(size, (j) => Number(i === j)));

/** row × matrix */
export const rowTimes = (row: Vector, matrix: Matrix): number[] =>
  matrix[0].map((_, j) => row.reduce((sum, value, i) => sum + value * matrix[i][j], 0));

/** matrix × column */
export const timesColumn = (matrix: Matrix, column: Vector): number[] => matrix.map((row) => dot(row, column));

export const product = (a: Matrix, b: Matrix): Matrix => a.map((row) => rowTimes(row, b));

export const normalized = (weights: Vector): number[] => {
  const sum = total(weights);
  return weights.map((weight) => weight / sum);
};
