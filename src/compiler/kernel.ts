import type { Axis } from '../tensor/axis.ts';
import { axesInvolved, axisIdentity, describeNode, memoized, numbering, topologicalOrder } from '../tensor/graph.ts';
import { inputsOf } from '../tensor/input.ts';
import type { Node } from '../tensor/node.ts';
import { nodesOf, type Program } from '../tensor/program.ts';
import { checkConvergence } from './ir/convergence.ts';
import type { KernelCode } from './ir/ir.ts';
import type { Binding, Inventory, Layout } from './lowering/layout.ts';
import { OverwriteHazard } from './lowering/lowering.ts';
import { ScanWriter } from './lowering/scans.ts';
import { Analysis, ownCost } from './passes/analysis.ts';
import { cacheIncrementally } from './passes/incremental.ts';
import { chooseUnrolledAxes, type IsUnrolled } from './passes/unrolling.ts';
import { renderC } from './render/c.ts';

/** A program as the fused backends run it. */
export interface Kernel extends Binding {
  /** The code as C. Two programs share a kernel exactly when this is equal. */
  readonly source: string;
  readonly code: () => KernelCode;
  /** Rough cycles of one round, for sizing slices of work. It counts each branch, and each `loop`'s body, once. */
  readonly roundCost: number;
  /** The length of the longest axis that is reduced in a loop. */
  readonly longestReduction: number;
}

/** The IR is large and soon done with, so it is held weakly, and written again if it is needed later. */
type Lowered = { source: string; layout: Layout; code: WeakRef<KernelCode> };

const MOST_REMEMBERED = 256;
const byStructure = new Map<string, Lowered>();
const [plainKernels, spreadKernels] = [new WeakMap<Program, Kernel>(), new WeakMap<Program, Kernel>()];

/**
 * Lowers a program, or only binds its numbers if one of the same structure was lowered before. A `spread` kernel can
 * split a trial's reductions among several threads, which only a GPU does.
 */
export function kernelFor(program: Program, { spread = false } = {}): Kernel {
  const byProgram = spread ? spreadKernels : plainKernels;
  const known = byProgram.get(program);
  if (known) return known;
  const nodes = nodesOf(program);
  const inRounds = nodesInRounds(program);
  const isUnrolled = chooseUnrolledAxes(inRounds);
  const axes = [...new Map(nodes.flatMap(axesInvolved).map((axis) => [axisIdentity(axis), axis])).values()];
  const inventory = { program, params: nodes.filter(({ op }) => op === 'param'), inputs: inputsOf(program), axes };
  const structure = `${spread} ${structureOf(program, nodes, isUnrolled)}`;
  const lowered = byStructure.get(structure) ?? lower(inventory, isUnrolled, spread);
  if (byStructure.size >= MOST_REMEMBERED) byStructure.clear();
  byStructure.set(structure, lowered);
  const code = (): KernelCode =>
    lowered.code.deref() ?? (lower(inventory, isUnrolled, spread).code.deref() as KernelCode);
  const longestReduction = inRounds.reduce(
    (most, node) => Math.max(most, node.op === 'reduce' ? node.axis.size : 0),
    0,
  );
  const kernel = Object.assign(lowered.layout.bind(inventory), {
    source: lowered.source,
    code,
    roundCost: roundCost(inRounds),
    longestReduction,
  });
  byProgram.set(program, kernel);
  return kernel;
}

/** Without lowering a program: the cost of what changes in a round, and how many of its small axes are too much code to unroll. */
export function sizeUp(program: Program): { roundCost: number; looped: number } {
  const nodes = nodesInRounds(program);
  const [isUnrolled, couldBe] = [chooseUnrolledAxes(nodes), chooseUnrolledAxes([])];
  const looped = nodes.flatMap(({ axes }) => axes.filter((axis) => couldBe(axis) && !isUnrolled(axis)));
  const fixed = new Set(
    program.scans.flatMap(({ carries }) =>
      carries.filter(({ variable, next }) => next === variable).map(({ variable }) => variable),
    ),
  );
  const changes = memoized<boolean>((node, self) =>
    node.op === 'variable' ? !fixed.has(node) : node.inputs.some(self),
  );
  return { roundCost: roundCost(nodes.filter(changes)), looped: new Set(looped.map(axisIdentity)).size };
}

/** The nodes that the rounds and the checkpoints need, without those that only set the first state. */
const nodesInRounds = ({ scans, curves }: Program): Node[] =>
  topologicalOrder([
    ...scans.flatMap(({ carries }) => carries.map(({ next }) => next)),
    ...curves.map(({ value }) => value),
  ]);

/** Text that is equal for two programs when they differ only in params and in the sizes of looped axes. */
function structureOf({ scans, curves }: Program, nodes: Node[], isUnrolled: IsUnrolled): string {
  const idOf = numbering<Node>();
  const axisNumber = numbering<string>();
  const axisKey = (axis: Axis): string =>
    `${axisNumber(axisIdentity(axis))}/${JSON.stringify(axis.name)}/${isUnrolled(axis) ? axis.size : axis.resizable}/${axis.packed}`;
  return JSON.stringify([
    nodes.map((node) => `${idOf(node)} ${describeNode(node, idOf, axisKey)}`),
    scans.map(({ round, carries }) => [round, ...carries.flatMap((c) => [c.variable, c.first, c.next])].map(idOf)),
    curves.map(({ value }) => idOf(value)),
  ]);
}

function lower(inventory: Inventory, isUnrolled: IsUnrolled, spread: boolean): Lowered {
  // The layout knows inputs by their nodes, which a rewrite would replace. The host's answers take most of the time anyway.
  const program = inventory.inputs.length > 0 ? inventory.program : cacheIncrementally(inventory.program);
  const analysis = new Analysis(program, isUnrolled, spread);
  const [staged, unlent] = [new Set<Node>(), new Set<Node>()];
  for (;;) {
    try {
      const writer = new ScanWriter({ ...inventory, program }, analysis, { staged, unlent });
      const code = writer.code();
      checkConvergence(code);
      return { source: renderC(code), layout: writer.layout, code: new WeakRef(code) };
    } catch (error) {
      if (!(error instanceof OverwriteHazard)) throw error;
      const remedy = error.wasLent ? unlent : staged;
      if (remedy.has(error.variable)) throw error;
      remedy.add(error.variable);
    }
  }
}

function roundCost(nodes: Node[]): number {
  const elements = (node: Node): number =>
    (node.op === 'reduce' ? node.inputs[0] : node).axes.reduce((count, { size }) => count * size, 1);
  const isTraversed = ({ op }: Node): boolean => ['elementwise', 'draw', 'reduce'].includes(op);
  return nodes.reduce(
    (total, node) => total + (isTraversed(node) ? Math.min(ownCost(node), 8) * elements(node) : 1),
    0,
  );
}
