import { total } from '../common/arrays.ts';
import { allOrFirstFailure } from '../common/parallel.ts';
import type { Comparison } from '../experiment/comparison.ts';
import { firstTarget, nextTarget, shortfallNotices } from '../experiment/precision.ts';
import { type Result, summarize, type Timing } from '../experiment/result.ts';
import type { Backend } from '../runtime/backend.ts';
import { fuseSpans, type FusedGroup } from './fusion.ts';
import { runBatch } from './run-batch.ts';
import { type Shard, sliceFor, WHOLE } from './shards.ts';
import { backendOf, type Store } from './store.ts';
import {
  type Cell,
  inWholeBlocks,
  type PlannedCell,
  type Span,
  spansFor,
  stepsIn,
  type Unit,
  type Work,
  workFinder,
} from './unit.ts';

/** How far a run has come. */
export interface Progress {
  /** Trial-rounds finished, over all policies. */
  readonly steps: number;
  readonly totalSteps: number;
}

/** How a caller follows and stops a run. */
export interface Watch {
  /** Aborting rejects the promise with the signal's reason. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Gets each notice as soon as it is known. Those about the result are in the result too. */
  onNotice?: (notice: string) => void;
}

/** Wraps long work that never yields. The command line gives one that Ctrl-C can break into. */
export type Guard = <T>(work: () => T) => T;

/** The one driver of runs: what some cells still lack in a store, simulating it, and their results. */
export class Study<S extends Store = Store> {
  #compileSeconds = 0;
  readonly #seconds = new Map<string, number>();
  #spans?: Span[];
  #backend?: Backend;
  /** Under a precision: the trials that each cell is known to need so far, and whether that is all. */
  readonly #targets = new Map<Cell, { trials: number; isLast: boolean }>();

  constructor(
    readonly cells: readonly Cell[],
    readonly store: S,
    readonly precision?: number,
    readonly guard: Guard = (work) => work(),
  ) {}

  /** The trials that a cell needs, as far as the stored ones can tell. */
  target(cell: Cell): number {
    const { precision, store } = this;
    if (precision === undefined) return cell.outline.experiment.trials;
    // Stopping only after whole blocks, a host policy plays no trial twice.
    const rounded = (trials: number): number =>
      Math.min(cell.outline.experiment.trials, inWholeBlocks(cell.units, trials));
    const target = this.#targets.get(cell) ?? { trials: rounded(firstTarget(cell.outline, precision)), isLast: false };
    this.#targets.set(cell, target);
    while (!target.isLast && cell.units.every((unit) => store.has({ unit, from: 0, to: target.trials }))) {
      const next = nextTarget(cell.outline, store.holding(cell, target.trials).comparison.tallies, precision);
      [target.isLast, target.trials] = [next === target.trials, rounded(next)];
    }
    return target.trials;
  }

  /** All the trials that the cells need, as far as is known. */
  wanted(cells = this.cells): Span[] {
    return spansFor(cells, (cell) => this.target(cell));
  }

  /** What a shard still has to do. A stopping rule needs all of a cell's trials, so under one a shard has whole cells. */
  missing(shard: Shard = WHOLE): Span[] {
    return this.guard(() => {
      const slices =
        this.precision === undefined
          ? sliceFor((this.#spans ??= this.wanted()), shard)
          : sliceFor(this.wanted(this.cells.filter((_, i) => i % shard.count === shard.index - 1)), WHOLE);
      return slices.flatMap(({ slice, of }) =>
        of.from > 0 && this.store.has({ ...of, from: 0 }) ? [] : this.store.gaps(of, slice),
      );
    });
  }

  unfinishedShards(count: number): number[] {
    return Array.from({ length: count }, (_, i) => i + 1).filter((index) => this.missing({ index, count }).length > 0);
  }

  /** Simulates until the shard lacks nothing. */
  async complete(planned: readonly PlannedCell[], backend: Backend, watch: Watch, shard = WHOLE): Promise<void> {
    const workOf = workFinder(this.cells, planned);
    this.#backend = backend;
    for (let spans = this.missing(shard); spans.length > 0; spans = this.missing(shard)) {
      const started = performance.now();
      const fusedGroups = fuseSpans(spans, workOf, backend);
      const trials = total(spans.map(({ from, to }) => to - from));
      await backend.prepare([...new Set(fusedGroups.map(({ program }) => program))], watch.signal, trials);
      this.#compileSeconds += (performance.now() - started) / 1000;
      await this.#fill(fusedGroups, backend, workOf, watch);
      this.store.refresh();
    }
  }

  /** Over the results so far, counting once the trials that cells share. */
  timing(): Timing {
    return { compileSeconds: this.#compileSeconds, simulateSeconds: total([...this.#seconds.values()]) };
  }

  /** A finished cell's result. Its simulation time is the total over every process that worked on it. */
  resultOf(cell: Cell, baseline?: string): { result: Result; comparison: Comparison } {
    return this.guard(() => {
      const { comparison, sources, seconds, revision, notices } = this.store.holding(cell, this.target(cell));
      cell.units.forEach(({ id }, i) => this.#seconds.set(id, Math.max(seconds[i], this.#seconds.get(id) ?? 0)));
      const devices = [...new Set(sources.map(({ backend }) => `${backend.name} (${backend.device})`))];
      const mixed = devices.length > 1 ? [`The trials ran on ${devices.join(', ')}.`] : [];
      const result = summarize(cell.outline, comparison, {
        backend: backendOf(sources),
        timing: { compileSeconds: this.#compileSeconds, simulateSeconds: total(seconds) },
        notices: [...(this.#backend?.notices ?? []), ...mixed, ...notices],
        revision,
        baseline,
      });
      if (this.precision !== undefined)
        result.notices.push(...shortfallNotices(cell.outline, comparison.tallies, this.precision));
      return { result, comparison };
    });
  }

  /** Each batch is saved while the next runs. */
  async #fill(
    fusedGroups: readonly FusedGroup[],
    backend: Backend,
    workOf: (unit: Unit) => Work,
    { signal, onProgress }: Watch,
  ): Promise<void> {
    const dispatch = {
      workOf,
      fusedGroups: new Map(fusedGroups.flatMap((fused) => fused.spans.map(({ unit }) => [unit, fused]))),
    };
    const intake = this.store.intake(fusedGroups, backend);
    const totalSteps = stepsIn(fusedGroups.flatMap(({ spans }) => spans));
    let stepsDone = 0;
    let saving = Promise.resolve();
    const onSteps = onProgress && ((steps: number) => onProgress({ steps: stepsDone + steps, totalSteps }));
    for (let batch = intake.next(0); batch.length > 0;) {
      const running = runBatch(backend, batch, dispatch, this.store, { signal, onSteps });
      await allOrFirstFailure([saving, running]);
      const parts = await running;
      stepsDone += stepsIn(batch);
      onSteps?.(0);
      saving = intake.save(batch, parts);
      batch = intake.next(total(parts.map(({ seconds }) => seconds)));
    }
    await saving;
  }
}
