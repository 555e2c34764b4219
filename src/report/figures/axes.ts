import * as Plot from '@observablehq/plot';
import { fitted, LINE_HEIGHT, textWidth, widest } from './canvas.ts';
import type { Axis } from './figure.ts';
import { SIZES } from './sizes.ts';

const SUPERSCRIPTS = '⁰¹²³⁴⁵⁶⁷⁸⁹';

function scientific(value: number): string {
  const [mantissa, exponent] = value.toExponential().split('e');
  const raised = exponent.replace('+', '').replace(/./g, (digit) => SUPERSCRIPTS[Number(digit)] ?? '⁻');
  return `${mantissa === '1' ? '' : `${mantissa.replace('-', '−')}×`}10${raised}`;
}

/** Numbers in one notation, with equally many decimals unless they span decades. */
export function numberLabels(values: readonly number[], sameDecimals = true): string[] {
  const clean = values.map((value) => Number(value.toPrecision(12)));
  const sizes = clean.filter((value) => value !== 0).map(Math.abs);
  if (Math.max(...sizes) >= 1e6 || Math.min(...sizes) < 1e-4)
    return clean.map((value) => (value === 0 ? '0' : scientific(value)));
  const minimumFractionDigits = sameDecimals
    ? Math.max(0, ...sizes.map((size) => String(size).split('.')[1]?.length ?? 0))
    : 0;
  return clean.map((value) =>
    (value || 0).toLocaleString('en-US', { minimumFractionDigits, maximumFractionDigits: 20 }).replace('-', '−'),
  );
}

/** Powers of ten, with 2 and 5 times them where there are few. */
function logTicks(low: number, high: number): number[] | undefined {
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const multiples = (factors: number[]): number[] =>
    Array.from({ length: last - first + 1 }, (_, i) => factors.map((factor) => Number(`${factor}e${first + i}`)))
      .flat()
      .filter((tick) => tick >= low && tick <= high);
  return [multiples([1]), multiples([1, 2, 5])].find(({ length }) => length >= 3);
}

/** Multiples of 1, 2 or 5 times a power of ten. */
function linearTicks(low: number, high: number): number[] {
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = ([1, 2, 5].find((factor) => (high - low) / (factor * power) <= 6.5) ?? 10) * power;
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

/** An axis, fitted to its data. */
export interface Ruler {
  readonly title: string;
  readonly scale: Plot.ScaleOptions & { domain: readonly number[] };
  readonly ticks: readonly number[];
  readonly labels: readonly string[];
}

export const canShow = ({ scale }: Axis, value: number): boolean =>
  Number.isFinite(value) && (scale !== 'log' || value > 0);

function domainOf(axis: Axis, values: readonly number[], padding: number): [number, number] {
  const [forward, back] = axis.scale === 'log' ? [Math.log, Math.exp] : [Number, Number];
  const shown = values.filter((value) => canShow(axis, value));
  if (shown.length === 0) return [1, 10];
  const [low, high] = [shown.reduce((a, b) => Math.min(a, b)), shown.reduce((a, b) => Math.max(a, b))];
  const spread = forward(high) - forward(low);
  // Differences within float32's rounding are not worth magnifying.
  const margin = spread > 1e-5 * Math.abs(forward(high)) ? padding * spread : Math.abs(forward(high)) / 10 || 1;
  const fromZero = axis.scale !== 'log' && low >= 0 && (axis.fromZero || low < high / 4);
  if (margin === 0) return [fromZero && low < high / 20 ? 0 : low, high];
  return [fromZero ? 0 : back(forward(low) - margin), back(forward(high) + margin)];
}

/** `padding` is the share of the data's range that is left free at each end. */
export function rulerFor(axis: Axis, values: readonly number[], padding: number): Ruler {
  const { title, categories, scale: type = 'linear' } = axis;
  if (categories) {
    const labels = categories.map((name) => fitted(name, SIZES['one-column'].width * 0.45));
    return {
      title,
      scale: { type: 'linear', domain: [-0.5, labels.length - 0.5] },
      ticks: labels.map((_, i) => i),
      labels,
    };
  }
  const [low, high] = axis.domain ?? domainOf(axis, values, padding);
  const powers = type === 'log' ? logTicks(low, high) : undefined;
  const ticks = (powers ?? linearTicks(low, high)).filter(
    (tick) => !axis.whole || Math.abs(tick - Math.round(tick)) < 1e-9,
  );
  return { title, scale: { type, domain: [low, high], clamp: true }, ticks, labels: numberLabels(ticks, !powers) };
}

/** Every so many of a ruler's ticks, so that labels which take `each` pixels fit in `room`. */
function thinned(ruler: Ruler, each: number, room: number): Ruler {
  const stride = Math.ceil(((ruler.ticks.length - 1) * each) / room) || 1;
  const keep = (_: unknown, i: number): boolean => i % stride === 0;
  return { ...ruler, ticks: ruler.ticks.filter(keep), labels: ruler.labels.filter(keep) };
}

const TICK_ROOM = 10;
const TITLE_ROOM = LINE_HEIGHT + 6;
const TOP = 10;
const SLANT = Math.PI / 5;

/** The margins, axes and grid of a plot whose frame is `inner` pixels high. */
export function frameFor(width: number, across: Ruler, up: Ruler, inner: number, grid: 'x' | 'y' | 'both' | 'none') {
  const y = thinned(up, LINE_HEIGHT - 2, inner);
  const left = widest(y.labels) + TICK_ROOM + (y.title === '' ? 4 : TITLE_ROOM);
  const overhang = Math.min(40, Math.max(12, textWidth(across.labels.at(-1) ?? '') / 2 + 2));
  const room = width - left - overhang;
  const each = widest(across.labels) + 8;
  // Numbers can be skipped, but each of a few names must be read.
  const slanted =
    each * across.ticks.length > room &&
    across.ticks.length <= 16 &&
    across.labels.some((label) => /\p{L}/u.test(label));
  const x = slanted ? across : thinned(across, each, room);
  const reach = (label: string, i: number): number =>
    textWidth(label) * Math.cos(SLANT) - (room * (i + 0.5)) / x.ticks.length;
  const marginLeft = Math.ceil(Math.max(left, ...(slanted ? x.labels.map(reach) : []).map((pixels) => pixels + 14)));
  const marginBottom = Math.ceil(TICK_ROOM + LINE_HEIGHT + (slanted ? each * Math.sin(SLANT) - 6 : 0) + TITLE_ROOM);
  const tickOptions = ({ ticks, labels }: Ruler) => ({
    text: (tick: number) => labels[ticks.indexOf(tick)],
    tickSize: 4,
    label: null,
  });
  const faint = { stroke: '#e4e4e4', strokeOpacity: 1 };
  const titleOf = (text: string, space: number, options: Plot.TextOptions) =>
    Plot.text([fitted(text, space * 1.25)], { ...options, fontSize: textWidth(text) > space ? 10.5 : undefined });
  const height = TOP + inner + marginBottom;
  const options: Plot.PlotOptions = {
    marginTop: TOP,
    marginRight: overhang,
    marginLeft,
    marginBottom,
    x: { ...x.scale, axis: null },
    y: { ...y.scale, axis: null },
  };
  const under: Plot.Markish[] = [
    grid === 'x' || grid === 'both' ? Plot.gridX(across.ticks, faint) : null,
    grid === 'y' || grid === 'both' ? Plot.gridY(up.ticks, faint) : null,
  ];
  const over: Plot.Markish[] = [
    Plot.frame({ strokeWidth: 0.8 }),
    Plot.axisX(x.ticks, { ...tickOptions(x), tickRotate: slanted ? (-SLANT * 180) / Math.PI : 0 }),
    Plot.axisY(y.ticks, tickOptions(y)),
    titleOf(x.title, width - marginLeft + overhang - 4, { frameAnchor: 'bottom', dy: marginBottom - 9 }),
    titleOf(y.title, inner + 2 * TOP, { frameAnchor: 'left', textAnchor: 'middle', rotate: -90, dx: 11 - marginLeft }),
  ];
  return { height, options, around: (marks: Plot.Markish[]): Plot.Markish[] => [under, marks, over] };
}
