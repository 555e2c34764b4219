import type { PlannedRequest } from '../../node/host.ts';
import { DiskStore } from '../../node/store/disk-store.ts';
import { examine } from '../../node/store/examine.ts';
import { manifestFor } from '../../node/store/manifest.ts';
import { counted, duration, grouped } from '../../report/numbers.ts';
import { printable, renderTable } from '../../report/text-table.ts';
import { estimate } from '../../study/estimate.ts';
import { type Shard, sliceFor } from '../../study/shards.ts';
import { type Cell, type Span, spansFor, stepsIn, workFinder } from '../../study/unit.ts';
import { note, print, printJson } from '../console.ts';
import { interrupted } from '../process.ts';

/** Says what a sweep would do, and writes nothing under --out. */
export async function dryRun(
  planned: PlannedRequest,
  shard: Shard,
  flags: { out?: string; json?: boolean; quiet?: boolean },
): Promise<void> {
  const { out } = flags;
  const { request, grid, guard } = planned;
  const backend = await planned.backend();
  const wanted = guard(() => manifestFor(request, grid, out ?? '.'));
  const standing = out === undefined ? undefined : await examine(out, wanted, planned);
  if (standing?.obstacle) note(flags, `${out} holds ${standing.obstacle}, which only --force would replace.`);
  const manifest = standing?.manifest ?? wanted;
  const { cells } = manifest;
  const store = out === undefined ? undefined : new DiskStore(out, manifest);
  const allOf = (some: readonly Cell[]): Span[] => spansFor(some, ({ outline }) => outline.experiment.trials);
  const all = allOf(cells);
  const left = guard(() => sliceFor(all, shard).flatMap(({ slice, of }) => store?.gaps(of, slice) ?? [slice]));
  const { kernels, seconds } = await estimate(backend, left, workFinder(cells, grid.cells), interrupted);
  const listed = cells.map((cell) => ({
    id: cell.id,
    values: cell.values,
    policies: cell.outline.policies.map(({ label }) => label),
    steps: stepsIn(allOf([cell])),
  }));
  const [steps, stepsLeft] = [stepsIn(all), stepsIn(left)];
  if (flags.json)
    return printJson({
      format: 1,
      cells: listed,
      steps,
      stepsLeft,
      kernels,
      estimatedSeconds: seconds,
      backend: backend.info,
    });
  const [{ policies }] = listed;
  const most = request.precision === undefined ? '' : 'at most ';
  const lines = [
    renderTable({
      header: ['cell', 'steps'],
      rows: listed.map((cell) => [cell.id, grouped(cell.steps)]),
      textColumns: [0],
    }),
    '',
    `In each: ${printable(policies.join(', '))}`,
    `${counted(cells.length, 'cell')}, ${counted(cells.length * policies.length, 'run')}, ${most}${counted(steps, 'step')} in total.`,
    `Left to do: ${most}${counted(stepsLeft, 'step')}, with ${counted(kernels, 'kernel')}.`,
    `Estimated time to simulate: ${most}${duration(seconds)} on ${backend.info.name} here.`,
  ];
  print(lines.join('\n'));
}
