import { hasAxis } from '../../tensor/axis.ts';
import type { Node, NodeOf } from '../../tensor/node.ts';
import { coordinate, type Coordinates, type Value } from '../ir/scope.ts';
import { LEAST_NORMAL, logOfNormal } from '../maths/elementary.ts';
import { elementwise, fromWord } from '../maths/operations.ts';
import { lowerDraw } from './draws.ts';
import type { Lowering } from './lowering.ts';
import { lowerCumSum, lowerReduction } from './reductions.ts';
import { lowerResult } from './regions.ts';
import { lowerScheduled } from './schedule.ts';

/** Writes the IR for one element of a node, by the rule for its kind. */
export function computeElement(lowering: Lowering, node: Node, at: Coordinates): Value {
  const { out, memory } = lowering;
  switch (node.op) {
    case 'constant':
      return out.constant(node.value, node.dtype);
    case 'param':
      return fromWord(out, memory.paramWord(node, at), node.dtype);
    case 'size':
      return memory.size(node.axis);
    case 'iota':
      return coordinate(at, node.axes[0]);
    case 'broadcast':
      return lowering.evaluate(node.inputs[0], at);
    case 'elementwise':
      return lowerScheduled(lowering, node) ?? lowerElementwise(lowering, node, at);
    case 'reduce':
      return lowerReduction(lowering, node, at);
    case 'cumSum':
      return lowerCumSum(lowering, node, at);
    case 'at':
      return lowering.evaluate(node.inputs[0], lowering.indexed(node, at));
    case 'setAt':
    case 'addAt':
      return lowerWrite(lowering, node, at);
    case 'draw':
      return lowerDraw(lowering, node, at);
    case 'input':
      return memory.load(memory.answer(node), at, lowering.evaluate(node.inputs[0]).scope);
    case 'result':
      return lowerResult(lowering, node, at);
    default:
      throw new Error(`lowering reached an unbound ${node.op}`);
  }
}

function lowerElementwise(lowering: Lowering, { fn, inputs }: NodeOf<'elementwise'>, at: Coordinates): Value {
  const element = (input: Node): Value => lowering.evaluate(input, at);
  if (fn === 'log' && (lowering.analysis.rangeOf(inputs[0])?.[0] ?? 0) >= LEAST_NORMAL)
    return logOfNormal(lowering.out, element(inputs[0]));
  const test = fn === 'where' ? element(inputs[0]).constant : undefined;
  return test === undefined ? elementwise(lowering.out, fn, inputs.map(element)) : element(inputs[test ? 1 : 2]);
}

function lowerWrite(lowering: Lowering, node: NodeOf<'setAt' | 'addAt'>, at: Coordinates): Value {
  const { add, and, equal, select } = lowering.out.ops;
  const target = lowering.indexed(node, at);
  const hit = node.axes
    .filter((axis) => hasAxis(node.along, axis))
    .map((axis) => equal(coordinate(target, axis), coordinate(at, axis)))
    .reduce((all, one) => and(all, one));
  if (hit.constant === 0) return lowering.evaluate(node.inputs[0], at);
  const value = lowering.evaluate(node.inputs[1], at);
  if (node.op === 'setAt' && hit.constant === 1) return value;
  const old = lowering.evaluate(node.inputs[0], at);
  return select(hit, node.op === 'setAt' ? value : add(old, value), old);
}
