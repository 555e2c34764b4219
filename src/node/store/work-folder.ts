// The files that hold finished trials. A file's name says what it holds, and files appear whole, so any number of
// processes can share the folder with no lock.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf, RunError } from '../../common/errors.ts';
import { latestRevision } from '../../experiment/revisions.ts';
import { SAMPLED_TRIALS } from '../../experiment/tally.ts';
import type { BackendName } from '../../runtime/backend.ts';
import type { Part } from '../../study/store.ts';
import { writeAtomically } from '../atomic-file.ts';
import type { Interval } from './cover.ts';

export const WORK_FOLDER = 'work';

/** UNIT.ARITHMETIC-REVISION.FIRST-LAST.part, or .trials if it has every trial's final values. Trials count from 1. */
const PART_NAME = /^([\da-f]+)\.([a-z]+)-(\d+)\.(\d+)-(\d+)\.(part|trials)$/;

export interface PartFile extends Interval {
  readonly name: string;
  readonly unit: string;
  readonly arithmetic: string;
  readonly revision: number;
  readonly hasEveryTrial: boolean;
}

/** Backends of one arithmetic agree bit for bit. The others make the same draws, and round them differently. */
export const arithmeticOf = (backend: BackendName): string => (backend === 'tfjs' ? 'tfjs' : 'fused');

export function partName(unit: string, { firstTrial, sums, backend }: Part, everyTrial: boolean): string {
  const trials = `${firstTrial + 1}-${firstTrial + sums.trials}`;
  return `${unit}.${arithmeticOf(backend.name)}-${latestRevision()}.${trials}.${everyTrial ? 'trials' : 'part'}`;
}

export const workPath = (out: string, name = ''): string => join(out, WORK_FOLDER, name);

function unlessAbsent<T>(path: string, read: (path: string) => T): T | undefined {
  try {
    return read(path);
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw new RunError(`Cannot read ${path}: ${messageOf(error)}.`);
  }
}

const workFiles = (out: string): string[] => unlessAbsent(workPath(out), (folder) => readdirSync(folder)) ?? [];

export const readWorkFile = (out: string, name: string): Buffer | undefined =>
  unlessAbsent(workPath(out, name), (path) => readFileSync(path));

/** Every part under an --out folder, whoever made it. */
export const listParts = (out: string): PartFile[] =>
  workFiles(out).flatMap((name) => {
    const [, unit, arithmetic, revision, first, last, kind] = PART_NAME.exec(name) ?? [];
    const [from, to] = [Number(first) - 1, Number(last)];
    const hasEveryTrial = kind === 'trials' || to <= SAMPLED_TRIALS;
    return kind ? [{ name, unit, arithmetic, revision: Number(revision), from, to, hasEveryTrial }] : [];
  });

/** The numbers of shards that the work has been split into, so that `merge` can name those that are missing. */
export const shardCounts = (out: string): number[] =>
  workFiles(out)
    .filter((name) => /^[1-9]\d{0,4}\.shards$/.test(name))
    .map((name) => parseInt(name));

export async function noteShardCount(out: string, count: number): Promise<void> {
  if (count > 1 && !shardCounts(out).includes(count)) await writeAtomically(workPath(out, `${count}.shards`));
}
