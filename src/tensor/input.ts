import { enclosingLoops } from './control.ts';
import { topologicalOrder } from './graph.ts';
import type { InputSource } from './input-source.ts';
import { ModelError } from './model-error.ts';
import type { Axis, NodeOf } from './node.ts';
import { nodesOf, type Program } from './program.ts';
import { Tensor } from './tensor.ts';

interface Request {
  readonly dtype: 'float32' | 'int32';
  readonly axes: readonly Axis[];
  /** The scan's round. */
  readonly round: Tensor;
  /** What the host answers from: functions of the round, and of the state at its start. */
  readonly shown: Readonly<Record<string, Tensor | undefined>>;
}

/** A value that the host gives in each round, for each trial. */
export function input(source: InputSource, { dtype, axes, round, shown }: Request): Tensor {
  const named = Object.entries(shown).flatMap(([name, value]) =>
    value ? [{ name, node: (value.dtype === 'bool' ? value.toInt() : value).node }] : [],
  );
  const operands = named.map(({ node }) => node);
  // The kernel stops only between rounds, so the host cannot be asked in the middle of one.
  if (enclosingLoops().length > 0 || topologicalOrder(operands).some(({ op }) => op === 'input'))
    throw new ModelError('an input can be asked for only at the start of a round');
  // Each target lays packed records out in its own way.
  if ([axes, ...operands.map((node) => node.axes)].flat().some(({ packed }) => packed))
    throw new ModelError('an input cannot have or show a packed axis');
  const names = named.map(({ name }) => name);
  return new Tensor({ op: 'input', source, names, dtype, axes, inputs: [round.node, ...operands] });
}

const inputsByProgram = new WeakMap<Program, NodeOf<'input'>[]>();

/** A program's inputs, in the order in which they are asked for. */
export function inputsOf(program: Program): NodeOf<'input'>[] {
  const inputs = inputsByProgram.get(program) ?? nodesOf(program).filter((node) => node.op === 'input');
  inputsByProgram.set(program, inputs);
  return inputs;
}

/** The trials of a program with inputs run together in runs of this many, and cannot be cut anywhere else. */
export function trialsInStep(program: Program): number {
  const [{ source }, ...others] = inputsOf(program);
  if (others.some((other) => other.source !== source)) throw new ModelError("a program's inputs must have one source");
  return source.blockTrials * source.blocksAtOnce;
}
