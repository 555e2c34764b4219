// Spells the IR as a WebAssembly module with 128-bit SIMD: four trials at a time.
import type { Address, KernelCode, Op, Operand, Statement } from '../ir/ir.ts';
import { access, type Bytes, bytes, i32, moduleOf, nested, op, unsigned, v128 } from './wasm-binary.ts';
import { lastUses, Locals } from './wasm-locals.ts';
import { everyLane, laneOf, ON_FLOATS, ON_INTEGERS, ON_SCALARS, permuted } from './wasm-operations.ts';

export const LANES = 4;
export const ROW_BYTES = 4 * LANES;
const EACH_LANE = [0, 1, 2, 3];

/** The parameters of the exported function, `advance`. The first three are addresses in memory. */
const PARAMETERS = ['args', 'state', 'records', 'firstTrial', 'key0', 'key1', 'scan', 'from', 'to'];

export interface WasmKernel {
  readonly binary: Uint8Array<ArrayBuffer>;
  /** The kernel keeps this much of the start of memory for itself. */
  readonly reservedBytes: number;
}

export const renderWasm = (code: KernelCode): WasmKernel => new Renderer(code).kernel();

/** A place in memory: the code that gives an address, and a constant number of bytes past it. */
type Pointer = { readonly base: Bytes; readonly offset: number };

const bitsOf = (float: number): number => new Int32Array(Float32Array.of(float).buffer)[0];

class Renderer {
  readonly #locals = new Locals(PARAMETERS);
  /** The address of each quad. They lie in memory, where a word can be read by its index. */
  readonly #quads = new Map<string, number>();
  readonly #lastUses: Map<Statement, Operand[]>;
  #reservedBytes = 0;

  constructor(private readonly code: KernelCode) {
    this.#lastUses = lastUses(code.body);
  }

  kernel(): WasmKernel {
    const body = this.#block(this.code.body, 0);
    const binary = moduleOf('advance', PARAMETERS.length, this.#locals.types, body);
    return { binary, reservedBytes: this.#reservedBytes };
  }

  /** `depth` counts the blocks that a `break` must leave besides its loop's own. */
  #block(body: readonly Statement[], depth: number): Bytes {
    const parts = body.map((statement) => {
      const code = this.#statement(statement, depth);
      for (const value of this.#lastUses.get(statement) ?? []) if (value.dtype !== 'quad') this.#locals.release(value);
      return code;
    });
    return parts.join('');
  }

  #statement(statement: Statement, depth: number): Bytes {
    switch (statement.kind) {
      case 'define':
        if (statement.target.dtype === 'quad') this.#reserveQuad(statement.target);
        else this.#locals.claim(statement.target);
        return this.#compute(statement.target, statement.op, statement.operands);
      case 'assign':
        return this.#compute(statement.target, 'copy', [statement.value]);
      case 'load':
        if (statement.target.dtype === 'quad') {
          this.#reserveQuad(statement.target);
          return this.#setQuad(statement.target, (word) => this.#load(shifted(statement.address, word)));
        }
        this.#locals.claim(statement.target);
        return this.#set(statement.target, this.#load(statement.address));
      case 'store': {
        const { address, value } = statement;
        if (value.dtype !== 'quad') return this.#store(address, this.#lanes(value));
        return EACH_LANE.map((word) => this.#store(shifted(address, word), this.#quadWord(value, i32(word)))).join('');
      }
      case 'if':
        return this.#plain(statement.condition) + nested('if', this.#block(statement.body, depth + 1));
      case 'loop': {
        const { counter, first, end, body } = statement;
        this.#locals.claim(counter);
        const goesOn = op('i32.lt_s', this.#plain(counter), this.#plain(end));
        const step = this.#set(counter, op('i32.add', this.#plain(counter), i32(1)));
        const passes = nested('loop', this.#block(body, 0) + step + op('br_if', goesOn) + unsigned(0));
        return this.#set(counter, this.#plain(first)) + goesOn + nested('if', passes);
      }
      case 'break':
        return op('br_if', op('i32.eqz', this.#plain(statement.unless))) + unsigned(depth + 1);
    }
  }

  #get(name: string): Bytes {
    return op('local.get') + unsigned(this.#locals.indexOf(name));
  }

  #set({ name }: Operand, value: Bytes): Bytes {
    return op('local.set', value) + unsigned(this.#locals.indexOf(name));
  }

  #plain({ name, dtype, constant }: Operand): Bytes {
    if (constant !== undefined) return dtype === 'float32' ? everyLane(bitsOf(constant)) : i32(constant);
    if (name === 'lanes') return i32(LANES);
    if (name === 'lane') return v128(EACH_LANE);
    if (name !== 'trial') return this.#get(name);
    return op('i32x4.add', op('i32x4.splat', this.#get('firstTrial')), v128(EACH_LANE));
  }

  /** An operand as lanes, even if it is a scalar. */
  #lanes(x: Operand): Bytes {
    if (!x.scalar) return this.#plain(x);
    if (x.constant !== undefined) return everyLane(x.dtype === 'bool' ? -x.constant : x.constant);
    return op('i32x4.splat', x.dtype === 'bool' ? op('i32.sub', i32(0), this.#plain(x)) : this.#plain(x));
  }

  #compute(target: Operand, name: Op, operands: readonly Operand[]): Bytes {
    if (target.dtype !== 'quad') return this.#set(target, this.#expression(target, name, operands));
    return this.#setQuad(target, (word) => this.#wordOfQuad(name, operands, word));
  }

  #setQuad(target: Operand, wordAt: (word: number) => Bytes): Bytes {
    return EACH_LANE.map((i) => access('v128.store', i * ROW_BYTES, this.#quadAddress(target), wordAt(i))).join('');
  }

  #wordOfQuad(name: Op, operands: readonly Operand[], word: number): Bytes {
    if (name === 'lookupFour') return this.#lookup(operands[0], operands[1], { shift: word });
    return name === 'quad' ? this.#plain(operands[word]) : this.#quadWord(operands[0], i32(word));
  }

  #expression(target: Operand, name: Op, operands: readonly Operand[]): Bytes {
    const [a, b] = operands;
    if (name === 'lookup' || name === 'lookupShort') return this.#lookup(a, b, { length: operands.at(2)?.constant });
    if (name === 'quadWord') return this.#quadWord(a, this.#plain(b));
    if (name === 'readLane') return permuted(this.#plain(a), this.#lanes(b));
    if (name === 'shiftLeft' && !target.scalar) return op('i32x4.shl', this.#plain(a), this.#plain(b));
    if (name === 'shiftRight' && !target.scalar) return op('i32x4.shr_s', this.#plain(a), this.#plain(b));
    const codes = operands.map((x) => (target.scalar ? this.#plain(x) : this.#lanes(x)));
    if (name === 'copy') return codes[0];
    const { dtype } = operands[operands.length - 1];
    const spelling = (target.scalar ? ON_SCALARS : dtype === 'float32' ? ON_FLOATS : ON_INTEGERS)[name];
    if (!spelling) throw new Error(`wasm has no spelling for ${name} of ${dtype}`);
    return typeof spelling === 'string' ? op(spelling, ...codes) : spelling(...codes);
  }

  #reserveQuad({ name }: Operand): void {
    this.#quads.set(name, this.#reservedBytes);
    this.#reservedBytes += 4 * ROW_BYTES;
  }

  #quadAddress({ name }: Operand): Bytes {
    return i32(this.#quads.get(name) as number);
  }

  #quadWord(quad: Operand, word: Bytes): Bytes {
    return access('v128.load', 0, op('i32.add', this.#quadAddress(quad), op('i32.mul', word, i32(ROW_BYTES))));
  }

  /** Moves a pointer on by a scalar number of steps. */
  #moved({ base, offset }: Pointer, steps: Operand, stepBytes: number): Pointer {
    if (steps.constant !== undefined) return { base, offset: offset + steps.constant * stepBytes };
    return { base: op('i32.add', base, op('i32.mul', this.#plain(steps), i32(stepBytes))), offset };
  }

  /** For each lane, the base moved on by that lane's own number of steps. */
  #eachBase({ base }: Pointer, steps: Operand, stepBytes: number): Bytes[] {
    return EACH_LANE.map((lane) =>
      op('i32.add', base, op('i32.mul', laneOf(this.#plain(steps), lane), i32(stepBytes))),
    );
  }

  #firstRow({ place: { area }, firstRow, shift }: Address): Pointer {
    const offset = ((area === 'traversed' ? (this.code.firstTraversedRow ?? 0) : 0) + shift) * ROW_BYTES;
    return this.#moved({ base: this.#get(area === 'records' ? 'records' : 'state'), offset }, firstRow, ROW_BYTES);
  }

  #load(address: Address): Bytes {
    const first = this.#firstRow(address);
    if (!address.row.scalar)
      return gathered(this.#eachBase(first, address.row, ROW_BYTES), (lane) => first.offset + 4 * lane);
    const { base, offset } = this.#moved(first, address.row, ROW_BYTES);
    return access('v128.load', offset, base);
  }

  #store(address: Address, value: Bytes): Bytes {
    const first = this.#firstRow(address);
    if (!address.row.scalar) {
      const bases = this.#eachBase(first, address.row, ROW_BYTES);
      const storeLane = (base: Bytes, lane: number): Bytes =>
        access('v128.store32_lane', first.offset + 4 * lane, base, value) + bytes(lane);
      return bases.map(storeLane).join('');
    }
    const { base, offset } = this.#moved(first, address.row, ROW_BYTES);
    return access('v128.store', offset, base, value);
  }

  #lookup(table: Operand, index: Operand, { length = Infinity, shift = 0 }): Bytes {
    const first = this.#moved({ base: this.#get('args'), offset: 4 * shift }, table, 4);
    if (index.scalar) {
      const { base, offset } = this.#moved(first, index, 4);
      return access('i32.load', offset, base);
    }
    if (length <= LANES) return permuted(access('v128.load', first.offset, first.base), this.#plain(index));
    return gathered(this.#eachBase(first, index, 4), () => first.offset);
  }
}

const shifted = (address: Address, rows: number): Address => ({ ...address, shift: address.shift + rows });

/** A word for each lane, each from an address of its own. */
function gathered([first, ...others]: Bytes[], offsetOf: (lane: number) => number): Bytes {
  return others.reduce(
    (words, base, i) => access('v128.load32_lane', offsetOf(i + 1), base, words) + bytes(i + 1),
    access('v128.load32_zero', offsetOf(0), first),
  );
}
