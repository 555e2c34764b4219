// Functions of state that a round writes at a few indices.
import { memoized, substitution } from '../../tensor/graph.ts';
import type { Carry, Node } from '../../tensor/node.ts';
import type { Scan } from '../../tensor/program.ts';
import { elementwiseNode } from '../../tensor/typing.ts';
import { isWrite, rewritten, updatesBetween } from '../../tensor/updates.ts';
import { ownCost } from './analysis.ts';

/** How a function of sparsely updated state changes. */
export interface Sparse {
  /** The indices at which the function changes in every round. */
  readonly indices: ReadonlySet<Node>;
  /** The conditions under which it changes at every index. */
  readonly conditions: ReadonlySet<Node>;
  /** The cost of computing one element. */
  readonly cost: number;
}

const UNCHANGING: Sparse = { indices: new Set(), conditions: new Set(), cost: 0 };

/** Functions that give a node's value at the start, after a round, and after a round in which no branch overwrites. */
export function versionsOf(scan: Scan) {
  const replacing = (valueOf: (carry: Carry) => Node) =>
    substitution(new Map(scan.carries.map((carry) => [carry.variable, valueOf(carry)])));
  const atStart = replacing(({ first }) => first);
  const afterRound = replacing(({ next }) => next);
  const afterWrites = replacing(
    ({ variable, next }) =>
      updatesBetween(variable, next)
        ?.filter(isWrite)
        .reduce((target, write) => rewritten(target, write), variable) ?? next,
  );
  return { atStart, afterRound, afterWrites };
}

export const either = (a: Node, b: Node): Node => elementwiseNode('or', 'bool', [a, b]);

/** Returns a function that says how a node changes in a round; undefined if it may change anywhere. */
export function sparseAnalysis({ carries }: Scan): (node: Node) => Sparse | undefined {
  const carryOf = new Map(carries.map((carry) => [carry.variable, carry]));
  return memoized<Sparse | undefined>((node, self) => {
    if (node.axes.length > 1) return undefined;
    if (['constant', 'param', 'size', 'iota'].includes(node.op)) return UNCHANGING;
    const carry = carryOf.get(node);
    if (carry) {
      const updates = updatesBetween(carry.variable, carry.next);
      return (
        updates && {
          indices: new Set(updates.filter(isWrite).map(({ inputs }) => inputs[2])),
          conditions: new Set(updates.flatMap((update) => (isWrite(update) ? [] : [update.condition]))),
          cost: 0,
        }
      );
    }
    if (node.op === 'reduce') {
      const input = self(node.inputs[0]);
      return input?.indices.size === 0 ? { ...input, cost: ownCost(node) } : undefined;
    }
    if (node.op !== 'elementwise' && node.op !== 'broadcast') return undefined;
    const parts = node.inputs.map(self);
    if (!parts.every((part) => part !== undefined)) return undefined;
    return {
      indices: new Set(parts.flatMap(({ indices }) => [...indices])),
      conditions: new Set(parts.flatMap(({ conditions }) => [...conditions])),
      cost: parts.reduce((total, { cost }) => total + cost, node.axes.length * ownCost(node)),
    };
  });
}
