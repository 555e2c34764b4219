// Where the parts of a figure of lines go, whether it is drawn as SVG or written for pgfplots.
import { canShow, rulerFor } from './axes.ts';
import type { Axis, LineFigure, Series } from './figure.ts';
import { type Look, lookOf } from './looks.ts';

/** A line of this many points or fewer has a marker on each. Longer ones have a few, staggered between lines. */
const FEW_POINTS = 16;
const MARKERS_A_LINE = 5;
/** With more lines than this, the key lists them as they end, from the top down. */
const FEW_LINES = 7;
/** References have no markers, so their dots differ. */
const DOTS = ['1.5,2.5', '1.5,2,1.5,6', '5,2,1.5,2', '1.5,6'];

function seriesLook({ style, line = 'solid' }: Series, position: number): Look {
  const look = lookOf(style ?? position);
  if (line === 'dotted')
    return { ...look, marker: undefined, dash: DOTS[(typeof style === 'number' ? style : position) % DOTS.length] };
  return { ...look, hasLine: line !== 'points' };
}

/** The points nearest to evenly spaced places along the axis. */
function spaced<Point extends { x: number }>(points: readonly Point[], axis: Axis, phase: number): Point[] {
  const places = points.map(({ x }) => (axis.scale === 'log' ? Math.log(x) : x));
  const [first, last] = [places[0], places[places.length - 1]];
  return Array.from({ length: MARKERS_A_LINE }, (_, i) => {
    const wanted = first + ((last - first) * (i + phase)) / MARKERS_A_LINE;
    return points[
      places.reduce((best, place, k) => (Math.abs(place - wanted) < Math.abs(places[best] - wanted) ? k : best), 0)
    ];
  });
}

export function layOutLines({ x, y, series, keepsOrder }: LineFigure) {
  const looks = series.map(seriesLook);
  // At a name, the series stand side by side, so that none hides another.
  const nudge = (position: number): number => (x.categories ? 0.6 * ((position + 0.5) / series.length - 0.5) : 0);
  const lines = series.map((one, position) =>
    one.x.map((at, i) => {
      const isShown = canShow(x, at) && canShow(y, one.y[i]);
      const edge = (value = NaN): number =>
        !isShown ? NaN : y.scale === 'log' ? Math.max(value, Number.MIN_VALUE) : value;
      return {
        x: isShown ? at + nudge(position) : NaN,
        y: isShown ? one.y[i] : NaN,
        low: edge(one.band?.low[i]),
        high: edge(one.band?.high[i]),
      };
    }),
  );
  const all = lines.flat();
  const isSparse = lines.every(({ length }) => length <= FEW_POINTS);
  const across = rulerFor(
    x,
    all.map((point) => point.x),
    isSparse ? 0.04 : 0,
  );
  // A band that nears zero would stretch a log axis without end.
  const up = rulerFor(
    y,
    all.flatMap((point) => [point.y, point.high, y.scale === 'log' ? NaN : point.low]),
    0.04,
  );
  const entries = series
    .map(({ label }, i) => ({
      label,
      look: looks[i],
      end: lines[i].findLast((point) => !Number.isNaN(point.y))?.y ?? NaN,
    }))
    .filter(({ end }) => !Number.isNaN(end));
  if (entries.length > FEW_LINES && !x.categories && !keepsOrder) entries.sort((a, b) => b.end - a.end);
  const plots = lines.map((points, i) => {
    const shown = points.filter((point) => !Number.isNaN(point.y));
    /** Such a line has a marker on every point, and bars in place of a band. */
    const marksAll = !looks[i].hasLine || shown.length <= FEW_POINTS;
    const marked = marksAll ? shown : spaced(shown, x, (i + 0.5) / series.length);
    return { ...series[i], look: looks[i], points, shown, marksAll, marked };
  });
  return { across, up, plots, entries };
}
