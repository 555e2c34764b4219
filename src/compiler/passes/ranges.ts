import { memoized } from '../../tensor/graph.ts';
import type { ElementwiseOp, Node } from '../../tensor/node.ts';

/** The least and the most that a float can be. It is then never NaN. */
export type Range = readonly [number, number];

/** A normal draw is at most 5.77 in size. */
const DRAWS = { uniform: [0, 1], normal: [-6, 6] } as const;

/**
 * Operations that are monotone in each operand, with or without rounding. Their extremes are at the corners of the
 * operands' ranges.
 */
const MONOTONE: Partial<Record<ElementwiseOp, (a: number, b: number) => number>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  neg: (a) => -a,
};

/** Returns a function that bounds a value which is made from draws and constants by plain arithmetic. */
export const rangeFinder = (): ((node: Node) => Range | undefined) =>
  memoized<Range | undefined>((node, self) => {
    if (node.op === 'draw') return DRAWS[node.kind];
    if (node.dtype !== 'float32') return undefined;
    if (node.op === 'constant') return Number.isFinite(node.value) ? [node.value, node.value] : undefined;
    const apply = node.op === 'elementwise' && MONOTONE[node.fn];
    if (!apply) return undefined;
    const [a, b] = [self(node.inputs[0]), self(node.inputs[node.inputs.length - 1])];
    const corners = a && b && a.flatMap((x) => b.map((y) => Math.fround(apply(x, y))));
    return corners?.every(Number.isFinite) ? [Math.min(...corners), Math.max(...corners)] : undefined;
  });
