import { total } from '../../common/arrays.ts';
import { remembered } from '../../common/remembered.ts';
import { comparisonOf } from '../../experiment/comparison.ts';
import { latestRevision } from '../../experiment/revisions.ts';
import { PAIRED_TRIALS } from '../../experiment/tally.ts';
import type { Backend } from '../../runtime/backend.ts';
import { PairedSpread } from '../../statistics/samples.ts';
import { Batcher } from '../batcher.ts';
import type { FusedGroup } from '../fusion.ts';
import { type StoredTrials, type Intake, type Part, type Store, emptyTallies, mostTrialsInBatch } from '../store.ts';
import { canServe, type Cell, type Span } from '../unit.ts';

/** Holds every part in memory, so that each run can stop at its own number of trials. */
export class PartsStore implements Store {
  readonly everyTrial = false;
  readonly pairedTrials = PAIRED_TRIALS;
  readonly #parts = new Map<string, Part[]>();

  #serving(span: Span): Part[] {
    return (this.#parts.get(span.unit.id) ?? []).filter((part) => canServe(span, part.firstTrial + part.sums.trials));
  }

  #done(span: Span): number {
    return total(this.#serving(span).map(({ sums }) => sums.trials));
  }

  gaps(span: Span): Span[] {
    return this.has(span) ? [] : [{ ...span, from: this.#done(span) }];
  }

  has(span: Span): boolean {
    return span.to <= this.#done(span);
  }

  refresh(): void {}

  intake(fusedGroups: readonly FusedGroup[], backend: Backend): Intake {
    const batcher = new Batcher(fusedGroups, backend, mostTrialsInBatch(this));
    return {
      next: (seconds) => batcher.next(seconds),
      save: (batch, parts) =>
        Promise.resolve(batch.forEach(({ unit }, i) => remembered(this.#parts, unit.id, () => []).push(parts[i]))),
    };
  }

  holding(cell: Cell, trials: number): StoredTrials {
    const tallies = emptyTallies(cell, trials);
    const parts = cell.units.map((unit) => this.#serving({ unit, from: 0, to: trials }));
    parts.forEach((own, i) => own.forEach((part) => tallies[i].add(part)));
    const earnedBy = (policy: number): Float64Array => {
      const all = new Float64Array(Math.min(trials, PAIRED_TRIALS));
      for (const { firstTrial, earned } of parts[policy])
        if (firstTrial < all.length) all.set(earned.byTrial, firstTrial);
      return all;
    };
    return {
      comparison: comparisonOf(cell.outline, tallies, (policy, from) =>
        new PairedSpread().add(earnedBy(policy), earnedBy(from)),
      ),
      sources: parts.flat(),
      seconds: parts.map((own) => total(own.map(({ seconds }) => seconds))),
      revision: latestRevision(),
      notices: [],
    };
  }
}
