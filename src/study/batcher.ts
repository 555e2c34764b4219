import { total } from '../common/arrays.ts';
import type { Backend } from '../runtime/backend.ts';
import { slotCount } from '../tensor/program.ts';
import type { FusedGroup } from './fusion.ts';
import { costOf, type Span } from './unit.ts';

/** A batch is what a kill can lose. It lasts a twentieth of the time so far, within these bounds. */
const BATCH_SECONDS = { least: 1, most: 30 };
/** Keeps the first batches short, until the speed is known. */
const MOST_GROWTH = 16;
/** Bounds the memory of a batch's sums. */
export const BATCH_SLOTS = 2 ** 20;
/** And that of the whole curves that it keeps. */
const BATCH_KEPT_VALUES = 2 ** 24;

/** The fewest trials that keep a backend busy. */
const fewestTrials = ({ info }: Backend): number =>
  info.name === 'tfjs' ? 4096 : info.gpu ? info.threads : 32 * info.threads;

/** Cuts spans into batches that each take about the same time, in order. Small spans share a batch, and so launches. */
export class Batcher {
  readonly #fewest: number;
  #position = 0;
  #taken = 0;
  #lastCost = 0;
  #secondsDone = 0;

  constructor(
    private readonly fusedGroups: readonly FusedGroup[],
    private readonly backend: Backend,
    private readonly mostTrials: number,
  ) {
    this.#fewest = Math.min(mostTrials, backend.blockTrials, fewestTrials(backend));
  }

  /** The next batch, given how long the last took. */
  next(seconds: number): Span[] {
    this.#secondsDone += seconds;
    const aim = Math.min(BATCH_SECONDS.most, Math.max(BATCH_SECONDS.least, this.#secondsDone / 20));
    const batch = this.#take(this.#lastCost * Math.min(MOST_GROWTH, aim / seconds));
    // A host policy's time says nothing of the kernels' speed, so after one the batches start small again.
    this.#lastCost = batch[0]?.unit.blockTrials ? 0 : costOf(batch);
    return batch;
  }

  #take(budget: number): Span[] {
    const batch: Span[] = [];
    let [cost, trials, slots, keptValues] = [0, 0, 0, 0];
    const hasRoom = (): boolean =>
      slots < BATCH_SLOTS &&
      keptValues < BATCH_KEPT_VALUES &&
      trials < this.mostTrials &&
      (cost < budget || trials < this.#fewest);
    while (this.#position < this.fusedGroups.length && hasRoom()) {
      const { spans, program } = this.fusedGroups[this.#position];
      const [from, end] = [spans[0].from + this.#taken, spans[0].to];
      const { unit } = spans[0];
      if (unit.blockTrials) {
        // A host policy may fail in any round, so each of its blocks is a batch, and all before it are saved.
        if (batch.length > 0) break;
        const to = Math.min(end, from + unit.blockTrials);
        this.#takeUpTo(to);
        return [{ unit, from, to }];
      }
      const trialCost = total(spans.map(({ unit }) => unit.cost));
      const wanted = Math.ceil(Math.max(1, (budget - cost) / trialCost / this.#fewest)) * this.#fewest;
      const most = Math.min(Math.ceil(this.mostTrials / spans.length), this.backend.blockTrials);
      // A span that nearly fits is taken whole, which saves writing it twice.
      const size = Math.min(most, end - from <= 2 * wanted ? end - from : wanted);
      batch.push(...spans.map(({ unit }) => ({ unit, from, to: from + size })));
      [cost, trials, slots] = [cost + size * trialCost, trials + size * spans.length, slots + slotCount(program)];
      keptValues += Math.max(0, Math.min(size, (unit.keptTrials ?? 0) - from)) * slotCount(program);
      this.#takeUpTo(from + size);
      if (from + size < end) break;
    }
    return batch;
  }

  /** Moves past the current group's trials before `trial`, and on to the next group if that is all of them. */
  #takeUpTo(trial: number): void {
    const [{ from, to }] = this.fusedGroups[this.#position].spans;
    [this.#position, this.#taken] = trial < to ? [this.#position, trial - from] : [this.#position + 1, 0];
  }
}
