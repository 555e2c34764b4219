import type { Comparison } from '../experiment/comparison.ts';
import { checkpointRounds } from '../experiment/schema.ts';
import { type Block, Tally } from '../experiment/tally.ts';
import type { Backend, BackendInfo } from '../runtime/backend.ts';
import { ExactSums } from '../statistics/exact-sums.ts';
import type { FusedGroup } from './fusion.ts';
import type { Cell, Span } from './unit.ts';

/** Where some trials came from. */
export interface Source {
  readonly backend: BackendInfo;
  /** On a GPU: those among them that the CPU ran too, by number. */
  readonly checked?: readonly number[];
}

/** Consecutive trials of one unit. */
export interface Part extends Block, Source {
  readonly seconds: number;
}

/** What a store holds of a cell's first trials. */
export interface StoredTrials {
  readonly comparison: Comparison;
  /** The source of each part, in order. */
  readonly sources: readonly Source[];
  /** The time that each unit took. */
  readonly seconds: readonly number[];
  readonly revision: number;
  readonly notices: readonly string[];
}

/** Takes in the trials of some spans, a batch at a time. */
export interface Intake {
  /** The next spans to simulate together, given how long the last took. None when all are done. */
  next(seconds: number): Span[];
  save(batch: readonly Span[], parts: readonly Part[]): Promise<void>;
}

/** Which trials' own values are kept. */
export interface Retention {
  /** Every trial's final values, and not only a sample. */
  readonly everyTrial: boolean;
  /** The expected reward of each trial below this. */
  readonly pairedTrials: number;
}

/** Where a study's finished trials go: a folder, or memory. */
export interface Store extends Retention {
  /** What is not stored of a slice of a span. */
  gaps(span: Span, slice?: Pick<Span, 'from' | 'to'>): Span[];
  has(span: Span): boolean;
  /** A fused group's spans stay in step. */
  intake(fusedGroups: readonly FusedGroup[], backend: Backend): Intake;
  /** Looks again for what has been saved. */
  refresh(): void;
  holding(cell: Cell, trials: number): StoredTrials;
}

/** Copies a part's source, so that holding it does not keep the part's trials in memory. */
export const sourceOf = ({ backend, checked }: Source): Source => ({ backend, checked });

/** What a result says that it ran on: its first GPU, or else its first backend. A notice names any others. */
export function backendOf(sources: readonly Source[]): BackendInfo {
  const { backend } = sources.find((source) => source.backend.gpu) ?? sources[0];
  if (!backend.gpu) return backend;
  return { ...backend, checkedTrials: new Set(sources.flatMap(({ checked = [] }) => checked)).size };
}

export const emptyTallies = ({ outline }: Cell, trials: number): Tally[] => {
  const checkpoints = checkpointRounds(outline.experiment).length;
  return outline.policies.map(({ curves }) => new Tally(curves, checkpoints, trials, outline.experiment.keepCurves));
};

/** A batch keeps its trials' own values in memory, so it has at most this many trials over all its spans. */
export const mostTrialsInBatch = ({ everyTrial }: Retention): number => (everyTrial ? 2 ** 20 : 2 ** 23);

function joined<T extends Float32Array | Float64Array>(Kind: new (length: number) => T, first: T, second: T): T {
  const both = new Kind(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

/** One part for two of one backend that follow each other. */
export function joinParts(first: Part, second: Part): Part {
  const sums = new ExactSums(first.sums.slots);
  sums.merge(first.sums);
  sums.merge(second.sums);
  const finals = first.finals.map((values, curve) => joined(Float32Array, values, second.finals[curve]));
  const earned = {
    remainder: first.earned.remainder + second.earned.remainder,
    byTrial: joined(Float64Array, first.earned.byTrial, second.earned.byTrial),
  };
  const checked = first.checked?.concat(second.checked ?? []);
  const wholeCurves =
    first.wholeCurves && second.wholeCurves
      ? joined(Float32Array, first.wholeCurves, second.wholeCurves)
      : first.wholeCurves;
  return { ...first, sums, finals, earned, wholeCurves, checked, seconds: first.seconds + second.seconds };
}
