import { DASHES, MARKERS } from '../experiment/palette.ts';
import { logLogSlope } from '../statistics/slope.ts';
import { describeValues, shortPath, type Values, valueText } from '../study/sweep/names.ts';
import { type SweepSummary, type VariantSummary } from '../study/sweep/summary.ts';
import { headlineCurve } from './comparison-table.ts';
import type { Axis, HeatMap, LineFigure, Series } from './figures/figure.ts';
import type { Look, Looks } from './figures/looks.ts';
import { markedLabel, MOST_LINES, titleOf, TOLD_NOTE } from './run-figures.ts';
import { withSlope } from './slopes.ts';
import { rewardOf } from './sweep-tables.ts';

/** One setting of one policy in one cell. */
interface Point {
  readonly cell: Values;
  readonly variant: VariantSummary;
}

/** Something that a sweep varies: an axis of its cells, or a parameter of one policy. */
interface Dimension {
  readonly title: string;
  /** The cells' paths that move with it. */
  readonly paths: readonly string[];
  valueAt(point: Point): unknown;
}

function groupsOf<T>(items: readonly T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key) ?? [];
    group.push(item);
    groups.set(key, group);
  }
  return [...groups.values()];
}

/** The values of the cell's axes other than these. */
const restOf = ({ cell }: Point, ...dimensions: Dimension[]): Values =>
  Object.fromEntries(Object.entries(cell).filter(([path]) => dimensions.every(({ paths }) => !paths.includes(path))));

/** Groups the points that agree on every axis of the cells but these. */
const slicesOf = (points: readonly Point[], ...dimensions: Dimension[]): Point[][] =>
  groupsOf(points, (point) => JSON.stringify(restOf(point, ...dimensions)));

/** The best point at each place. */
const bestAlong = (points: readonly Point[], ...dimensions: Dimension[]): Point[] =>
  groupsOf(points, (point) => JSON.stringify(dimensions.map((one) => one.valueAt(point)))).map((group) =>
    group.reduce((best, point) => (rewardOf(point.variant) > rewardOf(best.variant) ? point : best)),
  );

/** A dimension's values: numbers in rising order, and anything else as it was written. */
function levelsOf(points: readonly Point[], dimension: Dimension): { names: string[]; numbers?: number[] } {
  const values = groupsOf(points.map(dimension.valueAt), valueText).map(([value]) => value);
  const numbers = values.every((value) => typeof value === 'number') ? values.toSorted((a, b) => a - b) : undefined;
  return { names: (numbers ?? values).map(valueText), numbers };
}

/** The fewest digits, from three, that tell the numbers apart. A whole number keeps all of its own. */
function brief(numbers: readonly number[], digits = 3): string[] {
  const rounded = numbers.map((value) => (Number.isInteger(value) ? value : Number(value.toPrecision(digits))));
  // Digits are added until no value rounds to a whole number, so that 0.9995 does not read as 1.
  const isFaithful = rounded.every((value, i) => Math.abs(value - numbers[i]) <= Math.abs(1 - numbers[i]) / 100);
  return isFaithful && new Set(rounded).size === numbers.length ? rounded.map(String) : brief(numbers, digits + 1);
}

/** Whether the numbers are more evenly spaced in their logarithms. */
function suitsLog(rising: readonly number[]): boolean {
  const widestGap = (places: readonly number[]): number =>
    places.reduce((most, place, i) => Math.max(most, place - (places[i - 1] ?? place)), 0) /
    (places[places.length - 1] - places[0]);
  return (
    rising[0] > 0 && rising[rising.length - 1] >= 8 * rising[0] && widestGap(rising.map(Math.log)) <= widestGap(rising)
  );
}

const at = (values: Values): string => (Object.keys(values).length > 0 ? `, at ${describeValues(values)}` : '');

function sloped(series: Series): Series {
  const points = series.x.map((x, i) => ({ x, mean: series.y[i], half: (series.band?.high[i] ?? NaN) - series.y[i] }));
  return { ...series, label: withSlope(series.label, logLogSlope(points) ?? { slope: null }) };
}

/** Figures of the first regret notion that every cell has, or else of expected reward. */
export class SweepFigures {
  readonly #curve: string;
  readonly #points: readonly Point[];
  readonly #axes: readonly Dimension[];
  readonly #policies: readonly { name: string; points: Point[]; parameters: Dimension[] }[];

  constructor(
    summary: SweepSummary,
    private readonly looks: Looks,
  ) {
    const { cells, axes } = summary;
    const points = cells.flatMap(({ values, variants }) => variants.map((variant) => ({ cell: values, variant })));
    const varies = (among: readonly Point[]) => (dimension: Dimension) => levelsOf(among, dimension).names.length > 1;
    this.#points = points;
    this.#curve = headlineCurve(summary);
    this.#axes = axes
      .map((paths): Dimension => {
        // Zipped paths go by one whose values tell the steps apart, and by the horizon if it does.
        const steps = (some: string[]): number =>
          groupsOf(cells, ({ values }) => JSON.stringify(some.map((path) => values[path]))).length;
        const path = [...paths.filter((one) => one === 'horizon'), ...paths].find(
          (one) => steps([one]) === steps(paths),
        );
        const valueAt = ({ cell }: Point): unknown =>
          path ? cell[path] : paths.map((one) => valueText(cell[one])).join(', ');
        return { title: (path ? [path] : paths).map(shortPath).join(', '), paths, valueAt };
      })
      .filter(varies(points));
    this.#policies = groupsOf(points, ({ variant }) => variant.policy).map((own) => ({
      name: own[0].variant.policy,
      points: own,
      parameters: Object.keys(own[0].variant.values)
        .map((title): Dimension => ({ title, paths: [], valueAt: ({ variant }) => variant.values[title] }))
        .filter((parameter) => slicesOf(own).some((slice) => varies(slice)(parameter))),
    }));
  }

  /** Along each axis of the cells, a line for each policy at its best setting. */
  byAxis(): LineFigure[][] {
    const isTuned = this.#policies.some(({ parameters }) => parameters.length > 0);
    return this.#axes.map((axis) =>
      slicesOf(this.#points, axis).map((slice) => {
        const lines = groupsOf(slice, ({ variant }) => variant.policy).map((points) => ({
          label: markedLabel({
            label: points[0].variant.policy,
            knows: points.flatMap(({ variant }) => variant.knows),
          }),
          points,
          style: this.looks(points[0].variant.policy),
        }));
        const notes = [
          isTuned && 'Each policy is at its best setting in each cell.',
          slice.some(({ variant }) => variant.knows.length > 0) && TOLD_NOTE,
        ];
        return this.#lines(axis, lines, at(restOf(slice[0], axis)), notes);
      }),
    );
  }

  /** Along each parameter of a policy, a line for each cell. */
  byParameter(): LineFigure[][] {
    return this.#policies.map(({ name, points, parameters }) =>
      parameters.map((parameter) => {
        const slices = slicesOf(points);
        // The lines are cells, but all of them are this policy's.
        const styleOf = (i: number): Look => ({
          ...this.looks(name),
          marker: MARKERS[i % MARKERS.length],
          ...(i >= MARKERS.length && { dash: Object.values(DASHES)[Math.floor(i / MARKERS.length)] }),
        });
        const lines = slices.map((own, i) => ({
          label: describeValues(own[0].cell) || name,
          points: own,
          style: slices.length > 1 ? styleOf(i) : this.looks(name),
        }));
        return this.#lines(parameter, lines, `, for ${name}`, [
          parameters.length > 1 && 'Its other parameters are at their best.',
        ]);
      }),
    );
  }

  /** For each policy, over each pair of the things that vary for it. */
  heatMaps(): HeatMap[][] {
    return this.#policies.map(({ name, points, parameters }) => {
      const dimensions = [...parameters, ...this.#axes];
      return dimensions.flatMap((x, i) =>
        dimensions.slice(i + 1).flatMap((y) => {
          const hasOthers = parameters.some((one) => one !== x && one !== y);
          return slicesOf(points, x, y).flatMap((slice) => this.#heatMap(name, slice, x, y, hasOthers));
        }),
      );
    });
  }

  #heatMap(policy: string, slice: readonly Point[], x: Dimension, y: Dimension, hasOthers: boolean): HeatMap[] {
    const levels = [x, y].map((dimension) => levelsOf(slice, dimension));
    const [columns, rows] = levels.map(({ names }) => names);
    const [across, up] = levels.map(({ names, numbers }) => (numbers ? brief(numbers) : names));
    const best = bestAlong(slice, x, y);
    // Zipped parameters would fill only a diagonal.
    if (2 * best.length <= columns.length * rows.length) return [];
    const values = rows.map(() => columns.map(() => NaN));
    for (const point of best) {
      values[rows.indexOf(valueText(y.valueAt(point)))][columns.indexOf(valueText(x.valueAt(point)))] =
        this.#final(point).mean;
    }
    const where = `, for ${policy}${at(restOf(slice[0], x, y))}`;
    return [
      {
        kind: 'heat',
        name: `map-${x.title}-${y.title}${where}`,
        title: `${this.#title()} over ${x.title} and ${y.title}${where}`,
        caption: hasOthers ? 'Its other parameters are at their best.' : undefined,
        x: { title: x.title, categories: across },
        y: { title: y.title, categories: up },
        colour: this.#title(),
        values,
      },
    ];
  }

  #lines(
    along: Dimension,
    all: readonly { label: string; points: Point[]; style: Look }[],
    where: string,
    notes: (string | false)[],
  ): LineFigure {
    const lines = all.slice(0, MOST_LINES);
    const { names, numbers } = levelsOf(
      lines.flatMap(({ points }) => points),
      along,
    );
    // Discounts crowd towards 1, and it is their distance from 1 that matters.
    const isNearOne =
      numbers !== undefined && numbers[0] >= 0.5 && suitsLog(numbers.map((value) => 1 - value).reverse());
    const placeOf = (point: Point): number => {
      const value = along.valueAt(point);
      return !numbers ? names.indexOf(valueText(value)) : isNearOne ? 1 - Number(value) : Number(value);
    };
    const series = lines.map(({ label, points, style }): Series => {
      const best = bestAlong(points, along).toSorted((a, b) => placeOf(a) - placeOf(b));
      const shifted = (sign: number): number[] =>
        best.map((point) => this.#final(point).mean + sign * (this.#final(point).half ?? 0));
      return {
        label,
        style,
        x: best.map(placeOf),
        y: shifted(0),
        band: { low: shifted(-1), high: shifted(1) },
        line: numbers ? 'solid' : 'points',
      };
    });
    // On logarithmic axes, growth as a power of the horizon is a straight line.
    const isGrowth = along.title === 'horizon' && series.every(({ y }) => y.every((value) => value > 0));
    const heights = series.flatMap(({ y }) => y).sort((a, b) => a - b);
    const spansDecades = heights[0] > 0 && heights[heights.length - 1] > 50 * heights[0];
    const x: Axis = numbers
      ? {
          title: `${isNearOne ? '1 − ' : ''}${along.title}`,
          scale: isGrowth || isNearOne || suitsLog(numbers) ? 'log' : 'linear',
          whole: numbers.every(Number.isInteger),
        }
      : { title: along.title, categories: names };
    const some = lines.length < all.length && `The first ${lines.length} of ${all.length} lines are shown.`;
    return {
      kind: 'lines',
      name: `by-${along.title}${where}`,
      title: `${this.#title()} by ${along.title}${where}`,
      caption: ['With 95% confidence intervals.', ...notes, isGrowth && 'The key gives the slopes.', some]
        .filter(Boolean)
        .join(' '),
      x,
      y: { title: this.#title(), scale: isGrowth || spansDecades ? 'log' : 'linear' },
      series: isGrowth ? series.map(sloped) : series,
      keepsOrder: true,
    };
  }

  #title(): string {
    return `Final ${titleOf(this.#curve).toLowerCase()}`;
  }

  #final({ variant }: Point): { mean: number; half?: number } {
    return variant.finals[this.#curve] ?? { mean: NaN };
  }
}
