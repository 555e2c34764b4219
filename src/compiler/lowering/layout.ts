import { type Axis, elementCount } from '../../tensor/axis.ts';
import { axisIdentity } from '../../tensor/graph.ts';
import type { Node } from '../../tensor/node.ts';
import { checkpointWidth, type Program } from '../../tensor/program.ts';
import type { Area } from '../ir/ir.ts';
import type { IsUnrolled } from '../passes/unrolling.ts';

/** A program's params, inputs and axes, in an order that is the same for every program of its structure. */
export interface Inventory {
  readonly program: Program;
  readonly params: readonly Node[];
  readonly inputs: readonly Node[];
  readonly axes: readonly Axis[];
}

/** Where a buffer lies. It starts in `state`, and moves to `traversed` if a round turns out to read it whole. */
export type Place = { area: Area } & ({ readonly row: number } | { readonly argument: number });

/** What one word at the head of a kernel's arguments holds. Numbers index the inventory. */
type Argument =
  | { kind: 'param' | 'size'; index: number }
  | { kind: 'buffer'; axes: number[]; place: Place }
  | { kind: 'checkpoints' | 'checkpointCount' | 'checkpointWidth' };

/** Where the host writes an input's answer, and where it reads each of the values that it is shown. */
export type InputPlaces<At = Place> = { readonly answer: At; readonly shown: readonly At[] };

/** What a kernel needs in order to run one particular program. */
export interface Binding {
  /**
   * The kernel's arguments. They are built on demand and held weakly, since every run of a sweep has its own copy of
   * any table.
   */
  readonly words: Int32Array;
  readonly wordCount: number;
  /** Words of working memory for each trial. */
  readonly stateRows: number;
  /** How many of the state's rows every round reads whole. */
  readonly traversedRows: number;
  /** For each input, as rows of the state. */
  readonly inputRows: readonly InputPlaces<number>[];
}

/** A table may be read two whole vectors at a time, so this many words follow the last. */
const PADDING = 32;

/** A CPU keeps a trial's words of this many rows together, so that two neighbouring records share a cache line. */
const PACKED_ROWS = 8;

/** Whether a buffer is a list of records, of a length that is not compiled in. */
export const isPacked = (axes: readonly Axis[]): boolean =>
  axes.at(-1)?.packed === true && axes.some(({ resizable }) => resizable);

/** Records a kernel's arguments and working memory by position, so that it can run any program of its structure. */
export class Layout {
  readonly inputs: InputPlaces[] = [];
  readonly #arguments: Argument[] = [];
  /** Working memory is these rows, whose places are compiled in, then the traversed buffers, then the others. */
  #fixedRows = 0;

  get firstTraversedRow(): number | undefined {
    return this.#arguments.some((one) => one.kind === 'buffer' && one.place.area === 'traversed')
      ? this.#fixedRows
      : undefined;
  }

  /** The position of an argument. A table's argument is the position of its first word. */
  argument(wanted: Argument): number {
    const known = this.#arguments.findIndex((argument) => JSON.stringify(argument) === JSON.stringify(wanted));
    return known >= 0 ? known : this.#arguments.push(wanted) - 1;
  }

  /** Reserves a buffer. Constant addresses save a GPU two registers for each piece of state. */
  buffer(axes: readonly Axis[], inventory: Inventory, isUnrolled: IsUnrolled): Place {
    const size = elementCount(axes);
    if (axes.every(isUnrolled)) return { area: 'state', row: (this.#fixedRows += size) - size };
    const place: Place = { area: 'state', argument: this.#arguments.length };
    this.#arguments.push({ kind: 'buffer', axes: axes.map((axis) => axisPosition(inventory, axis)), place });
    return place;
  }

  bind({ program, params, axes }: Inventory): Binding {
    const firstRows: number[] = [];
    const layOut = (area: Area, first: number): number =>
      this.#arguments.reduce((row, argument, position) => {
        if (argument.kind !== 'buffer' || argument.place.area !== area) return row;
        firstRows[position] = row;
        const own = argument.axes.map((axis) => axes[axis]);
        return row + (isPacked(own) ? Math.ceil(elementCount(own) / PACKED_ROWS) * PACKED_ROWS : elementCount(own));
      }, first);
    const traversedRows = layOut('traversed', 0);
    const stateRows = layOut('state', this.#fixedRows + traversedRows);
    const rowOf = (place: Place): number =>
      'row' in place ? place.row : firstRows[place.argument] + (place.area === 'traversed' ? this.#fixedRows : 0);
    const tables: (() => Int32Array)[] = [];
    let length = this.#arguments.length;
    const append = (count: number, words: () => Int32Array): number => {
      tables.push(words);
      length += count;
      return length - count;
    };
    const head = this.#arguments.map((argument, position) => {
      switch (argument.kind) {
        case 'param': {
          const param = params[argument.index];
          return param.axes.length === 0 ? wordsOf(param)[0] : append(elementCount(param.axes), () => wordsOf(param));
        }
        case 'size':
          return axes[argument.index].size;
        case 'buffer':
          return firstRows[position];
        case 'checkpoints':
          return append(program.checkpoints.length + 1, () => Int32Array.from([...program.checkpoints, 2 ** 31 - 1]));
        case 'checkpointCount':
          return program.checkpoints.length;
        case 'checkpointWidth':
          return checkpointWidth(program);
      }
    });
    let made: WeakRef<Int32Array> | undefined;
    function make(): Int32Array {
      const words = new Int32Array(length + PADDING);
      let filled = 0;
      for (const partOf of [() => head, ...tables]) {
        const part = partOf();
        words.set(part, filled);
        filled += part.length;
      }
      made = new WeakRef(words);
      return words;
    }
    return {
      get words() {
        return made?.deref() ?? make();
      },
      wordCount: length + PADDING,
      stateRows,
      traversedRows,
      inputRows: this.inputs.map(({ answer, shown }) => ({ answer: rowOf(answer), shown: shown.map(rowOf) })),
    };
  }
}

export const axisPosition = ({ axes }: Inventory, axis: Axis): number =>
  axes.findIndex((known) => axisIdentity(known) === axisIdentity(axis));

function wordsOf(param: Node): Int32Array {
  if (param.op !== 'param') throw new Error(`expected a param, not ${param.op}`);
  return param.dtype === 'float32'
    ? new Int32Array(new Float32Array(param.values).buffer)
    : new Int32Array(param.values);
}
