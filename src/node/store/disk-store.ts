import isEqual from 'fast-deep-equal';
import { rm } from 'node:fs/promises';
import { InputError, RunError } from '../../common/errors.ts';
import { comparisonOf, type WiderSpread } from '../../experiment/comparison.ts';
import { type Change, changesTo, latestRevision, outdatedNotice, runOf } from '../../experiment/revisions.ts';
import { PAIRED_TRIALS } from '../../experiment/tally.ts';
import { firstFew } from '../../params/describe.ts';
import type { Backend, BackendName } from '../../runtime/backend.ts';
import { PairedSpread } from '../../statistics/samples.ts';
import { Batcher } from '../../study/batcher.ts';
import type { FusedGroup } from '../../study/fusion.ts';
import {
  emptyTallies,
  type StoredTrials,
  type Intake,
  mostTrialsInBatch,
  type Part,
  type Source,
  sourceOf,
  type Store,
} from '../../study/store.ts';
import { canServe, type Cell, type Span, type Unit } from '../../study/unit.ts';
import { writeAtomically } from '../atomic-file.ts';
import { bestCover, gapsIn, type Interval } from './cover.ts';
import { type EarnedIn, earnedRule } from './format-1/parts.ts';
import type { StoredUnit } from './identity.ts';
import type { Manifest } from './manifest.ts';
import { decodePart, encodePart, isIntact, type StoredPart } from './part.ts';
import { Saver } from './saver.ts';
import { listParts, type PartFile, partName, readWorkFile, workPath } from './work-folder.ts';

export interface DiskOptions {
  /** Count only the parts that have every trial's final values. */
  readonly everyTrial?: boolean;
  /** Where a unit lacks its corrected trials, give those from before the correction. */
  readonly asStored?: boolean;
  readonly onNotice?: (notice: string) => void;
}

/** A unit's place in the manifest, and what has changed in its models since the first revision. */
interface Known {
  readonly cell: Cell<StoredUnit>;
  readonly policy: number;
  readonly changes: readonly Change[];
}

const unique = (texts: readonly string[]): string[] => [...new Set(texts)];

/** One notice for each correction, with the policies whose trials it sets aside. */
export const setAsideNotices = (out: string, corrected: readonly { label: string; change: string }[]): string[] =>
  unique(corrected.map(({ change }) => change)).map((change) => {
    const labels = unique(corrected.filter((one) => one.change === change).map(({ label }) => label));
    return `The stored trials of ${firstFew(labels)} are set aside and run again, since ${change}. They stay in ${workPath(out)}.`;
  });

/** The finished trials in an --out folder. */
export class DiskStore implements Store {
  readonly everyTrial: boolean;
  readonly pairedTrials = PAIRED_TRIALS;
  readonly #known = new Map<string, Known>();
  /** By unit: the files that count, and those from before a correction. */
  #files = new Map<string, { usable: PartFile[]; outdated: PartFile[] }>();
  #older?: PartFile[];
  readonly #intact = new Set<string>();
  readonly #reported = new Set<string>();

  constructor(
    readonly out: string,
    private readonly manifest: Pick<Manifest, 'cells' | 'aliases'>,
    private readonly options: DiskOptions = {},
  ) {
    this.everyTrial = options.everyTrial ?? false;
    for (const cell of manifest.cells) {
      cell.units.forEach(({ id, revisedDraws }, policy) => {
        const history = { draws: revisedDraws, ranOn: (backend: BackendName) => this.#ranOn(id, backend) };
        const changes = changesTo(runOf(cell.outline, policy), 1, history);
        this.#known.set(id, { cell, policy, changes });
      });
    }
    this.refresh();
  }

  refresh(): void {
    const byUnit = new Map<string, PartFile[]>();
    for (const file of listParts(this.out)) {
      if (file.revision > latestRevision())
        throw new InputError(
          `${this.out} holds trials from a later release. Upgrade driftarm, or choose another folder.`,
        );
      if (file.hasEveryTrial || !this.everyTrial) byUnit.set(file.unit, [...(byUnit.get(file.unit) ?? []), file]);
    }
    this.#files = new Map(
      [...this.#known].map(([id, known]) => {
        const files = [id, ...(this.manifest.aliases[id] ?? [])].flatMap((name) => byUnit.get(name) ?? []);
        return [id, this.#splitAtCorrections(files, known)];
      }),
    );
  }

  /** Whether a backend made any of the trials that a unit has from before this release. Only a part's header tells. */
  #ranOn(id: string, backend: BackendName): boolean {
    const names = [id, ...(this.manifest.aliases[id] ?? [])];
    return (this.#older ??= listParts(this.out).filter(({ revision }) => revision < latestRevision())).some((file) => {
      const bytes = names.includes(file.unit) && this.#read(file.name);
      return bytes && decodePart(bytes).backend.name === backend;
    });
  }

  /** Trials from the two sides of a correction are never added together. */
  #splitAtCorrections(files: readonly PartFile[], { cell, changes }: Known) {
    const corrections = changes.filter(({ isCorrection }) => isCorrection);
    const eraOf = ({ revision }: PartFile): number => corrections.filter(({ number }) => number > revision).length;
    const eras = Array.from({ length: corrections.length + 1 }, (_, era) =>
      files.filter((file) => eraOf(file) === era),
    );
    const whole = { from: 0, to: cell.outline.experiment.trials };
    const reach = (era: PartFile[]): number => gapsIn(bestCover(era, whole), whole)[0]?.from ?? whole.to;
    const usable = this.options.asStored
      ? eras.reduce((best, era) => (reach(era) > reach(best) ? era : best))
      : eras[0];
    return { usable, outdated: eras.slice(1).flat() };
  }

  /** A part counts even where it reaches beyond the slice. */
  gaps(span: Span, slice: Interval = span): Span[] {
    return gapsIn(this.#cover(span, slice), span)
      .map(({ from, to }) => ({ ...span, from: Math.max(from, slice.from), to: Math.min(to, slice.to) }))
      .filter(({ from, to }) => from < to);
  }

  has(span: Span): boolean {
    return gapsIn(bestCover(this.#serving(span), span), span).length === 0 && this.gaps(span).length === 0;
  }

  /** Names the units among these whose stored trials a correction has set aside. */
  setAsideNotices(spans: readonly Span[]): string[] {
    const corrected = spans.flatMap(({ unit }) => {
      const { cell, policy, changes } = this.#known.get(unit.id) as Known;
      const outdated = this.#files.get(unit.id)?.outdated ?? [];
      return changes
        .filter(({ number, isCorrection }) => isCorrection && outdated.some(({ revision }) => revision < number))
        .map(({ change }) => ({ label: cell.outline.policies[policy].label, change }));
    });
    return setAsideNotices(this.out, corrected);
  }

  /** The parts of a span that `has` found whole, in order. */
  *parts(span: Span): Generator<StoredPart & { file: PartFile }> {
    const changed = (): RunError =>
      new RunError(`${workPath(this.out)} changed while it was read. Run the command again.`);
    const cover = this.#cover(span);
    if (gapsIn(cover, span).length > 0) throw changed();
    for (const file of cover) {
      const bytes = this.#read(file.name);
      if (!bytes) throw changed();
      yield { ...decodePart(bytes), file };
    }
  }

  /** The earliest of a unit's parts that is whole. */
  firstPart(unit: Unit): (StoredPart & { file: PartFile }) | undefined {
    for (const file of this.#usable(unit).toSorted((a, b) => a.from - b.from)) {
      const bytes = this.#read(file.name);
      if (bytes) return { ...decodePart(bytes), file };
    }
    return undefined;
  }

  holding(cell: Cell, trials: number): StoredTrials {
    const tallies = emptyTallies(cell, trials);
    const sources: Source[] = [];
    const notices: string[] = [];
    let revision = latestRevision();
    const spans = cell.units.map((unit) => ({ unit, from: 0, to: trials }));
    const files = spans.flatMap((span) => this.#cover(span));
    const earnedIn = earnedRule(cell.outline, files, (policy) => this.parts(spans[policy]));
    const seconds = cell.units.map((unit, i) => {
      const { label, curves } = cell.outline.policies[i];
      const revisions: number[] = [];
      let time = 0;
      for (const part of this.parts(spans[i])) {
        if (part.sums.slots !== tallies[i].sums.slots || !isEqual(part.names ?? curves, curves))
          throw new RunError(
            `${workPath(this.out, part.file.name)} has other curves than ${JSON.stringify(label)} has.`,
          );
        tallies[i].add({ ...part, earned: earnedIn(part, i) });
        sources.push(sourceOf(part));
        revisions.push(part.file.revision);
        time += part.seconds;
      }
      const [oldest, newest] = [revisions.reduce((a, b) => Math.min(a, b)), revisions.reduce((a, b) => Math.max(a, b))];
      for (const change of this.#known.get(unit.id)?.changes.filter(({ number }) => number > oldest) ?? []) {
        if (change.isCorrection) {
          notices.push(outdatedNotice(label, change));
          revision = Math.min(revision, oldest);
        } else if (change.number <= newest)
          notices.push(`The trials of ${label} span releases whose draws differ, with the same distribution.`);
      }
      return time;
    });
    const comparison = comparisonOf(cell.outline, tallies, this.#widerSpread(cell, trials, earnedIn));
    return { comparison, sources, seconds, revision, notices: unique(notices) };
  }

  /** Holds one policy's trials in memory, and reads the others past it a part at a time. */
  #widerSpread({ units }: Cell, trials: number, earnedIn: EarnedIn): WiderSpread {
    let held: { policy: number; values: Float64Array } | undefined;
    const eachPart = (policy: number, take: (values: Float64Array, from: number) => void): number => {
      let reached = 0;
      for (const part of this.parts({ unit: units[policy], from: 0, to: trials })) {
        if (part.firstTrial > reached || reached === PAIRED_TRIALS) break;
        const values = earnedIn(part, policy).byTrial.subarray(0, PAIRED_TRIALS - reached);
        take(values, reached);
        reached += values.length;
      }
      return reached;
    };
    return (policy, from) => {
      if (held?.policy !== from) {
        const all = new Float64Array(Math.min(trials, PAIRED_TRIALS));
        held = {
          policy: from,
          values: all.subarray(
            0,
            eachPart(from, (values, at) => all.set(values, at)),
          ),
        };
      }
      const [spread, other] = [new PairedSpread(), held.values];
      eachPart(policy, (values, at) => spread.add(values, other.subarray(at)));
      return spread;
    };
  }

  intake(fusedGroups: readonly FusedGroup[], backend: Backend): Intake {
    const batcher = new Batcher(fusedGroups, backend, mostTrialsInBatch(this));
    const spans = fusedGroups.flatMap((fused) => fused.spans);
    const saver = new Saver(spans, (...file) => this.#write(...file), !this.everyTrial);
    return { next: (seconds) => batcher.next(seconds), save: (batch, parts) => saver.save(batch, parts) };
  }

  /** Stores a part, and then removes a shorter one that it takes in. */
  async #write({ id }: Unit, part: Part, superseded?: Part): Promise<void> {
    const { cell, policy } = this.#known.get(id) as Known;
    const name = partName(id, part, this.everyTrial);
    await writeAtomically(
      workPath(this.out, name),
      encodePart(name, { ...part, names: cell.outline.policies[policy].curves }),
    );
    this.#intact.add(name);
    if (superseded) await rm(workPath(this.out, partName(id, superseded, this.everyTrial)), { force: true });
  }

  #usable({ id }: Unit): PartFile[] {
    return this.#files.get(id)?.usable ?? [];
  }

  #serving(span: Span): PartFile[] {
    return this.#usable(span.unit).filter(({ to }) => canServe(span, to));
  }

  /** Only the parts that meet the slice are read and checked. */
  #cover(span: Span, slice: Interval = span): PartFile[] {
    for (let files = this.#serving(span); ;) {
      const cover = bestCover(files, span);
      const unusable = cover.filter(
        ({ name, from, to }) => from < slice.to && to > slice.from && !this.#intact.has(name) && !this.#read(name),
      );
      if (unusable.length === 0) return cover;
      files = files.filter((file) => !unusable.includes(file));
    }
  }

  #read(name: string): Buffer | undefined {
    const bytes = readWorkFile(this.out, name);
    if (bytes && isIntact(name, bytes)) {
      this.#intact.add(name);
      return bytes;
    }
    if (bytes && !this.#reported.has(name)) {
      this.#reported.add(name);
      this.options.onNotice?.(`${workPath(this.out, name)} is damaged, so its trials count as not done.`);
    }
    return undefined;
  }
}
