import { type Comparison, comparisonOf } from '../experiment/comparison.ts';
import { latestRevision } from '../experiment/revisions.ts';
import { type Block, PAIRED_TRIALS, SAMPLED_TRIALS, Tally } from '../experiment/tally.ts';
import type { Backend } from '../runtime/backend.ts';
import { PairedSpread } from '../statistics/samples.ts';
import type { FusedGroup } from './fusion.ts';
import {
  emptyTallies,
  type StoredTrials,
  type Intake,
  mostTrialsInBatch,
  type Part,
  type Source,
  sourceOf,
  type Store,
} from './store.ts';
import { type Cell, inWholeBlocks, type Span } from './unit.ts';

/** Once the trials outgrow a tally's sample, each policy is paired with this many of those that then lead. */
const CONTENDERS = 8;
/** Fewer trials of each policy at a time would leave a backend idle. */
const FEWEST_TRIALS = 2 ** 12;

export interface MemoryOptions {
  readonly baseline?: string;
  /** Gets every trial's final values, once. */
  readonly onBlock?: (policy: number, block: Block) => void | Promise<void>;
  /** The most trials in the next batch, given how long the last took. */
  readonly nextTrials?: (seconds: number) => number;
  /** Told after each batch how many trials there are. */
  readonly onSaved?: (trials: number) => void;
}

/**
 * Holds one cell in memory that does not grow with the trials. All its policies advance in step, so that their
 * differences can be added up as they come.
 */
export class MemoryStore implements Store {
  readonly everyTrial: boolean;
  readonly pairedTrials: number;
  #tallies: Tally[];
  /** The spreads of the paired differences: for each policy, by the policy that it is paired with. */
  #spreads?: Map<number, PairedSpread>[];
  readonly #sources: Source[] = [];
  #seconds = 0;
  #trialsReported = 0;

  constructor(
    private readonly cell: Cell,
    private readonly options: MemoryOptions = {},
  ) {
    this.everyTrial = options.onBlock !== undefined;
    this.pairedTrials = cell.units.length > 1 ? PAIRED_TRIALS : 0;
    this.#tallies = emptyTallies(cell, cell.outline.experiment.trials);
  }

  get #done(): number {
    return this.#tallies[0].sums.trials;
  }

  gaps(span: Span): Span[] {
    return this.has(span) ? [] : [{ ...span, from: this.#done }];
  }

  has({ to }: Span): boolean {
    return to <= this.#done;
  }

  refresh(): void {}

  intake(fusedGroups: readonly FusedGroup[], backend: Backend): Intake {
    const spans = fusedGroups.flatMap((fused) => fused.spans);
    const share = Math.floor(mostTrialsInBatch(this) / spans.length);
    const size = Math.min(backend.blockTrials, Math.max(FEWEST_TRIALS, share));
    let { from: taken } = spans[0];
    return {
      next: (seconds) => {
        const most = inWholeBlocks(this.cell.units, Math.min(size, this.options.nextTrials?.(seconds) ?? size));
        const [from, to] = [taken, Math.min(spans[0].to, taken + most)];
        taken = to;
        return from < to ? spans.map(({ unit }) => ({ unit, from, to })) : [];
      },
      save: (_, parts) => this.#add(parts),
    };
  }

  holding({ units }: Cell): StoredTrials {
    return {
      comparison: this.#comparison(),
      sources: this.#sources,
      seconds: units.map(() => this.#seconds / units.length),
      revision: latestRevision(),
      notices: [],
    };
  }

  /** Discards the trials if the winner is not one that the others were paired with. They then run again, paired with it. */
  startsAgain(): boolean {
    const spreads = this.#spreads;
    if (!spreads) return false;
    const needed = this.#leaders(1);
    if (needed.every((leaders, i) => leaders.every((from) => spreads[i].has(from)))) return false;
    this.#spreads = needed.map((leaders) => new Map(leaders.map((from) => [from, new PairedSpread()])));
    this.#tallies = emptyTallies(this.cell, this.cell.outline.experiment.trials);
    return true;
  }

  #comparison(): Comparison {
    return comparisonOf(this.cell.outline, this.#tallies, (policy, from) => this.#spreads?.[policy].get(from));
  }

  /** For each policy, the others that it may be compared with: the baseline or the best, and its own best setting. */
  #leaders(count: number): number[][] {
    const { variants, outline } = this.cell;
    const ranked = this.#comparison().ranked();
    const baseline = outline.policies.findIndex(({ label }) => label === this.options.baseline);
    const overall = baseline < 0 ? ranked.slice(0, count) : [baseline];
    return variants.map(({ policy }, i) => {
      const settings = ranked.filter((other) => variants[other].policy === policy).slice(0, count);
      return [...new Set([...overall, ...settings])].filter((other) => other !== i);
    });
  }

  async #add(parts: readonly Part[]): Promise<void> {
    const before = this.#done;
    const earned = ({ earned }: Pick<Block, 'earned'>): Float64Array => earned.byTrial;
    parts.forEach((part, i) => this.#tallies[i].add(part));
    for (const part of parts) this.#sources.push(sourceOf(part));
    this.#seconds += parts.reduce((total, { seconds }) => total + seconds, 0);
    if (this.#done > SAMPLED_TRIALS) {
      const sofar = this.#tallies.map((tally) => earned(tally).subarray(0, before));
      this.#spreads ??= this.#leaders(CONTENDERS).map(
        (leaders, i) => new Map(leaders.map((from) => [from, new PairedSpread().add(sofar[i], sofar[from])])),
      );
    }
    this.#spreads?.forEach((own, i) =>
      own.forEach((spread, from) => spread.add(earned(parts[i]), earned(parts[from]))),
    );
    if (before < this.#trialsReported) return;
    this.#trialsReported = this.#done;
    this.options.onSaved?.(this.#done);
    for (const [i, part] of parts.entries()) await this.options.onBlock?.(i, part);
  }
}
