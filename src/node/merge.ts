import { RunError } from '../common/errors.ts';
import type { Plugin } from '../experiment/catalogue.ts';
import { grouped } from '../report/numbers.ts';
import { shown } from '../report/shell.ts';
import { Study } from '../study/study.ts';
import type { SweepSummary } from '../study/sweep/summary.ts';
import { type Caller, withPlugins } from './host.ts';
import { keepsTrials, OutFolder } from './output/folder.ts';
import { writeSweepFiles } from './output/sweep-files.ts';
import { DiskStore } from './store/disk-store.ts';
import { requestIn } from './store/manifest.ts';
import { isOutdated } from './store/read-manifest.ts';
import { shardCounts } from './store/work-folder.ts';
import { cellsIn, storedSweep, type SweepOptions, type SweepResult } from './sweep.ts';

const MOST_GAPS_NAMED = 12;

function gapsInWords(study: Study): string[] {
  return study.cells.flatMap((cell) =>
    cell.units.flatMap((unit, i) =>
      study.store
        .gaps({ unit, from: 0, to: study.target(cell) })
        .map(
          ({ from, to }) =>
            `  cell ${cell.id}, ${cell.outline.policies[i].label}: trials ${grouped(from + 1)} to ${grouped(to)}`,
        ),
    ),
  );
}

/** The shards that lack work, for each number of shards that the folder was split into. */
function shardsInWords(study: Study<DiskStore>): string[] {
  return shardCounts(study.store.out).map((count) => {
    const lacking = study.unfinishedShards(count).map((index) => `${index}/${count}`);
    const rest = lacking.length > MOST_GAPS_NAMED ? ` and ${lacking.length - MOST_GAPS_NAMED} more` : '';
    return `Unfinished: shard ${lacking.slice(0, MOST_GAPS_NAMED).join(', ')}${rest}.`;
  });
}

/** What `merge` takes. */
export interface MergeOptions extends Pick<SweepOptions, 'signal' | 'onNotice' | 'force' | 'perTrial'> {
  /** Only a store of release 0.1.0 has a use for them: they name its plugins' own curves. */
  plugins?: readonly Plugin[];
}

/** Writes the results of what a folder holds, or says what it lacks. It traces no model, and simulates nothing. */
export async function mergeFolder(out: string, options: MergeOptions, caller: Caller): Promise<SweepSummary> {
  const { plugins, force, signal, onNotice } = options;
  const found = storedSweep(out);
  const manifest = isOutdated(found)
    ? await withPlugins(plugins ?? requestIn(found, out).plugins, caller, () => found.upgradedAsFound(plugins))
    : found;
  const study = new Study(
    manifest.cells,
    new DiskStore(out, manifest, { onNotice, asStored: true, everyTrial: keepsTrials(out, options) }),
    manifest.precision,
    caller.guard,
  );
  const gaps = study.guard(() => gapsInWords(study));
  if (gaps.length > 0) {
    const rest = gaps.length > MOST_GAPS_NAMED ? [`  and ${gaps.length - MOST_GAPS_NAMED} more`] : [];
    const advice = `Run the missing shards, or finish here with: driftarm sweep --out ${shown(out)}${study.store.everyTrial ? ' --per-trial' : ''}`;
    throw new RunError(
      [
        `Some work is missing from ${out}:`,
        ...gaps.slice(0, MOST_GAPS_NAMED),
        ...rest,
        ...shardsInWords(study),
        advice,
      ].join('\n'),
    );
  }
  const summary = await writeSweepFiles(study, manifest, new OutFolder(out, force), signal);
  for (const notice of summary.notices) onNotice?.(notice);
  return summary;
}

/** Combines a sweep's finished shards. It needs neither the plugins nor the data files. */
export const merge = async (out: string, options: MergeOptions = {}): Promise<SweepResult> =>
  cellsIn(out, await mergeFolder(out, options, {}));
