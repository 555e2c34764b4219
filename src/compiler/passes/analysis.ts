import { hasAxis } from '../../tensor/axis.ts';
import { freeVariableFinder, memoized, topologicalOrder } from '../../tensor/graph.ts';
import { type ElementwiseOp, loopParts, type Node, whenParts } from '../../tensor/node.ts';
import { nodesOf, type Program } from '../../tensor/program.ts';
import { rangeFinder } from './ranges.ts';
import type { IsUnrolled } from './unrolling.ts';

/** Rough cycles for one element; anything not listed costs 1. */
const COSTS: Partial<Record<ElementwiseOp, number>> = {
  div: 6,
  sqrt: 8,
  floorDiv: 10,
  log: 20,
  exp: 20,
  sinTurns: 20,
  cosTurns: 20,
};

/** Above this cost, a store and a load beat computing a value again. */
export const WORTH_STORING = 4;

export function ownCost(node: Node): number {
  if (node.op === 'elementwise') return COSTS[node.fn] ?? 1;
  if (node.op === 'draw' || node.op === 'reduce') return 20;
  return node.op === 'setAt' || node.op === 'addAt' ? 2 : 0;
}

/** What one body (a round, a loop's pass, a branch) computes every time that it runs. */
export interface Body {
  readonly needed: ReadonlySet<Node>;
  /** Costly tensors that several passes over a looped axis read. */
  readonly reread: ReadonlySet<Node>;
}

/** Facts about a program's graph that steer its lowering. */
export class Analysis {
  readonly freeVariables = freeVariableFinder();
  readonly rangeOf = rangeFinder();
  readonly #scalarVariables: Set<Node>;

  constructor(
    program: Program,
    readonly isUnrolled: IsUnrolled,
    /** Whether a trial's reductions may be split among several threads. */
    readonly spreads = false,
  ) {
    this.#scalarVariables = scalarVariables(program);
  }

  readonly isLooped = (node: Node): boolean => !node.axes.every(this.isUnrolled);

  /** The variable is a plain int that all trials share. */
  isScalar(variable: Node): boolean {
    return this.#scalarVariables.has(variable);
  }

  /** Whether a value is made from one of the round's own draws. */
  readonly isDrawn = memoized<boolean>((node, self) => node.op === 'draw' || node.inputs.some(self));

  /** How many loops over axes must run in turn to get a node. Reductions of one level can share a loop. */
  readonly level = memoized<number>((node, self) => {
    const isPass = (node.op === 'reduce' || node.op === 'cumSum') && !this.isUnrolled(node.axis);
    return Math.max(0, ...node.inputs.map(self)) + (isPass ? 1 : 0);
  });

  /** The cost of computing one element again. Inputs with no looped axis are free, as they are in registers. */
  readonly cost = memoized<number>((node, self) =>
    node.op === 'cumSum' || node.op === 'result'
      ? 0
      : node.inputs.filter(this.isLooped).reduce((total, input) => total + self(input), ownCost(node)),
  );

  /** The cost of a value made only of params and one counter; undefined for any other. */
  readonly scheduleCost = memoized<number | undefined>((node, self) => {
    if (node.op === 'param') return 0;
    if (node.axes.length > 0 || !['constant', 'size', 'variable', 'elementwise', 'at'].includes(node.op))
      return undefined;
    const costs = node.inputs.map(self);
    if (costs.includes(undefined) || this.freeVariables(node).size > 1) return undefined;
    return this.freeVariables(node).size === 0 ? 0 : costs.reduce<number>((a, b) => a + (b ?? 0), ownCost(node));
  });

  /** `roots` are all the nodes that the body needs; `traversedRoots` are those of which it needs every element. */
  body(roots: readonly Node[], traversedRoots: readonly Node[] = roots): Body {
    const order = topologicalOrder(roots, alwaysEvaluatedInputs);
    const passes = new Map(traversedRoots.map((root) => [root, new Set([Infinity])]));
    const reread = new Set<Node>();
    for (const node of order.toReversed()) {
      let own = [...(passes.get(node) ?? [])];
      if (own.length > 1 && node.axes.length === 1 && this.isLooped(node) && this.cost(node) > WORTH_STORING) {
        reread.add(node);
        own = [Math.min(...own)];
      }
      if ('axis' in node && !this.isUnrolled(node.axis)) own = [this.level(node)];
      for (const input of traversedInputs(node).filter(this.isLooped)) {
        passes.set(input, new Set([...(passes.get(input) ?? []), ...own]));
      }
    }
    return { needed: new Set(order), reread };
  }
}

/** The inputs that are computed whenever the node is: not a `when`'s values, nor what an input shows. */
export function alwaysEvaluatedInputs(node: Node): readonly Node[] {
  if (node.op === 'input') return node.inputs.slice(0, 1);
  if (node.op !== 'when') return node.inputs;
  const { condition, fallbacks } = whenParts(node);
  return [condition, ...fallbacks];
}

/** The inputs that are read at every element when the node is. */
export function traversedInputs(node: Node): readonly Node[] {
  if (node.op === 'at')
    return node.inputs.filter((input, i) => i > 0 || input.axes.some((one) => hasAxis(node.axes, one)));
  if (node.op === 'input') return [];
  if (node.op !== 'result') return node.inputs;
  const [region] = node.inputs;
  return region.op === 'when' ? [whenParts(region).fallbacks[node.position]] : [];
}

/** The variables that all trials share. It starts from every carry with no axes, and drops those that can differ. */
function scalarVariables(program: Program): Set<Node> {
  const loops = nodesOf(program).filter((node) => node.op === 'loop');
  const counters = [...program.scans.map(({ round }) => round), ...loops.map(({ counter }) => counter)];
  let candidates = [...program.scans, ...loops.map(loopParts)]
    .flatMap(({ carries }) => carries)
    .filter(({ variable }) => variable.axes.length === 0);
  for (;;) {
    const variables = new Set([...counters, ...candidates.map(({ variable }) => variable)]);
    const isScalar = memoized<boolean>((node, self) => {
      if (node.dtype === 'float32') return false;
      if (node.op === 'variable') return variables.has(node);
      if (node.op === 'result') return node.inputs[0].op === 'loop' && self(node.inputs[0].variables[node.position]);
      if (node.op === 'at' && node.inputs[0].op !== 'param') return false;
      return ['constant', 'size', 'param', 'elementwise', 'at'].includes(node.op) && node.inputs.every(self);
    });
    const kept = candidates.filter(({ first, next }) => isScalar(first) && isScalar(next));
    if (kept.length === candidates.length) return variables;
    candidates = kept;
  }
}
