import { type Axis, elementCount, unionOfAxes } from '../../tensor/axis.ts';
import { axesInvolved, axisIdentity, memoized } from '../../tensor/graph.ts';
import type { Node } from '../../tensor/node.ts';

/** Up to this size an axis is unrolled, and its state kept in registers. Beyond it, selecting costs more than memory. */
export const LARGEST_UNROLLED_AXIS = 16;
const ALWAYS_WORTH_UNROLLING = 4;
/** Bounds the code for tensors with several small axes. */
const MOST_UNROLLED_ELEMENTS = 96;

/** Compiling takes longer than in proportion to a kernel's size, and past this a loop is about as fast. */
const MOST_OPERATIONS = 8000;

/** Roughly the machine operations that one element of a node is written out as. */
function operationsOf(node: Node, isKnown: (node: Node) => boolean): number {
  if (node.op === 'draw') return 60;
  const onlyPicks =
    node.op === 'at'
      ? node.inputs.slice(1).every(isKnown)
      : node.op === 'elementwise' && node.fn === 'where' && isKnown(node.inputs[0]);
  if (onlyPicks || isKnown(node)) return 0;
  return node.op === 'elementwise' && ['log', 'exp', 'sinTurns', 'cosTurns'].includes(node.fn) ? 30 : 1;
}

export type IsUnrolled = (axis: Axis) => boolean;

/** Chooses, for a whole program, the axes that are compiled in. The others become loops of run-time length. */
export function chooseUnrolledAxes(nodes: readonly Node[]): IsUnrolled {
  const demoted = new Set<string>();
  const isUnrolled: IsUnrolled = (axis) =>
    !axis.resizable && axis.size <= LARGEST_UNROLLED_AXIS && (demoted.size === 0 || !demoted.has(axisIdentity(axis)));
  for (const node of nodes) {
    if (node.axes.length === 0) continue;
    const small = unionOfAxes(axesInvolved(node).filter(isUnrolled)).sort((a, b) => a.size - b.size);
    while (elementCount(small) > MOST_UNROLLED_ELEMENTS) demoted.add(axisIdentity(small.pop() as Axis));
  }
  // What follows from constants and the indices of unrolled axes is worked out as the kernel is written.
  const knownWhileWriting = () =>
    memoized<boolean>(({ op, axes, inputs }, self) =>
      op === 'iota' ? axes.every(isUnrolled) : op === 'constant' || (op === 'elementwise' && inputs.every(self)),
    );
  const operations = (isKnown = knownWhileWriting()): number =>
    nodes.reduce((total, node) => total + operationsOf(node, isKnown) * elementCount(node.axes.filter(isUnrolled)), 0);
  while (operations() > MOST_OPERATIONS) {
    const [largest] = nodes.flatMap(({ axes }) => axes.filter(isUnrolled)).sort((a, b) => b.size - a.size);
    if (!largest || largest.size <= ALWAYS_WORTH_UNROLLING) break;
    demoted.add(axisIdentity(largest));
  }
  return isUnrolled;
}
