import { numbering, substitution, topologicalOrder } from '../../tensor/graph.ts';
import { type Carry, type Node, variableNode } from '../../tensor/node.ts';
import { type Program, type Scan, simplify } from '../../tensor/program.ts';
import { overwritten } from '../../tensor/updates.ts';
import { alwaysEvaluatedInputs, WORTH_STORING } from './analysis.ts';
import { trackMaxima } from './maxima.ts';
import { either, type Sparse, sparseAnalysis, versionsOf } from './sparse.ts';

/**
 * Turns a costly function of state that changes little into state of its own. It is computed again only at the indices
 * that are written, and as a whole only when a branch overwrites its inputs. UCB's mean and width then cost one divide
 * a round, not one an arm.
 */
export function cacheIncrementally(program: Program): Program {
  return simplify({ ...program, scans: program.scans.map(trackMaxima).map(cacheInScan) });
}

function paysToCache({ axes: [axis] }: Node, { indices, conditions, cost }: Sparse): boolean {
  if (indices.size + conditions.size === 0 || cost <= WORTH_STORING) return false;
  return !axis || axis.resizable || axis.size > 2 * indices.size;
}

function cacheInScan(scan: Scan): Scan {
  const sparseOf = sparseAnalysis(scan);
  const cached = new Map<Node, Sparse>();
  // What only a branch reads is not worth keeping up in every round.
  const nexts = scan.carries.map(({ next }) => next);
  for (const user of topologicalOrder(nexts, alwaysEvaluatedInputs)) {
    for (const input of user.op === 'at' || sparseOf(user) ? [] : user.inputs) {
      const sparse = sparseOf(input);
      if (sparse && paysToCache(input, sparse)) cached.set(input, sparse);
    }
  }
  if (cached.size === 0) return scan;

  const { atStart, afterRound, afterWrites } = versionsOf(scan);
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
    const own = conditions.length === 0 ? written : overwritten(conditions.reduce(either), wholly, written);
    return group.map(({ node, variable }, i) => ({ variable, first: atStart(node), next: own[i] }));
  });
  const useCaches = substitution(new Map(caches.map(({ node, variable }) => [node, variable])));
  return { ...scan, carries: [...scan.carries, ...added].map((carry) => ({ ...carry, next: useCaches(carry.next) })) };
}
