import { InputError } from '../../common/errors.ts';
import { LIMITS } from '../../common/limits.ts';
import type { Catalogue, Spec } from '../../experiment/catalogue.ts';
import { findPolicy, withValueAt } from '../../experiment/flags.ts';
import { type Plan, planExperiment } from '../../experiment/plan.ts';
import type { Files } from '../../experiment/recipe.ts';
import { checkExperiment, type Experiment, experimentSchema, type Horizon, labelsOf } from '../../experiment/schema.ts';
import { isRecord, ParamError, relocated, SchemaError, showValue, validate } from '../../params/validate.ts';
import type { PlannedCell } from '../unit.ts';
import { axesOf, type Axis, type Column } from './axes.ts';
import { cellId, describeValues, type Values, valueText, variantLabel } from './names.ts';

/** An experiment with a grid. An axis may supply its environment. */
export type SweepExperiment<Rounds extends Horizon = number> = Omit<Experiment<Rounds>, 'environment'> & {
  environment?: Spec;
  /** Each path, such as `environment.q`, with a list or a range. */
  sweep: Record<string, unknown>;
};

export interface Grid {
  /** The paths of each axis that makes cells. */
  readonly axes: string[][];
  readonly cells: readonly PlannedCell[];
}

export type Input = Record<string, unknown>;

/** One path set to one value. `shown` is the value, or an environment's label. */
export interface Setting {
  readonly path: string;
  readonly value: unknown;
  readonly shown: unknown;
}

/** The distinct steps along an axis. */
function stepsOf(axis: Axis): Setting[][] {
  const columns = axis.map(({ path, values }) => {
    if (path !== 'environment') return values.map((value) => ({ path, value, shown: value }));
    const labels = labelsOf(values);
    const twice = labels.find((label, i) => labels.indexOf(label) < i);
    if (twice !== undefined && axis.length === 1)
      throw new ParamError('sweep.environment', `two environments have the label ${showValue(twice)}.`);
    const unlabelled = (spec: unknown): unknown =>
      isRecord(spec) ? Object.fromEntries(Object.entries(spec).filter(([field]) => field !== 'label')) : spec;
    return values.map((spec, i) => ({ path, value: unlabelled(spec), shown: labels[i] }));
  });
  const steps = columns[0].map((_, i) => columns.map((column) => column[i]));
  const identity = (step: Setting[]): string => JSON.stringify(step.map(({ shown }) => valueText(shown)));
  return [...new Map(steps.map((step) => [identity(step), step])).values()];
}

const product = (axes: readonly Setting[][][]): Setting[][] =>
  axes.reduce<Setting[][]>((rows, steps) => rows.flatMap((row) => steps.map((step) => [...row, ...step])), [[]]);

const sizeOf = (axes: readonly Setting[][][]): number => axes.reduce((size, steps) => size * steps.length, 1);

export const shownValues = (settings: readonly Setting[]): Values =>
  Object.fromEntries(settings.map(({ path, shown }) => [path, shown]));

/** Shorter paths are set first, so that `environment.q` applies to each environment of an axis of environments. */
const applied = (input: Input, settings: readonly Setting[]): Input =>
  settings
    .toSorted((a, b) => a.path.split('.').length - b.path.split('.').length)
    .reduce((changed, { path, value }) => withValueAt(changed, path, value), input);

/** The policy that a path is in, and the path within it. */
function withinPolicy(policies: readonly Input[], path: string): { position: number; path: string } | undefined {
  const [head, ...steps] = path.split('.');
  if (head !== 'policies') return undefined;
  const [position, rest] = steps.length > 0 ? findPolicy(policies, steps, `sweep.${path}`) : [0, []];
  if (rest.length > 0 && rest[0] !== 'label') return { position, path: rest.join('.') };
  throw new ParamError(`sweep.${path}`, 'name a parameter of one policy, as in policies.LABEL.alpha.');
}

/** Rounds a range if validation asks for whole numbers there. That covers nested and plugins' parameters too. */
function rounded(column: Column, attempt: (value: unknown) => void): Column {
  const fraction = column.values.find((value) => !Number.isInteger(value));
  if (!column.isRange || fraction === undefined) return column;
  try {
    attempt(fraction);
    return column;
  } catch (error) {
    const needsWhole = error instanceof SchemaError && error.notWhole.includes(fraction);
    return needsWhole ? { ...column, values: column.values.map(Number).map(Math.round) } : column;
  }
}

function inCell<T>(values: Values, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof InputError) || Object.keys(values).length === 0) throw error;
    throw new InputError(`In the cell ${describeValues(values)}: ${error.message}`, { cause: error });
  }
}

/** A sweep's axes, with their ranges spelled out. No cell is planned yet. */
export function layOutGrid({ sweep, ...given }: Input, catalogue: Catalogue, files?: Files) {
  const specs = validate(experimentSchema.pick({ policies: true }), { policies: given.policies }).policies;
  const labels = labelsOf(specs);
  const policies = specs.map((spec, i): Input => ({
    label: labels[i],
    ...(typeof spec === 'string' ? { type: spec } : spec),
  }));
  const base = { ...given, policies };

  const plan = (input: Input, all: readonly Input[]): Plan => {
    // Each variant is checked alone, so that the limit on one experiment's policies does not bound a grid.
    const checked = all.map((policy) => {
      try {
        return checkExperiment({ ...input, policies: [policy] }, catalogue, files);
      } catch (error) {
        const byLabel = (field: string): string =>
          field.replace(/^policies\.1\b/, () => `policies.${String(policy.label)}`);
        throw relocated(error, byLabel);
      }
    });
    const experiment = { ...checked[0], policies: checked.flatMap((one) => one.policies) };
    return planExperiment(experiment, catalogue, { files, skipMissingRegrets: true });
  };

  const written = axesOf(sweep);
  const firsts = written.flatMap(
    (axis) => stepsOf(axis.map((column) => ({ ...column, values: column.values.slice(0, 1) })))[0],
  );
  const axes = written.map((axis) =>
    axis.map((column) =>
      rounded(column, (value) => {
        const input = applied(
          base,
          firsts.map((one) => (one.path === column.path ? { ...one, value } : one)),
        );
        const position = withinPolicy(policies, column.path)?.position ?? 0;
        plan(input, [(input.policies as Input[])[position]]);
      }),
    ),
  );
  const makesVariants = (axis: Axis): boolean => axis.map(({ path }) => withinPolicy(policies, path)).every(Boolean);
  const cellAxes = axes.filter((axis) => !makesVariants(axis));
  const cellSteps = cellAxes.map(stepsOf);
  const variantSteps = policies.map((_, position) =>
    axes.filter(makesVariants).flatMap((axis) => {
      const own = axis.flatMap((column) => {
        const within = withinPolicy(policies, column.path);
        return within?.position === position ? [{ ...column, path: within.path }] : [];
      });
      return own.length > 0 ? [stepsOf(own)] : [];
    }),
  );
  const runs = sizeOf(cellSteps) * variantSteps.reduce((total, steps) => total + sizeOf(steps), 0);
  if (runs > LIMITS.sweepRuns)
    throw new ParamError(
      'sweep',
      `its cells and variants come to ${runs} runs, but at most ${LIMITS.sweepRuns} are allowed.`,
    );
  const twice = labels.find((label, i) => labels.indexOf(label) < i);
  if (twice !== undefined) throw new ParamError('policies', `two policies have the label ${showValue(twice)}.`);

  const rows = variantSteps.flatMap((steps, position) => product(steps).map((settings) => ({ position, settings })));
  const variants = rows.map(({ position, settings }) => ({ policy: labels[position], values: shownValues(settings) }));
  return {
    base,
    labels,
    plan,
    rows,
    variants,
    cellAxes,
    variantAxes: axes.filter(makesVariants),
    cellSettings: product(cellSteps),
  };
}

/** Checks and traces every cell, so that a mistake in the last is found before the first runs. */
export function planGrid(experiment: Input, catalogue: Catalogue, files?: Files): Grid {
  const { base, labels, plan, rows, variants, cellAxes, cellSettings } = layOutGrid(experiment, catalogue, files);
  const cells = cellSettings.map((settings): PlannedCell => {
    const values = shownValues(settings);
    const id = cellId(values);
    return inCell(values, () => {
      const input = applied(base, settings);
      const all = rows.map(({ position, settings }, i) => {
        const policy = applied((input.policies as Input[])[position], settings);
        return settings.length > 0 ? { ...policy, label: variantLabel(labels[position], variants[i].values) } : policy;
      });
      return { id, values, variants, plan: plan(input, all) };
    });
  });
  return { axes: cellAxes.map((axis) => axis.map(({ path }) => path)), cells };
}
