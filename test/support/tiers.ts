// Tests come in three tiers, which DRIFTARM_TESTS names. Whatever a tier leaves out is reported as skipped.
import { describe, test } from '@jest/globals';
import seedrandom from 'seedrandom';
import { describeIf } from './toolchains.ts';

/** `full` is what CI runs. `slow` adds the rest of the sampled cases, long statistics and Slurm. */
export const isSlow = process.env.DRIFTARM_TESTS === 'slow';
export const isFull = isSlow || process.env.DRIFTARM_TESTS === 'full';

const describeWhen =
  (isWanted: boolean) =>
  (name: string, suite: () => void, needs = { present: true, remedy: '' }): void =>
    isWanted ? describeIf(needs.present, needs.remedy, name, suite) : describe.skip(name, suite);

export const describeFull = describeWhen(isFull);
export const describeSlow = describeWhen(isSlow);

type Each = (cases: readonly unknown[]) => (...definition: unknown[]) => void;

function onlyWhere<Block extends { each: unknown; skip: { each: unknown } }>(
  block: Block,
  isWanted: (position: number) => boolean,
): Pick<Block, 'each'> {
  const each: Each =
    (cases) =>
    (...definition) =>
      cases.forEach((one, i) => ((isWanted(i) ? block : block.skip).each as Each)([one])(...definition));
  return { each };
}

/** `test`, for an `each` that skips some of its cases. */
export const testWhere = (isWanted: (position: number) => boolean) => onlyWhere(test, isWanted);

/** CI gives the commit as the seed, so that its runs cover all the cases between them. */
export const SAMPLE_SEED = process.env.DRIFTARM_SAMPLE_SEED ?? 'none';

/** Whether a case is in a sample of that share. The slow tier has every case. */
export const isSampled = (id: number | string, share: number): boolean =>
  isSlow || seedrandom(`${SAMPLE_SEED} ${id}`)() < share;

/** The quick tier runs only the first few cases, since each costs a compile. */
export const testFirst = (count: number) => testWhere((position) => isFull || position < count);
export const describeFirst = (count: number) => onlyWhere(describe, (position) => isFull || position < count);
