import { filled } from '../../common/arrays.ts';
import { VERSION } from '../../common/version.ts';
import { scalarCurves, shownOf } from '../../experiment/outline.ts';
import type { Result } from '../../experiment/result.ts';
import { latestRevision } from '../../experiment/revisions.ts';
import { trialCurveRows, trialCurvesHeader, trialRows, trialsHeader } from '../../report/trials-csv.ts';
import { cellTexts, keyColumns, summaryRows } from '../../report/sweep-csv.ts';
import { sweepReport } from '../../report/sweep-report.ts';
import type { Study } from '../../study/study.ts';
import {
  type CellSummary,
  slopesOf,
  summarizeCell,
  SUMMARY_FORMAT,
  type SweepSummary,
  withNullCurves,
  withoutNullCurves,
  withVerdicts,
} from '../../study/sweep/summary.ts';
import type { Cell } from '../../study/unit.ts';
import { DiskStore } from '../store/disk-store.ts';
import type { Manifest } from '../store/manifest.ts';
import {
  cellFile,
  CURVES_FILE,
  OutFolder,
  removeIfOurs,
  SUMMARY_CSV,
  SUMMARY_FILE,
  TRIAL_CURVES_FILE,
  TRIALS_FILE,
} from './folder.ts';
import { trialBlocks } from './trial-blocks.ts';
import { REPORT_FILES, writeReport } from './write-report.ts';

const MOST_LEADERS = 6;
const MOST_NOTICES = 50;

function bestSettings(result: Result, { variants }: CellSummary): Result {
  const isBest = (_: unknown, i: number): boolean => variants[i].standing === 'best';
  const experiment = { ...result.experiment, policies: result.experiment.policies.filter(isBest) };
  return { ...result, experiment, policies: result.policies.filter(isBest) };
}

/** A row for each run and trial. */
function* everyTrial(study: Study<DiskStore>, manifest: Manifest): Generator<string> {
  const { header, keyOf } = keyColumns(manifest);
  const shownIn = ({ outline }: Cell): string[] =>
    outline.policies.flatMap(({ curves }) =>
      Object.keys(shownOf(outline, Object.fromEntries(scalarCurves(curves).map((name) => [name, name])))),
    );
  const curves = [...new Set(study.cells.flatMap(shownIn))];
  yield `${header},${trialsHeader(curves)}`;
  for (const cell of study.cells) {
    for (const [policy, variant] of cell.variants.entries())
      yield* trialRows(trialBlocks(study, cell, policy), curves, keyOf(cell, variant));
  }
}

/** A row for each run, kept trial and round. */
function* everyKeptCurve(study: Study<DiskStore>, manifest: Manifest, curves: readonly string[]): Generator<string> {
  const { header, keyOf } = keyColumns(manifest);
  yield `${header},${trialCurvesHeader(curves)}`;
  for (const cell of study.cells) {
    const { tallies } = study.store.holding(cell, study.target(cell)).comparison;
    for (const [i, variant] of cell.variants.entries())
      yield* trialCurveRows(cell.outline, tallies[i], curves, keyOf(cell, variant));
  }
}

/** The cells whose curves the report draws: a few that are evenly spread, and always one with the longest horizon. */
function drawnCells(cells: readonly Cell[]): Set<Cell> {
  const horizonOf = ({ outline }: Cell): number => outline.experiment.horizon;
  const longest = cells.reduce((best, cell) => (horizonOf(cell) >= horizonOf(best) ? cell : best));
  const spread = filled(MOST_LEADERS, (i) => cells[Math.round((i * (cells.length - 1)) / (MOST_LEADERS - 1))]);
  return new Set([...new Set([longest, ...spread])].slice(0, MOST_LEADERS));
}

export const SWEEP_FILES = [CURVES_FILE, SUMMARY_CSV, SUMMARY_FILE, ...REPORT_FILES];

/** Writes a finished sweep's results and its report, holding one cell's curves at a time. */
export async function writeSweepFiles(
  study: Study<DiskStore>,
  manifest: Manifest,
  folder: OutFolder,
  signal?: AbortSignal,
): Promise<SweepSummary> {
  const { command, experiment, axes } = manifest;
  const { header, keyOf } = keyColumns(manifest);
  const summaries: CellSummary[] = [];
  const leaders: SweepSummary['leaders'][number][] = [];
  const [notices, keptCurves, drawn] = [new Set<string>(), new Set<string>(), drawnCells(study.cells)];
  let revision = latestRevision();
  let checkedTrials: number | undefined;
  folder.requireOurs([...SWEEP_FILES, ...study.cells.map(({ id }) => cellFile(id))]);
  await folder.writing(CURVES_FILE, async (curves) => {
    await curves.write(`${header},curve,round,mean,sd,se\n`);
    for (const cell of study.cells) {
      signal?.throwIfAborted();
      const { result, comparison } = study.resultOf(cell);
      const summary = study.guard(() => summarizeCell(cell, result, comparison));
      const whole = withNullCurves(result, cell.outline.missingRegrets);
      const keys = cell.variants.map((variant) => keyOf(cell, variant));
      await folder.writing(cellFile(cell.id), async (file) => {
        for (const [json, csv] of cellTexts(whole, keys)) {
          await file.write(json);
          await curves.write(csv);
        }
      });
      summaries.push(summary);
      revision = Math.min(revision, result.revision ?? revision);
      if (result.backend.checkedTrials !== undefined)
        checkedTrials = (checkedTrials ?? 0) + result.backend.checkedTrials;
      for (const notice of whole.notices) notices.add(notice);
      if (cell.outline.experiment.keepCurves !== undefined)
        for (const name of result.policies.flatMap((policy) => Object.keys(policy.curves))) keptCurves.add(name);
      if (drawn.has(cell))
        leaders.push({ values: cell.values, result: bestSettings(withoutNullCurves(whole), summary) });
    }
  });
  const cells = withVerdicts(summaries);
  const regrets = [...new Set(study.cells.flatMap(({ outline }) => outline.experiment.regret))];
  const rest = notices.size > MOST_NOTICES ? [`The cells' files have ${notices.size - MOST_NOTICES} more notes.`] : [];
  const summary: SweepSummary = {
    format: SUMMARY_FORMAT,
    version: VERSION,
    revision,
    command,
    experiment,
    axes,
    regrets,
    backend: { ...leaders[0].result.backend, ...(checkedTrials !== undefined && { checkedTrials }) },
    timing: study.timing(),
    notices: [...[...notices].slice(0, MOST_NOTICES), ...rest],
    cells,
    slopes: slopesOf(cells, axes, regrets),
    leaders,
  };
  if (study.store.everyTrial) await folder.write(TRIALS_FILE, everyTrial(study, manifest));
  else await removeIfOurs(folder.path, [TRIALS_FILE]);
  if (keptCurves.size > 0) await folder.write(TRIAL_CURVES_FILE, everyKeptCurve(study, manifest, [...keptCurves]));
  await folder.write(SUMMARY_CSV, summaryRows(manifest, cells));
  await folder.write(SUMMARY_FILE, `${JSON.stringify(summary)}\n`);
  await writeReport(folder, sweepReport(summary), signal);
  return summary;
}
