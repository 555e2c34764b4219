import type { Carry, Node } from '../../tensor/node.ts';
import type { Scan } from '../../tensor/program.ts';
import type { KernelCode, Statement } from '../ir/ir.ts';
import type { Buffer, Value } from '../ir/scope.ts';
import { type Term, Writer } from '../ir/writer.ts';
import { fromWord, toWord } from '../maths/operations.ts';
import { Analysis } from '../passes/analysis.ts';
import { advanceCarries, bindCarries, bodyOfCarries, type Held } from './carries.ts';
import { computeElement } from './elements.ts';
import { type Inventory, Layout, type Place } from './layout.ts';
import { type Hazards, Lowering } from './lowering.ts';
import { Memory } from './memory.ts';
import { storageOfResult } from './regions.ts';

const RULES = { element: computeElement, result: storageOfResult };

/** Writes a program's kernel: for each scan, the code that sets its first state and the code that runs its rounds. */
export class ScanWriter {
  readonly layout = new Layout();
  readonly #homes = new Map<Node, Place>();
  /** The first state is set only once, so its code is kept small: no axis is unrolled. */
  readonly #atStart: Analysis;

  constructor(
    private readonly inventory: Inventory,
    private readonly analysis: Analysis,
    private readonly hazards: Hazards,
  ) {
    this.#atStart = new Analysis(inventory.program, () => false);
    const placeFor = ({ axes }: Node): Place => this.layout.buffer(axes, inventory, analysis.isUnrolled);
    for (const { variable } of inventory.program.scans.flatMap(({ carries }) => carries)) {
      this.#homes.set(variable, placeFor(variable));
    }
    if (inventory.inputs.length > 0 && inventory.program.scans.length > 1)
      throw new Error('a program with inputs must have one scan');
    for (const input of inventory.inputs) {
      // State is shown where it lies, so a long buffer costs nothing to show.
      const shown = input.inputs.slice(1).map((value) => this.#homes.get(value) ?? placeFor(value));
      this.layout.inputs.push({ answer: placeFor(input), shown });
    }
  }

  code(): KernelCode {
    const { scans } = this.inventory.program;
    const out = new Writer('part');
    const { and, equal } = out.ops;
    scans.forEach((scan, i) => {
      const isChosen = equal(out.input('scan'), i);
      const start = this.#part(i, this.#atStart, (lowering) => this.#start(lowering, scan));
      out.emit({ kind: 'if', condition: and(isChosen, equal(out.input('from'), 0)), body: start });
      const advance = this.#part(i, this.analysis, (lowering) => this.#advance(lowering, scan, i === scans.length - 1));
      out.emit({ kind: 'if', condition: isChosen, body: advance });
      if (this.inventory.inputs.length === 0) return;
      const show = this.#part(i + 1, this.analysis, (lowering) => this.#show(lowering, scan));
      out.emit({ kind: 'if', condition: isChosen, body: show });
    });
    return { body: out.root.statements, firstTraversedRow: this.layout.firstTraversedRow };
  }

  /** Writes a section of the kernel that shares no value with any other, and sees the final state of earlier scans. */
  #part(scanIndex: number, analysis: Analysis, write: (lowering: Lowering) => void): Statement[] {
    const out = new Writer();
    const memory = new Memory(out, this.layout, this.inventory, analysis.isUnrolled);
    const lowering = new Lowering(out, memory, analysis, this.hazards, RULES);
    const finished = this.inventory.program.scans.slice(0, scanIndex).flatMap(({ carries }) => carries);
    const held = finished.map((carry) => this.#restore(lowering, carry));
    bindCarries(lowering, held);
    write(lowering);
    return out.root.statements;
  }

  #home({ memory }: Lowering, { variable }: Carry): Buffer {
    return memory.buffer(variable, this.#homes.get(variable));
  }

  #start(lowering: Lowering, { carries }: Scan): void {
    lowering.inBody(lowering.analysis.body(carries.map(({ first }) => first)), () => {
      for (const carry of carries) lowering.fill(this.#home(lowering, carry), carry.first);
    });
  }

  #restore(lowering: Lowering, carry: Carry): Held {
    const { out, memory, analysis } = lowering;
    const buffer = this.#home(lowering, carry);
    if (analysis.isLooped(carry.variable)) return { ...carry, buffer };
    const scalar = analysis.isScalar(carry.variable);
    const registers = memory.unrolled(buffer.axes).map((at) => {
      const saved = memory.load(buffer, at, out.root);
      return out.variable(scalar ? fromWord(out, out.ops.firstLane(toWord(out, saved)), saved.dtype) : saved, scalar);
    });
    return { ...carry, registers };
  }

  #advance(lowering: Lowering, scan: Scan, records: boolean): void {
    const { out, memory } = lowering;
    const held = scan.carries.map((carry) => this.#restore(lowering, carry));
    const changing = held.filter(({ variable, next }) => next !== variable);
    const fixed = held.filter(({ variable, next }) => next === variable);
    bindCarries(lowering, fixed);
    const enter = (round: Value): void => {
      out.scope.storage.set(scan.round, { kind: 'registers', axes: [], values: [round] });
      bindCarries(lowering, changing);
    };
    const writeRounds = (first: Value, end: Value): void =>
      out.loop(first, end, (round) => {
        enter({ ...round, cursor: { first: out.input('from'), outside: out.root } });
        memory.inRound = true;
        lowering.inBody(bodyOfCarries(lowering, changing), () => advanceCarries(lowering, changing));
        memory.inRound = false;
      });
    if (!records) writeRounds(out.input('from'), out.input('to'));
    else {
      const { add, less, equal, minimum, lookup } = out.ops;
      const checkpoints = memory.argument(this.layout.argument({ kind: 'checkpoints' }));
      const count = memory.argument(this.layout.argument({ kind: 'checkpointCount' }));
      const reached = out.variable(out.input('from'), true);
      out.loop(countUpTo(out, checkpoints, count, out.input('from')), add(count, 1), (checkpoint) => {
        const first = out.snapshot(reached);
        out.breakUnless(less(first, out.input('to')));
        const due = lookup(checkpoints, checkpoint);
        const end = minimum(due, out.input('to'));
        writeRounds(first, end);
        out.assign(reached, end);
        out.branch(equal(end, due), () => {
          enter(out.snapshot(end));
          this.#record(lowering, out.snapshot(checkpoint));
        });
      });
    }
    for (const one of changing.filter((candidate) => 'registers' in candidate)) {
      const buffer = this.#home(lowering, one);
      memory.unrolled(buffer.axes).forEach((at, i) => memory.store(buffer, at, out.snapshot(one.registers[i])));
    }
  }

  /** Computes what the inputs show before round `to`. */
  #show(lowering: Lowering, { round }: Scan): void {
    const { out, memory } = lowering;
    out.scope.storage.set(round, { kind: 'registers', axes: [], values: [out.input('to')] });
    const fills = this.inventory.inputs
      .flatMap(({ inputs }, i) => inputs.slice(1).map((node, k) => ({ node, place: this.layout.inputs[i].shown[k] })))
      .filter(({ node }) => !this.#homes.has(node));
    lowering.inBody(this.analysis.body(fills.map(({ node }) => node)), () => {
      for (const { node, place } of fills) lowering.fill(memory.buffer(node, place), node);
    });
  }

  #record(lowering: Lowering, checkpoint: Value): void {
    const { memory, out } = lowering;
    const { add, mul } = out.ops;
    const curves = this.inventory.program.curves.map(({ value }) => value);
    // With inputs, the host takes each checkpoint as it comes, so only the latest is kept.
    let firstRow =
      this.inventory.inputs.length > 0
        ? out.constant(0)
        : mul(checkpoint, memory.argument(this.layout.argument({ kind: 'checkpointWidth' })));
    lowering.inBody(this.analysis.body(curves), () => {
      for (const curve of curves) {
        lowering.fill({ place: { area: 'records' }, firstRow, dtype: 'float32', axes: curve.axes }, curve);
        const count = curve.axes.reduce<Term>((product, axis) => mul(product, memory.size(axis)), 1);
        firstRow = add(firstRow, count);
      }
    });
  }
}

/** How many words of a rising table are at most `limit`, by bisection. */
function countUpTo(out: Writer, table: Value, length: Value, limit: Value): Value {
  const { add, less, lessEqual, lookup, select, shiftRight } = out.ops;
  const bounds = [out.variable(out.constant(0), true), out.variable(length, true)];
  out.loop(out.constant(0), length, () => {
    const [low, high] = bounds.map((bound) => out.snapshot(bound));
    out.breakUnless(less(low, high));
    const middle = shiftRight(add(low, high), 1);
    const isPassed = lessEqual(lookup(table, middle), limit);
    out.assign(bounds[0], select(isPassed, add(middle, 1), low));
    out.assign(bounds[1], select(isPassed, high, middle));
  });
  return out.snapshot(bounds[0]);
}
