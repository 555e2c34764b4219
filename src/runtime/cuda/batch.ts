import { kernelFor } from '../../compiler/kernel.ts';
import { BINS } from '../../statistics/exact-sums.ts';
import { slotCount } from '../../tensor/program.ts';
import { type Job, type JobResult, keptTrials, type TrialRange, storeKept } from '../backend.ts';
import { BLOCK_THREADS, type Device } from './device.ts';
import type { Form } from './form.ts';

/** The trials that one thread of the reduction adds up. */
const SEGMENT_TRIALS = 1024;
const REDUCTION_THREADS = 128;
const ALIGNMENT = 256;
/** One word for each thread of a block. */
export const ROW_BYTES = 4 * BLOCK_THREADS;

export type Piece = TrialRange & { readonly result: JobResult };

export type BatchWork = ReturnType<Batch['at']>;

export const blocksFor = (trials: number): number => Math.ceil(trials / BLOCK_THREADS);

/** The device memory that a job needs once, and for each block of threads. */
export function memoryNeeds(job: Job, { kernel, threadsPerTrial }: Form): { once: number; perBlock: number } {
  const { words, stateRows } = kernel;
  const slots = slotCount(job.program);
  return {
    once: words.byteLength + BINS * slots * 24 + 8 * ALIGNMENT,
    perBlock: ROW_BYTES * (threadsPerTrial * stateRows + slots + job.keep.slots + 1),
  };
}

/** Pieces that share a kernel, a key and a shape, laid out in device memory to run in the same launches. */
export class Batch {
  readonly blocks: number;
  readonly bytes: number;
  readonly #slots: number;
  readonly #stateRows: number;
  readonly #segments: number;
  readonly #keptOffsets: number[] = [];
  readonly #firstBlocks: number[] = [];
  readonly #uploads: Record<'args' | 'blocks' | 'segments', Int32Array | Uint32Array>;
  readonly #offsets = { args: 0, blocks: 0, segments: 0, usedBins: 0, bins: 0, kept: 0, state: 0, records: 0 };

  constructor(
    readonly pieces: readonly Piece[],
    private readonly form: Form,
  ) {
    const wordsOf = ({ program }: Job): Int32Array => kernelFor(program, { spread: form.isForFew }).words;
    const { program } = pieces[0].job;
    this.#slots = slotCount(program);
    this.#stateRows = form.kernel.stateRows;
    const args = new Int32Array(pieces.reduce((length, { job }) => length + wordsOf(job).length, 0));
    const blocks: number[] = [];
    const segments: number[] = [];
    let argsOffset = 0;
    let keptWords = 0;
    pieces.forEach((piece, index) => {
      const { job, offset, trials } = piece;
      const firstWarp = blocks.length / 2;
      const kept = keptTrials(piece);
      for (let done = 0; done < trials; done += BLOCK_THREADS) blocks.push(argsOffset, job.firstTrial + offset + done);
      for (let done = 0; done < trials; done += SEGMENT_TRIALS) {
        // The fields of `Segment` in kernels/cuda-reduce.cu.
        segments.push(index, firstWarp + done / BLOCK_THREADS, Math.min(SEGMENT_TRIALS, trials - done));
        segments.push(job.keep.fromSlot, job.keep.slots, Math.max(0, kept - done), keptWords + done, kept);
      }
      const words = wordsOf(job);
      args.set(words, argsOffset);
      argsOffset += words.length;
      this.#keptOffsets.push(keptWords);
      this.#firstBlocks.push(firstWarp);
      keptWords += job.keep.slots * kept;
    });
    this.blocks = blocks.length / 2;
    this.#segments = segments.length / 8;
    this.#uploads = { args, blocks: Uint32Array.from(blocks), segments: Uint32Array.from(segments) };
    const threads = this.blocks * BLOCK_THREADS;
    const words = {
      args: args.length,
      blocks: blocks.length,
      segments: segments.length,
      usedBins: pieces.length,
      bins: pieces.length * BINS * this.#slots * 6,
      kept: keptWords,
      state: threads * form.threadsPerTrial * this.#stateRows,
      records: threads * this.#slots,
    };
    let bytes = 0;
    for (const part of Object.keys(words) as (keyof typeof words)[]) {
      this.#offsets[part] = bytes;
      bytes += Math.ceil((4 * words[part]) / ALIGNMENT) * ALIGNMENT;
    }
    this.bytes = bytes;
  }

  /** The operations on this batch, in device memory that starts at `base`. */
  at(device: Device, stream: bigint, base: bigint) {
    const offsets = this.#offsets;
    const address = (part: keyof typeof offsets, byteOffset = 0): bigint => base + BigInt(offsets[part] + byteOffset);
    const download = <Host extends ArrayBufferView>(host: Host, from: bigint): Host => {
      if (host.byteLength > 0) device.call('cuMemcpyDtoH_v2', host, from, host.byteLength);
      return host;
    };
    const slots = this.#slots;
    return {
      upload: (): void => {
        for (const part of ['args', 'blocks', 'segments'] as const) {
          const words = this.#uploads[part];
          device.call('cuMemcpyHtoDAsync_v2', address(part), words, words.byteLength, stream);
        }
        device.call('cuMemsetD8Async', address('usedBins'), 0, offsets.kept - offsets.usedBins, stream);
      },
      advance: (kernel: bigint, onChipRows: number, scan: number, from: number, to: number): Promise<void> => {
        const memory = (['args', 'blocks', 'state', 'records'] as const).map((part) => address(part));
        const numbers = [
          this.#stateRows,
          onChipRows,
          slots,
          ...this.pieces[0].job.key,
          Math.log2(this.form.threadsPerTrial),
          scan,
          from,
          to,
        ];
        const grid = {
          blocks: this.blocks * this.form.threadsPerTrial,
          threads: BLOCK_THREADS,
          sharedBytes: onChipRows * ROW_BYTES,
        };
        device.launch(stream, kernel, grid, [...memory, ...numbers]);
        return device.finished(stream);
      },
      reduce: (kernel: bigint): Promise<void> => {
        const memory = (['records', 'segments', 'bins', 'usedBins', 'kept'] as const).map((part) => address(part));
        const threads = this.#segments * slots;
        const grid = { blocks: Math.ceil(threads / REDUCTION_THREADS), threads: REDUCTION_THREADS };
        device.launch(stream, kernel, grid, [...memory, slots, threads]);
        return device.finished(stream);
      },
      /** All that some trials of a piece have recorded, as [slot][trial]. The device holds it as [block][slot][thread]. */
      records: (piece: number, offset: number, trials: number): Float32Array => {
        const blockWords = slots * BLOCK_THREADS;
        const [skipped, start] = [Math.floor(offset / BLOCK_THREADS), offset % BLOCK_THREADS];
        const from = address('records', 4 * blockWords * (this.#firstBlocks[piece] + skipped));
        const blocks = download(new Float32Array(blocksFor(start + trials) * blockWords), from);
        return Float32Array.from({ length: slots * trials }, (_, i) => {
          const [slot, thread] = [Math.floor(i / trials), start + (i % trials)];
          return blocks[
            Math.floor(thread / BLOCK_THREADS) * blockWords + slot * BLOCK_THREADS + (thread % BLOCK_THREADS)
          ];
        });
      },
      /** Adds the finished sums and kept values to each piece's result. */
      collect: (): void => {
        const usedBins = download(new Uint32Array(this.pieces.length), address('usedBins'));
        const words = new BigInt64Array(3 * slots);
        this.pieces.forEach((piece, index) => {
          const { job, result, trials } = piece;
          for (let bin = 0; bin < BINS; bin++) {
            if (!((usedBins[index] >>> bin) & 1)) continue;
            result.sums.addBin(bin, download(words, address('bins', (index * BINS + bin) * words.byteLength)));
          }
          result.sums.trials += trials;
          const kept = new Float32Array(job.keep.slots * keptTrials(piece));
          storeKept(piece, download(kept, address('kept', 4 * this.#keptOffsets[index])), result);
        });
      },
    };
  }
}
