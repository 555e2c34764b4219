import type { Axis } from '../../tensor/axis.ts';
import type { DType, Node } from '../../tensor/node.ts';
import type { Address } from '../ir/ir.ts';
import {
  type Buffer,
  coordinate,
  type Coordinates,
  moved,
  NO_COORDINATES,
  type Scope,
  type Value,
} from '../ir/scope.ts';
import type { Writer } from '../ir/writer.ts';
import { fromWord, toWord } from '../maths/operations.ts';
import type { IsUnrolled } from '../passes/unrolling.ts';
import { axisPosition, type Inventory, isPacked, type Layout } from './layout.ts';

/** Up to this many rows, loading them all and selecting one for each lane is quicker than a gather. */
const MOST_LOADS_FOR_A_GATHER = 8;

/** Addresses a kernel's arguments and working memory, and walks axes. */
export class Memory {
  /** Set while the code of a round is being written. */
  inRound = false;

  constructor(
    private readonly out: Writer,
    private readonly layout: Layout,
    private readonly inventory: Inventory,
    private readonly isUnrolled: IsUnrolled,
  ) {}

  argument(position: number): Value {
    return this.out.within(this.out.root, () => this.out.ops.lookup(0, position));
  }

  size(axis: Axis): Value {
    if (this.isUnrolled(axis)) return this.out.constant(axis.size);
    return this.argument(this.layout.argument({ kind: 'size', index: axisPosition(this.inventory, axis) }));
  }

  /** The row-major position of an element. */
  offset(axes: readonly Axis[], at: Coordinates): Value {
    const { add, mul } = this.out.ops;
    return axes.reduce((outer, axis) => add(mul(outer, this.size(axis)), coordinate(at, axis)), this.out.constant(0));
  }

  /** The word that holds an element of a param. */
  paramWord(node: Node, at: Coordinates): Value {
    const { add, lookup, lookupFour, lookupShort, quadWord, toBits } = this.out.ops;
    const position = this.layout.argument({ kind: 'param', index: this.inventory.params.indexOf(node) });
    const last = node.axes.at(-1);
    if (!last) return lookup(0, position);
    const table = this.argument(position);
    const column = coordinate(at, last);
    const row = this.offset(node.axes, moved(at, last, this.out.constant(0)));
    // Where each lane reads along a row of its own, four words at a time take a quarter of the loads.
    if (!row.scalar && column.past)
      return toBits(quadWord(lookupFour(add(table, column.past.origin), row), column.past.shift));
    const isShort = row.scalar && !column.scalar;
    return isShort ? lookupShort(add(table, row), column, this.size(last)) : lookup(table, add(row, column));
  }

  /** A buffer in working memory: a new one, unless its place is given. */
  buffer(
    { dtype, axes }: { dtype: DType; axes: readonly Axis[] },
    place = this.layout.buffer(axes, this.inventory, this.isUnrolled),
  ): Buffer {
    const firstRow = 'row' in place ? this.out.constant(place.row) : this.argument(place.argument);
    return { place, firstRow, dtype, axes };
  }

  /** The buffer in which the host leaves its answer to an input. */
  answer(input: Node): Buffer {
    return this.buffer(input, this.layout.inputs[this.inventory.inputs.indexOf(input)].answer);
  }

  /** Reads an element no earlier than `scope`, where the buffer's contents are right. */
  load(buffer: Buffer, at: Coordinates, scope: Scope): Value {
    const { place, dtype, axes } = buffer;
    const looped = axes.filter((axis) => !this.isUnrolled(axis));
    if (this.inRound && looped.length > 0 && looped.every((axis) => coordinate(at, axis).traverses))
      place.area = 'traversed';
    const field = this.#fieldAt(buffer, at);
    if (field !== undefined) {
      const record = this.#recordAddress(buffer, at);
      const { quadWord, toBits } = this.out.ops;
      return fromWord(
        this.out,
        toBits(quadWord(this.out.load(record, [record.row.scope, scope], 'quad'), this.out.constant(field))),
        dtype,
      );
    }
    const [open, ...others] = axes.filter((axis) => !coordinate(at, axis).scalar);
    if (others.length === 0 && axes.includes(open) && this.isUnrolled(open) && open.size <= MOST_LOADS_FOR_A_GATHER) {
      const options = this.unrolled([open], at).map((element) => this.load(buffer, element, scope));
      return this.out.pick(coordinate(at, open), options);
    }
    const address = this.#address(buffer, at);
    return fromWord(this.out, this.out.load(address, [address.row.scope, scope]), dtype);
  }

  store(buffer: Buffer, at: Coordinates, value: Value): void {
    this.out.emit({ kind: 'store', address: this.#address(buffer, at), value: toWord(this.out, value) });
  }

  /** Stores some elements. The four fields of a record are one store. */
  storeAll(buffer: Buffer, elements: readonly { at: Coordinates; value: Value }[]): void {
    const records = elements.map(({ at }, i) => this.#fieldAt(buffer, at) === i && this.#recordAddress(buffer, at));
    const [record] = records;
    if (!record || records.length !== 4 || !records.every((own) => own && own.row.name === record.row.name))
      return elements.forEach(({ at, value }) => this.store(buffer, at, value));
    const words = elements.map(({ value }) => this.out.ops.fromBits(toWord(this.out, value)));
    this.out.emit({ kind: 'store', address: record, value: this.out.ops.quad(...words) });
  }

  /** Which field of a record an element is, if the buffer is packed and that is known. */
  #fieldAt({ axes, place }: Buffer, at: Coordinates): number | undefined {
    return isPacked(axes) && place.area !== 'records' ? coordinate(at, axes[axes.length - 1]).constant : undefined;
  }

  #recordAddress(buffer: Buffer, at: Coordinates): Address & { row: Value } {
    return this.#address(buffer, moved(at, buffer.axes[buffer.axes.length - 1], this.out.constant(0)));
  }

  /** Neighbouring elements share their address arithmetic, and differ only in a constant. */
  #address({ place, firstRow, axes }: Buffer, at: Coordinates): Address & { row: Value } {
    const last = axes.at(-1);
    const past = last && coordinate(at, last).past;
    return {
      place,
      firstRow,
      isPacked: isPacked(axes) && place.area !== 'records',
      row: this.offset(axes, past ? moved(at, last, past.origin) : at),
      shift: past?.shift ?? 0,
    };
  }

  /** Every combination of indices along unrolled axes, row-major. */
  unrolled(axes: readonly Axis[], outer = NO_COORDINATES): Coordinates[] {
    return axes.reduce(
      (all, axis) =>
        all.flatMap((at) => Array.from({ length: axis.size }, (_, i) => moved(at, axis, this.out.constant(i)))),
      [outer],
    );
  }

  /** Writes loops over the looped ones of these axes. */
  loops(
    axes: readonly Axis[],
    visit: (at: Coordinates) => void,
    { inFours = false, outer = NO_COORDINATES } = {},
  ): void {
    const [axis, ...inner] = axes.filter((one) => !this.isUnrolled(one));
    if (!axis) return visit(outer);
    const next = (index: Value): void => this.loops(inner, visit, { inFours, outer: moved(outer, axis, index) });
    if (inFours && inner.length === 0) {
      this.loopOverFours(axis, (indices) => indices.forEach(next));
      this.loopOverRest(axis, next);
    } else this.#traversal(this.out.constant(0), axis, next);
  }

  /** Visits an axis four elements at a time, and stops short of any remainder. */
  loopOverFours(axis: Axis, visit: (indices: Value[]) => void, { isSplit = false } = {}): void {
    const { add, mul, shiftRight } = this.out.ops;
    this.count(shiftRight(this.size(axis), 2), isSplit, (block) => {
      const origin = mul(4, block);
      visit([0, 1, 2, 3].map((shift) => ({ ...add(origin, shift), traverses: true, past: { origin, shift } })));
    });
  }

  /** Visits an axis two elements at a time. The last element of an odd number is visited twice. */
  loopOverPairs(axis: Axis, visit: (indices: Value[]) => void): void {
    const { add, minimum, mul, shiftRight, sub } = this.out.ops;
    this.count(shiftRight(add(this.size(axis), 1), 1), false, (pair) => {
      const indices = [mul(2, pair), minimum(add(mul(2, pair), 1), sub(this.size(axis), 1))];
      visit(indices.map((index) => ({ ...index, traverses: true })));
    });
  }

  /** Loops from 0 up to `end`. If the loop is split among a trial's threads, each does only its own share. */
  count(end: Value, isSplit: boolean, visit: (index: Value) => void): void {
    const { add, mul, div } = this.out.ops;
    if (!isSplit) return this.out.loop(this.out.constant(0), end, visit);
    const [rank, ranks] = [this.out.input('rank'), this.out.input('ranks')];
    this.out.loop(div(mul(end, rank), ranks), div(mul(end, add(rank, 1)), ranks), visit, 'thread');
  }

  loopOverRest(axis: Axis, visit: (index: Value) => void): void {
    this.#traversal(this.out.ops.bitAnd(this.size(axis), ~3), axis, visit);
  }

  #traversal(first: Value, axis: Axis, visit: (index: Value) => void): void {
    this.out.loop(first, this.size(axis), (index) => visit({ ...index, traverses: true }));
  }
}
