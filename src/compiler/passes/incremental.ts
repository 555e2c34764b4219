import { memoized, numbering, substitution, topologicalOrder } from '../../tensor/graph.ts';
import { type Carry, type Node, variableNode } from '../../tensor/node.ts';
import { type Program, type Scan, simplify } from '../../tensor/program.ts';
import { elementwiseNode } from '../../tensor/typing.ts';
import { isWrite, overwritten, rewritten, updatesBetween } from '../../tensor/updates.ts';
import { ownCost, WORTH_STORING } from './analysis.ts';

/**
 * Turns a costly function of state that changes little into state of its own. It is computed again only at the indices
 * that are written, and as a whole only when a branch overwrites its inputs. UCB's mean and width then cost one divide
 * a round, not one an arm.
 */
export function cacheIncrementally(program: Program): Program {
  return simplify({ ...program, scans: program.scans.map(cacheInScan) });
}

/** How a function of sparsely updated state changes. */
interface Sparse {
  /** The indices at which the function changes in every round. */
  readonly indices: ReadonlySet<Node>;
  /** The conditions under which it changes at every index. */
  readonly conditions: ReadonlySet<Node>;
  /** The cost of computing one element. */
  readonly cost: number;
}

const UNCHANGING: Sparse = { indices: new Set(), conditions: new Set(), cost: 0 };

function paysToCache({ axes: [axis] }: Node, { indices, conditions, cost }: Sparse): boolean {
  if (indices.size + conditions.size === 0 || cost <= WORTH_STORING) return false;
  return !axis || axis.resizable || axis.size > 2 * indices.size;
}

function cacheInScan(scan: Scan): Scan {
  const sparseOf = sparseAnalysis(scan);
  const cached = new Map<Node, Sparse>();
  for (const user of topologicalOrder(scan.carries.map(({ next }) => next))) {
    for (const input of user.op === 'at' || sparseOf(user) ? [] : user.inputs) {
      const sparse = sparseOf(input);
      if (sparse && paysToCache(input, sparse)) cached.set(input, sparse);
    }
  }
  if (cached.size === 0) return scan;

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

  const idOf = numbering<Node>();
  const caches = [...cached].map(([node, { indices, conditions }]) => {
    const { dtype, axes } = node;
    const variable = variableNode(dtype, axes);
    const next = [...indices].reduce<Node>((target, index) => {
      const fresh: Node = { op: 'at', along: axes, dtype, axes: [], inputs: [afterWrites(node), index] };
      return { op: 'setAt', along: axes, dtype, axes, inputs: [target, fresh, index] };
    }, variable);
    return { node, variable, next, conditions, trigger: [...conditions].map(idOf).sort().join() };
  });
  // Caches with the same conditions share a branch, and so the work that they have in common.
  const added = [...new Set(caches.map(({ trigger }) => trigger))].flatMap((trigger): Carry[] => {
    const group = caches.filter((cache) => cache.trigger === trigger);
    const conditions = [...group[0].conditions];
    const written = group.map(({ next }) => next);
    const wholly = group.map(({ node }) => afterRound(node));
    const nexts = conditions.length === 0 ? written : overwritten(conditions.reduce(either), wholly, written);
    return group.map(({ node, variable }, i) => ({ variable, first: atStart(node), next: nexts[i] }));
  });
  const useCaches = substitution(new Map(caches.map(({ node, variable }) => [node, variable])));
  return { ...scan, carries: [...scan.carries, ...added].map((carry) => ({ ...carry, next: useCaches(carry.next) })) };
}

const either = (a: Node, b: Node): Node => elementwiseNode('or', 'bool', [a, b]);

function sparseAnalysis({ carries }: Scan): (node: Node) => Sparse | undefined {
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
