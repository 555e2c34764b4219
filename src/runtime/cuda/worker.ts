import { RunError } from '../../common/errors.ts';
import { remembered } from '../../common/remembered.ts';
import { type Backend, formatBytes } from '../backend.ts';
import { Batch, type BatchWork, ROW_BYTES } from './batch.ts';
import { BLOCK_THREADS } from './device.ts';
import { DriverError, OUT_OF_MEMORY } from './driver.ts';
import type { Gpu } from './gpu.ts';
import { Pace } from './pace.ts';
import { headOf, type Queue } from './queue.ts';
import { firstDifference, sampleOnCpu, trialsOf } from './spot-check.ts';

/** A batch has at most this many waves of thread blocks. More would only take memory. */
const MOST_WAVES = 4;

/** The work that the workers of one run share. */
export interface SharedWork {
  readonly queues: readonly Queue[];
  /** The most blocks to take at once from a queue, so that every GPU gets a share. */
  readonly fairShare: (queue: Queue) => number;
  /** The workers that still take batches. */
  readonly active: Set<Worker>;
  /** Repeats some trials of each batch. Only the known answer, which is checked whole, goes without. */
  readonly cpu?: Backend;
  readonly signal: AbortSignal;
  /** Stops every worker, and becomes the signal's reason. */
  readonly fail: (error: unknown) => void;
  readonly onSteps: (more: number) => void;
}

type Claim = { batch: Batch; base: bigint };

/** Works through the queues on one stream of one GPU. */
export class Worker {
  #memory?: { base: bigint; bytes: number };
  /** The most blocks in a batch, for each queue. It is halved each time that an allocation fails. */
  readonly #mostBlocks = new Map<Queue, number>();
  /** The sizes of launches, for each queue and scan. */
  readonly #paces = new Map<Queue, Pace[]>();

  constructor(
    private readonly gpu: Gpu,
    private readonly shared: SharedWork,
  ) {
    shared.active.add(this);
  }

  async run(): Promise<void> {
    const { device, modules } = this.gpu;
    const stream = device.createStream();
    try {
      const reduction = await modules.reduction();
      for (const queue of this.shared.queues) {
        const kernel = queue.pieces.length > 0 ? await modules.simulation(queue.form) : 0n;
        while (queue.pieces.length > 0) {
          const claim = this.#claim(queue, kernel);
          if (!claim) return;
          await this.#runBatch(queue, claim, { stream, kernel, reduction });
        }
      }
    } finally {
      // After a GPU fault, cleaning up fails too. That is ignored, so that the first error is the one reported.
      await Promise.resolve()
        .then(() => this.#release())
        .then(() => device.call('cuStreamDestroy_v2', stream))
        .catch(() => undefined);
    }
  }

  async #runBatch(queue: Queue, { batch, base }: Claim, handles: Record<'stream' | 'kernel' | 'reduction', bigint>) {
    const { cpu, signal, fail } = this.shared;
    const work = batch.at(this.gpu.device, handles.stream, base);
    const sampling = cpu ? sampleOnCpu(cpu, batch.pieces, signal) : Promise.resolve([]);
    const simulating = this.#simulate(queue, batch, work, handles.kernel).then(() => work.reduce(handles.reduction));
    // The memory is freed after a failure, so the launches must have ended before one is told.
    await Promise.all([simulating.catch(fail), sampling.catch(fail)]);
    signal.throwIfAborted();
    for (const sample of await sampling) {
      const difference = firstDifference(sample, work.records(sample.piece, sample.offset, sample.job.trials));
      if (difference) throw this.gpu.distrust(queue.form, difference);
      batch.pieces[sample.piece].result.checked?.push(...trialsOf(sample));
    }
    work.collect();
  }

  async #simulate(queue: Queue, { pieces }: Batch, work: BatchWork, kernel: bigint): Promise<void> {
    const { program } = pieces[0].job;
    const trials = pieces.reduce((total, piece) => total + piece.trials, 0);
    const { traversedRows } = queue.form.kernel;
    const onChipChoices =
      traversedRows > 0 && traversedRows * ROW_BYTES <= this.gpu.device.sharedBytes ? [traversedRows, 0] : [0];
    const paces = remembered(this.#paces, queue, () =>
      program.scans.map(({ rounds }) => new Pace(onChipChoices, rounds)),
    );
    work.upload();
    for (const [scan, { rounds }] of program.scans.entries()) {
      let round = 0;
      do {
        this.shared.signal.throwIfAborted();
        const way = paces[scan].next();
        const count = Math.min(way.rounds, rounds - round);
        const started = performance.now();
        await work.advance(kernel, way.onChipRows, scan, round, round + count);
        paces[scan].record(way, count, trials, performance.now() - started);
        round += count;
        this.shared.onSteps(trials * count);
      } while (round < rounds);
    }
  }

  /** Takes the next batch off a queue, with memory for it. When memory runs out, tries again with half the blocks. */
  #claim(queue: Queue, kernel: bigint): Claim | undefined {
    const { device } = this.gpu;
    // A whole number of waves, so that no multiprocessor idles at the end of a launch.
    const bestBlocks = device.multiprocessors * device.residentBlocks(kernel, BLOCK_THREADS) * MOST_WAVES;
    for (;;) {
      const mostBlocks = this.#mostBlocks.get(queue) ?? Math.min(bestBlocks, this.shared.fairShare(queue));
      const { taken, left } = headOf(queue, mostBlocks, device.freeBytes() + (this.#memory?.bytes ?? 0));
      const batch = new Batch(taken, queue.form);
      try {
        const base = this.#reserve(batch.bytes);
        queue.pieces.splice(0, taken.length, ...left);
        return { batch, base };
      } catch (error) {
        if (!(error instanceof DriverError) || error.status !== OUT_OF_MEMORY) throw error;
        if (batch.blocks === 1) return this.#retire(batch);
        this.#mostBlocks.set(queue, Math.floor(batch.blocks / 2));
      }
    }
  }

  /**
   * Stops this worker for want of memory, which the GPU's other streams may hold. If none of them is left, the run
   * fails.
   */
  #retire({ bytes }: Batch): undefined {
    const { active } = this.shared;
    active.delete(this);
    if ([...active].some(({ gpu }) => gpu === this.gpu)) return undefined;
    throw new RunError(
      `${this.gpu.device.name} is out of memory: ${BLOCK_THREADS} trials need ${formatBytes(bytes)}, and it could not give that. ` +
        'Free GPU memory (nvidia-smi shows what holds it), lower the arms, window or checkpoints, or use --backend native.',
    );
  }

  #reserve(bytes: number): bigint {
    if (this.#memory && this.#memory.bytes >= bytes) return this.#memory.base;
    this.#release();
    this.#memory = { base: this.gpu.device.allocate(bytes), bytes };
    return this.#memory.base;
  }

  #release(): void {
    const memory = this.#memory;
    this.#memory = undefined;
    if (memory) this.gpu.device.call('cuMemFree_v2', memory.base);
  }
}
