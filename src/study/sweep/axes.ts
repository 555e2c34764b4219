import { z } from 'zod';
import { InputError } from '../../common/errors.ts';
import { LIMITS } from '../../common/limits.ts';
import { parseValue, splitAssignment, splitAtCommas } from '../../experiment/flags.ts';
import { expandRange, range } from '../../params/ranges.ts';
import { isRecord, ParamError, showValue, under, validate } from '../../params/validate.ts';

const axisValues = z.union([z.array(z.unknown()).min(1), range]);
const zipped = z.record(z.string(), axisValues);

export const sweepSchema = z
  .object({
    zip: z
      .union([zipped, z.array(zipped)])
      .optional()
      .describe('paths that move together, or several such groups'),
  })
  .catchall(axisValues)
  .describe('for `driftarm sweep`: each path, such as environment.q or policies.LABEL.alpha, with a list or a range');

/** The values that one path takes. */
export interface Column {
  readonly path: string;
  readonly values: readonly unknown[];
  readonly isRange: boolean;
}

/** One dimension of the grid. It has several columns, of equal length, if they are zipped. */
export type Axis = readonly Column[];

function columnOf(path: string, given: unknown): Column {
  const parsed = under(`sweep.${path}`, () => validate(axisValues, given));
  const isRange = !Array.isArray(parsed);
  const values = Array.isArray(parsed) ? parsed : expandRange(parsed);
  if (values.length <= LIMITS.sweepRuns) return { path, isRange, values };
  throw new ParamError(
    `sweep.${path}`,
    `has ${values.length} values, but a sweep may have at most ${LIMITS.sweepRuns} runs.`,
  );
}

function zipOf(group: unknown): Axis {
  if (!isRecord(group) || Object.keys(group).length === 0)
    throw new ParamError('sweep.zip', `got ${showValue(group)}, but it must map paths to lists of equal length.`);
  const columns = Object.entries(group).map(([path, given]) => columnOf(path, given));
  if (columns.every(({ values }) => values.length === columns[0].values.length)) return columns;
  const lengths = columns.map(({ path, values }) => `${path} has ${values.length}`).join(', ');
  throw new ParamError('sweep.zip', `zipped paths need equally many values, but ${lengths}.`);
}

function sweepMapping(sweep: unknown): Record<string, unknown> {
  if (isRecord(sweep) || sweep === undefined || sweep === null) return sweep ?? {};
  throw new ParamError('sweep', `got ${showValue(sweep)}, but it must map paths to lists or ranges.`);
}

/** The axes of an experiment's `sweep`, in the order written. */
export function axesOf(sweep: unknown): Axis[] {
  const axes = Object.entries(sweepMapping(sweep)).flatMap(([path, given]) =>
    path === 'zip' ? [given].flat().map(zipOf) : [[columnOf(path, given)]],
  );
  const paths = axes.flat().map(({ path }) => path);
  const twice = paths.find((path, i) => paths.indexOf(path) < i);
  if (twice !== undefined) throw new ParamError('sweep', `${twice} is varied twice.`);
  if (axes.length > 0) return axes;
  throw new InputError('There is nothing to vary. Add `sweep:` to the file, or --vary PATH=a,b,c.');
}

/** A file's `sweep` under the flags: `--vary` adds or replaces an axis, and a flag that sets a path removes its axis. */
export function sweepWith(
  sweep: unknown,
  varied: readonly string[],
  fixed: readonly string[],
): Record<string, unknown> {
  const { zip = [] } = sweepMapping(sweep);
  const added = varied.map((assignment): [string, unknown] => {
    const [path, text] = splitAssignment(assignment, '--vary', 'PATH=a,b,c');
    const values = splitAtCommas(text).map((part) => {
      if (part.trim() === '') throw new InputError(`--vary ${path}: a value is empty in ${showValue(text)}.`);
      return parseValue(part.trim(), `--vary ${path}: the value ${showValue(part)}`);
    });
    const [first] = values;
    const isRange = values.length === 1 && isRecord(first) && ('linspace' in first || 'geomspace' in first);
    return [path, isRange ? first : values];
  });
  const plain = added.filter(([path]) => path !== 'zip');
  const twice = plain.find(([path], i) => fixed.includes(path) || plain.findIndex(([other]) => other === path) < i);
  if (twice) throw new InputError(`--vary: ${twice[0]} is also given by another flag.`);
  const overridden = [...fixed, ...plain.map(([path]) => path)];
  const kept = (group: Record<string, unknown>) =>
    Object.fromEntries(Object.entries(group).filter(([path]) => !overridden.includes(path)));
  const zips = [
    ...[zip].flat().map((group: unknown) => (isRecord(group) ? kept(group) : group)),
    ...added.filter(([path]) => path === 'zip').flatMap(([, groups]) => groups),
  ].filter((group) => !isRecord(group) || Object.keys(group).length > 0);
  // Spreading keeps each axis where the file has it, and so keeps the cells' ids.
  const merged = { ...sweepMapping(sweep), ...Object.fromEntries(plain), zip: zips };
  return Object.fromEntries(
    Object.entries(merged).filter(([path]) => (path === 'zip' ? zips.length > 0 : !fixed.includes(path))),
  );
}
