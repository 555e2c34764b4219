// Where it cannot be known whether a plugin or a data file has changed, a few stored trials are run again.
import isEqual from 'fast-deep-equal';
import { changesTo, runOf } from '../../experiment/revisions.ts';
import type { Backend } from '../../runtime/backend.ts';
import { ExactSums } from '../../statistics/exact-sums.ts';
import { runBatch } from '../../study/run-batch.ts';
import type { Part } from '../../study/store.ts';
import type { Cell, Unit, Work } from '../../study/unit.ts';
import { DiskStore } from './disk-store.ts';
import type { StoredUnit } from './identity.ts';
import type { StoredPart } from './part.ts';
import { arithmeticOf, type PartFile } from './work-folder.ts';

const RECHECKED_TRIALS = 32;
const UNITS_AT_ONCE = 64;
/** Means must differ by this many standard errors to count as changed, so that the largest sweep raises no false alarm. */
const MOST_STANDARD_ERRORS = 6;

/** A host policy's trials repeat only in a whole block. */
export const recheckedTrials = ({ blockTrials }: Unit): number => blockTrials ?? RECHECKED_TRIALS;

/** `same`: to the bit. `alike`: the draws have been revised, and the means agree, or nothing could be compared. */
export type Finding = 'same' | 'alike' | 'changed';

export interface Doubt {
  /** The unit as it is now. */
  readonly unit: StoredUnit;
  /** The unit as the store has it. */
  readonly stored: StoredUnit;
  readonly cell: Cell;
  readonly policy: number;
}

function agreeOnAverage(a: Float32Array, b: Float32Array): boolean {
  const [first, second] = [a, b].map((values) => {
    const sums = Object.assign(new ExactSums(1), { trials: values.length });
    sums.addValues(0, values);
    return sums.moments(0);
  });
  const se = Math.hypot(first.se, second.se);
  return a.length < RECHECKED_TRIALS || Math.abs(first.mean - second.mean) <= MOST_STANDARD_ERRORS * se;
}

function findingFor({ unit, cell, policy }: Doubt, stored: StoredPart & { file: PartFile }, fresh: Part): Finding {
  const { curves } = cell.outline.policies[policy];
  if (stored.sums.slots !== fresh.sums.slots || stored.finals.length !== fresh.finals.length) return 'changed';
  if (stored.names && !isEqual(stored.names, curves)) return 'changed';
  const pairs = fresh.finals.map((values, curve) => [values, stored.finals[curve].subarray(0, values.length)]);
  if (pairs.every(([now, then]) => now.every((value, trial) => value === then[trial]))) return 'same';
  const isRevised =
    stored.file.arithmetic !== arithmeticOf(fresh.backend.name) ||
    changesTo(runOf(cell.outline, policy), stored.file.revision, { draws: unit.revisedDraws }).length > 0;
  return isRevised && pairs.every(([now, then]) => agreeOnAverage(now, then)) ? 'alike' : 'changed';
}

/** A finding for each doubt. One with no stored trials has none to get wrong, and is left out. */
export async function recheck(
  doubts: readonly Doubt[],
  store: DiskStore,
  workOf: (unit: Unit) => Work,
  { backend, signal }: { backend: () => Promise<Backend>; signal?: AbortSignal },
): Promise<Map<Doubt, Finding>> {
  const findings = new Map<Doubt, Finding>();
  for (let done = 0; done < doubts.length; done += UNITS_AT_ONCE) {
    const cases = doubts.slice(done, done + UNITS_AT_ONCE).flatMap((doubt) => {
      const part = store.firstPart(doubt.stored);
      const trials = Math.min(recheckedTrials(doubt.unit), part?.finals[0].length ?? 0);
      if (part) findings.set(doubt, 'alike');
      return part && trials > 0
        ? [{ doubt, part, unit: doubt.unit, from: part.firstTrial, to: part.firstTrial + trials }]
        : [];
    });
    if (cases.length === 0) continue;
    const opened = await backend();
    await opened.prepare(
      cases.map(({ unit }) => workOf(unit).program),
      signal,
    );
    const fresh = await runBatch(opened, cases, { workOf }, { everyTrial: true, pairedTrials: 0 }, { signal });
    cases.forEach(({ doubt, part }, i) => findings.set(doubt, findingFor(doubt, part, fresh[i])));
  }
  return findings;
}
