import { freeVariableFinder, substitution, topologicalOrder } from '../../tensor/graph.ts';
import { type Carry, type Node, variableNode } from '../../tensor/node.ts';
import type { Scan } from '../../tensor/program.ts';
import { Tensor, where } from '../../tensor/tensor.ts';
import { overwritten } from '../../tensor/updates.ts';
import { either, sparseAnalysis, versionsOf } from './sparse.ts';
import { LARGEST_UNROLLED_AXIS } from './unrolling.ts';

/**
 * Keeps as state the maximum of a long tensor that is written at a few random indices, with an index that holds it. It
 * is searched for again only when that very element falls. An index that the state chooses, such as a greedy arm, would
 * be that element too often.
 */
export function trackMaxima(scan: Scan): Scan {
  const [sparseOf, freeVariables] = [sparseAnalysis(scan), freeVariableFinder()];
  const { atStart, afterRound, afterWrites } = versionsOf(scan);
  const isRandom = (index: Node): boolean => [...freeVariables(index)].every((variable) => variable === scan.round);
  const [kept, added] = [new Map<Node, Node>(), [] as Carry[]];

  for (const node of topologicalOrder(scan.carries.map(({ next }) => next))) {
    if (node.op !== 'reduce' || node.reduction !== 'max' || node.dtype !== 'float32') continue;
    const [input] = node.inputs;
    const { indices = [], conditions = [] } = sparseOf(input) ?? {};
    const written = [...indices].map((index) => new Tensor(index));
    if (node.axis.size <= LARGEST_UNROLLED_AXIS || written.length === 0 || ![...indices].every(isRandom)) continue;

    const variables = (['float32', 'int32'] as const).map((dtype) => variableNode(dtype, []));
    const [most, holder] = variables.map((variable) => new Tensor(variable));
    const values = written.map((index) => new Tensor(afterWrites(input)).at(index));
    const hasFallen = written.map((index, i) => index.equal(holder).and(values[i].greaterEqual(most).not()).node);
    const risen = written.reduce(
      // Adding 0 turns -0 into 0, as a reduction over a long axis does.
      ([top, at], index, i) => [values[i].maximum(top).add(0), where(values[i].greater(top), index, at)],
      [most, holder],
    );
    const searched = (all: Node): Node[] => [new Tensor(all).max().node, new Tensor(all).argMax().node];
    const fallbacks = risen.map((one) => one.node);
    const nexts = overwritten([...hasFallen, ...conditions].reduce(either), searched(afterRound(input)), fallbacks);
    added.push(...searched(atStart(input)).map((first, i) => ({ variable: variables[i], first, next: nexts[i] })));
    kept.set(node, variables[0]);
  }
  if (added.length === 0) return scan;
  const useKept = substitution(kept);
  return { ...scan, carries: [...scan.carries, ...added].map((carry) => ({ ...carry, next: useKept(carry.next) })) };
}
