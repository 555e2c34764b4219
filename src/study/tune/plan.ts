// A sweep as the two experiments of a tuning: the search, and the run of its winners on other trials.
import isEqual from 'fast-deep-equal';
import { InputError } from '../../common/errors.ts';
import type { Catalogue } from '../../experiment/catalogue.ts';
import { withValueAt } from '../../experiment/flags.ts';
import type { Files } from '../../experiment/recipe.ts';
import { valuesOf } from '../../experiment/revision.ts';
import { isRecord, ParamError } from '../../params/validate.ts';
import { planRequest } from '../request.ts';
import { type Grid, type Input, layOutGrid, planGrid, type Setting, shownValues } from '../sweep/grid.ts';
import { cellId, valueText } from '../sweep/names.ts';
import type { PlannedCell } from '../unit.ts';

/** By policy: the value of each parameter that was tuned. */
export type Chosen = Record<string, Record<string, unknown>>;

/** Changes the value at a path, in the experiment and in any axis that replaces it. */
type Edits = Readonly<Record<string, (value: unknown) => unknown>>;

/** One half of a log, by time. Any other environment stays as it is. */
const logHalf =
  (half: 0 | 1) =>
  (spec: unknown): unknown => {
    if (!isRecord(spec) || spec.type !== 'log') return spec;
    const [from, to] = Array.isArray(spec.share) ? spec.share.map(Number) : [0, 1];
    return { ...spec, share: half === 0 ? [from, (from + to) / 2] : [(from + to) / 2, to] };
  };

/** The search records only what it goes by. An objective may be any of the curves or regrets. */
const searchEdits = (hasObjective: boolean): Edits => ({
  environment: logHalf(0),
  seed: (seed = 0) => `search ${valueText(seed)}`,
  checkpoints: () => 1,
  keepCurves: (trials) => (trials === undefined ? undefined : 1),
  ...(!hasObjective && {
    curves: () => [],
    regret: (notions) => (Array.isArray(notions) ? notions.slice(0, 1) : notions),
  }),
});
const FINAL: Edits = { environment: logHalf(1) };

const zipOf = (rows: readonly (readonly (readonly [path: string, value: unknown])[])[]): Input =>
  Object.fromEntries(rows[0].map(([path], i) => [path, rows.map((row) => row[i][1])]));

const nothingToTune = (): InputError =>
  new InputError(
    'There is nothing to tune. Give a policy an axis, under `sweep:` or as --vary policies.LABEL.PARAMETER=a,b,c.',
  );

export class TuningPlan {
  /** Every setting in every cell, on trials of its own. */
  readonly search: { experiment: Input; grid: Grid };
  readonly #layout: ReturnType<typeof layOutGrid>;

  constructor(
    experiment: Input,
    private readonly catalogue: Catalogue,
    private readonly files?: Files,
  ) {
    // The grid would refuse this too, in a sweep's words.
    if (!isRecord(experiment.sweep) || Object.keys(experiment.sweep).length === 0) throw nothingToTune();
    this.#layout = layOutGrid(experiment, catalogue, files);
    const { variantAxes, cellAxes } = this.#layout;
    if (variantAxes.length === 0) throw nothingToTune();
    const paths = cellAxes.flat().map(({ path }) => path);
    const hasLog = valuesOf('type', experiment).includes('log');
    if (
      hasLog &&
      (paths.includes('horizon') || paths.includes('environment.share') || (experiment.horizon ?? 'all') !== 'all')
    )
      throw new ParamError(
        'horizon',
        "tune halves a log by itself, so it takes no horizon and no axis of shares. To use a part of the log, set the log's share.",
      );
    const settings = variantAxes.map((axis) => Object.fromEntries(axis.map(({ path, values }) => [path, values])));
    const edits = searchEdits(experiment.objective !== undefined);
    const cells = paths.length > 0 ? [zipOf(this.#cellRows(edits))] : [];
    const search = { ...this.#base(edits), sweep: { zip: [...cells, ...settings] } };
    this.search = { experiment: search, grid: this.#named(planGrid(search, catalogue, files).cells) };
  }

  /** The winners, as an experiment that `run` repeats, or with several cells `sweep`. */
  final(chosen: readonly Chosen[]): { kind: 'run' | 'sweep'; experiment: Input; grid: Grid } {
    const rows = chosen.map((cell) =>
      Object.entries(cell).flatMap(([policy, values]) =>
        Object.entries(values).map(([path, value]) => [`policies.${policy}.${path}`, value] as const),
      ),
    );
    const isShared = (_: unknown, i: number): boolean => rows.every((row) => isEqual(row[i][1], rows[0][i][1]));
    const base = rows[0]
      .filter(isShared)
      .reduce((input, [path, value]) => withValueAt(input, path, value), this.#base(FINAL));
    const zip = zipOf(
      this.#cellRows(FINAL).map((row, at) => [...row, ...rows[at].filter((entry, i) => !isShared(entry, i))]),
    );
    const kind = this.#layout.cellAxes.length > 0 ? 'sweep' : 'run';
    const experiment = kind === 'sweep' ? { ...base, sweep: { zip } } : base;
    const cells = planRequest({ kind, experiment }, this.catalogue, this.files).cells.map((cell, at) => ({
      ...cell,
      variants: cell.variants.map(({ policy }) => ({
        policy,
        values: Object.hasOwn(chosen[at], policy) ? chosen[at][policy] : {},
      })),
    }));
    return { kind, experiment, grid: this.#named(cells) };
  }

  #base(edits: Edits): Input {
    const base: Input = this.#layout.base;
    const edited = Object.entries(edits).map(([path, edit]) => [path, edit(base[path])] as const);
    return { ...base, ...Object.fromEntries(edited.filter(([, value]) => value !== undefined)) };
  }

  /** Each cell's paths and values. An environment keeps its label, so that cells stay apart. */
  #cellRows(edits: Edits) {
    const { cellSettings } = this.#layout;
    const labelled = ({ path, value, shown }: Setting): unknown =>
      path === 'environment' ? { ...(isRecord(value) ? value : { type: value }), label: shown } : value;
    const isKept = ({ path }: Setting): boolean =>
      edits === FINAL || !['checkpoints', 'curves', 'regret', 'keepCurves'].includes(path);
    return cellSettings.map((settings) =>
      settings.map(
        (one) =>
          [
            one.path,
            isKept(one) && Object.hasOwn(edits, one.path) ? edits[one.path](labelled(one)) : labelled(one),
          ] as const,
      ),
    );
  }

  /** The cells under the names that the sweep would give them. */
  #named(cells: readonly PlannedCell[]): Grid {
    const { cellAxes, cellSettings } = this.#layout;
    const named = cellSettings.map(shownValues).map((values, at) => ({ ...cells[at], values, id: cellId(values) }));
    return { axes: cellAxes.map((axis) => axis.map(({ path }) => path)), cells: named };
  }
}
