export { cholesky, dot, identity, moveAxis, outer, solveLower, solveTransposed, times, twinOf } from './algebra.ts';
export { type Axis, axis } from './axis.ts';
export { type Loop, along, loop, rarely, when, whenAnywhere } from './control.ts';
export { constant, intZeros, iota, param, paramAlong, sizeOf, stack, table, zeros } from './create.ts';
export { coinEntropy, expm1, lgamma, log1p, logistic, polynomial, relativeExp } from './functions.ts';
export { ModelError } from './model-error.ts';
export type { DType } from './node.ts';
export type { Random } from './random.ts';
export {
  type RunningSum,
  SLOW_DECAY,
  accumulate,
  accumulateAt,
  accumulateReversibly,
  runningSum,
  setSumAt,
  sumAt,
  sumDifference,
} from './running-sum.ts';
export { type State, changedAt, mapState, stateAt, whereState } from './state.ts';
export { type Operand, type Position, Tensor, where } from './tensor.ts';
