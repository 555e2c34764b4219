import { elementCount } from './axis.ts';
import { constant } from './create.ts';
import { deduplication, freeVariableFinder, topologicalOrder } from './graph.ts';
import { ModelError } from './model-error.ts';
import { type Carry, type Node, variableNode } from './node.ts';
import { Random } from './random.ts';
import { type State, traceCarries } from './state.ts';
import { Tensor } from './tensor.ts';

export interface Scan {
  readonly rounds: number;
  /** The number of rounds completed. */
  readonly round: Node;
  readonly carries: readonly Carry[];
}

export interface Curve {
  readonly name: string;
  readonly value: Node;
}

/** Scans that run one after another. The curves are read at checkpoints of the last one. */
export interface Program {
  readonly scans: readonly Scan[];
  readonly curves: readonly Curve[];
  /** Rising numbers of completed rounds. */
  readonly checkpoints: readonly number[];
  /** The full names of the draws that were asked for. */
  readonly draws: readonly string[];
}

/** Collects scans, and closes them into a program. */
export class ProgramBuilder {
  readonly #scans: Scan[] = [];
  readonly #namesByStream = new Map<number, string>();

  /** Draws for a role in a scan's round; with no round, the role's draws for initial state. */
  random(role: string, round?: Tensor): Random {
    return round
      ? new Random(role, round, [], this.#namesByStream)
      : new Random(`${role}/init`, constant(0, 'int32'), [], this.#namesByStream);
  }

  /** Adds a scan. The state returned is the final one for later scans, and the current one for curves. */
  scan<S extends State>(rounds: number, first: S, step: (state: S, round: Tensor) => S): { state: S; round: Tensor } {
    const round = new Tensor(variableNode('int32', []));
    const { state, carries } = traceCarries(first, (current) => step(current, round));
    this.#scans.push({ rounds, round: round.node, carries });
    return { state, round };
  }

  /** Give the curves as a list to fix their order: a record puts names such as "1" first. */
  finish(curves: Record<string, Tensor> | [string, Tensor][], checkpoints: readonly number[]): Program {
    const named = (Array.isArray(curves) ? curves : Object.entries(curves)).map(([name, value]) => ({
      name,
      value: value.toFloat().node,
    }));
    const program = simplify({
      scans: this.#scans,
      curves: named,
      checkpoints,
      draws: [...this.#namesByStream.values()],
    });
    requireClosed(program);
    return program;
  }
}

export function mapProgram(program: Program, map: (node: Node) => Node): Program {
  return {
    ...program,
    scans: program.scans.map((scan) => ({
      ...scan,
      carries: scan.carries.map(({ variable, first, next }) => ({ variable, first: map(first), next: map(next) })),
    })),
    curves: program.curves.map(({ name, value }) => ({ name, value: map(value) })),
  };
}

/** Every node that the roots depend on, in this round or through the state. */
function sourcesOf(roots: readonly Node[], scans: readonly Scan[]): Node[] {
  const carryOf = new Map(scans.flatMap(({ carries }) => carries.map((carry) => [carry.variable, carry])));
  return topologicalOrder(roots, (node) => {
    const carry = carryOf.get(node);
    return carry ? [carry.first, carry.next] : node.inputs;
  });
}

/** Merges common subexpressions, and drops the state that no curve depends on. */
export function simplify(program: Program): Program {
  const needed = new Set(
    sourcesOf(
      program.curves.map(({ value }) => value),
      program.scans,
    ),
  );
  const scans = program.scans.map((scan) => ({
    ...scan,
    carries: scan.carries.filter(({ variable }) => needed.has(variable)),
  }));
  return mapProgram({ ...program, scans }, deduplication());
}

/** Whether a value can differ between trials: it, or the state that it is made from, takes a draw or an input. */
export const isRandom = (value: Node, scans: readonly Scan[] = []): boolean =>
  sourcesOf([value], scans).some(({ op }) => op === 'draw' || op === 'input');

export function nodesOf({ scans, curves }: Program): Node[] {
  const roots = scans.flatMap(({ round, carries }) => [
    round,
    ...carries.flatMap(({ variable, first, next }) => [variable, first, next]),
  ]);
  return topologicalOrder([...roots, ...curves.map(({ value }) => value)], (node) =>
    node.op === 'loop' ? [node.counter, ...node.variables, ...node.inputs] : node.inputs,
  );
}

/** How many numbers a trial records at each checkpoint. They follow the curves' order, each curve row-major. */
export const checkpointWidth = ({ curves }: Program): number =>
  curves.reduce((width, { value }) => width + elementCount(value.axes), 0);

/** A curve's name, and the sizes of its axes. */
export interface CurveShape {
  readonly name: string;
  readonly shape: readonly number[];
}

export const curveShapes = ({ curves }: Program): CurveShape[] =>
  curves.map(({ name, value }) => ({ name, shape: value.axes.map(({ size }) => size) }));

/** A name for each of a checkpoint's numbers: a curve with axes gives `name-1`, `name-2` and so on. */
export const columnNames = (curves: readonly CurveShape[]): string[] =>
  curves.flatMap(({ name, shape }) =>
    shape.reduce(
      (names, size) => names.flatMap((outer) => Array.from({ length: size }, (_, i) => `${outer}-${i + 1}`)),
      [name],
    ),
  );

/** How many numbers a trial records in all: one slot for each, checkpoint after checkpoint. */
export const slotCount = (program: Program): number => checkpointWidth(program) * program.checkpoints.length;

function requireClosed({ scans, curves }: Program): void {
  const freeVariables = freeVariableFinder();
  const known = new Set<Node>();
  const check = (node: Node, round?: Node): void => {
    if ([...freeVariables(node)].every((variable) => variable === round || known.has(variable))) return;
    throw new ModelError('a tensor is used outside the step or loop that made it: pass it on through the state');
  };
  for (const { round, carries } of scans) {
    for (const { first } of carries) check(first);
    for (const { variable } of carries) known.add(variable);
    for (const { next } of carries) check(next, round);
  }
  for (const { value } of curves) check(value, scans.at(-1)?.round);
}
