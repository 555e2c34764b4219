import { valueText } from '../study/sweep/names.ts';
import type { CellResult, CellSummary } from '../study/sweep/summary.ts';
import type { Cell, Variant } from '../study/unit.ts';
import { curveLines, curveText, textField } from './csv.ts';

/** A sweep's axes and cells. */
type Layout = { readonly axes: readonly string[][]; readonly cells: readonly Cell[] };

const valueField = (value: unknown): string =>
  value === undefined ? '' : typeof value === 'number' ? String(value) : textField(valueText(value));

/** The columns that say which run a row is of: the cell, its axes, the policy and its varied parameters. */
export function keyColumns({ axes, cells }: Layout) {
  const paths = axes.flat();
  const parameters = [...new Set(cells[0].variants.flatMap(({ values }) => Object.keys(values)))];
  return {
    header: ['cell', ...paths, 'policy', ...parameters.map((name) => `policy.${name}`)].map(textField).join(','),
    keyOf: ({ id, values }: Pick<Cell, 'id' | 'values'>, variant: Variant): string =>
      [id, ...paths.map((path) => values[path]), variant.policy, ...parameters.map((name) => variant.values[name])]
        .map(valueField)
        .join(','),
  };
}

/** A row for each run, with a mean and its 95% half-interval for each curve. */
export function* summaryRows(grid: Layout, cells: readonly CellSummary[]): Generator<string> {
  const { header, keyOf } = keyColumns(grid);
  const curves = [...new Set(cells.flatMap(({ variants }) => variants.flatMap(({ finals }) => Object.keys(finals))))];
  yield `${header},trials,standing,${curves
    .flatMap((curve) => [curve, `${curve}-ci95`])
    .map(textField)
    .join(',')}\n`;
  for (const cell of cells) {
    for (const variant of cell.variants) {
      const finals = curves.flatMap((curve) => [variant.finals[curve]?.mean, variant.finals[curve]?.half]);
      yield `${keyOf(cell, variant)},${cell.trials},${variant.standing},${finals.map(valueField).join(',')}\n`;
    }
  }
}

/** JSON of a mapping, with one more field whose value is to follow. */
const opened = (fields: object, last: string): string => `${JSON.stringify(fields).slice(0, -1)},"${last}":`;

/** A cell's JSON, a policy at a time, and with each piece its rows of the curves' CSV. */
export function* cellTexts(
  { policies, ...rest }: CellResult,
  keys: readonly string[],
): Generator<[json: string, csv: string]> {
  yield [`${opened(rest, 'policies')}[`, ''];
  for (const [i, { curves, ...fields }] of policies.entries()) {
    const texts = Object.entries(curves).map(([name, curve]) => ({
      name,
      text: curve && curveText(curve),
      quantiles: curve?.quantiles,
    }));
    const json = texts.map(({ name, text, quantiles }) => {
      const more = quantiles ? `,"quantiles":${JSON.stringify(quantiles)}` : '';
      return `${JSON.stringify(name)}:${text && `{"mean":${text.mean},"sd":${text.sd},"se":${text.se}${more}}`}`;
    });
    const csv = texts.map(({ name, text }) => (text ? curveLines(keys[i], name, rest.rounds, text) : ''));
    yield [`${i > 0 ? ',' : ''}${opened(fields, 'curves')}{${json.join(',')}}}`, csv.join('')];
  }
  yield [']}\n', ''];
}
