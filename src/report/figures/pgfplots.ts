// A figure as pgfplots source, so that it takes a paper's own fonts. Its ranges, ticks and looks are those of the picture.
import { spanOf } from '../../bandit/scale.ts';
import type { Styles } from '../../experiment/styles.ts';
import { escapeLatex, latexText } from '../markup.ts';
import { type Ruler, rulerFor } from './axes.ts';
import type { BoxFigure, DotFigure, Figure, HeatMap, LineFigure, StripFigure } from './figure.ts';
import { layOutLines } from './line-layout.ts';
import { type Look, lookOf } from './looks.ts';
import { type Size, type SizeName, SIZES } from './sizes.ts';

const MARKS = { circle: '*', square: 'square*', triangle: 'triangle*', diamond: 'diamond*', cross: '+', star: 'star' };
const SUPERSCRIPTS = '⁰¹²³⁴⁵⁶⁷⁸⁹';
/** TeX's memory holds some tens of thousands of points, and a printed line shows no more than this many. */
const MOST_POINTS = 400;
const POINTS_A_UNIT = (72 * SIZES['one-column'].inches) / SIZES['one-column'].width;

/** An axis environment's options and body, and the height of its frame in the drawing's units. */
type Drawn = { x: Ruler; y: Ruler; inner: number; options?: string[]; body: string[] };
type Text = (text: string) => string;

const number = (value: number): string => (Number.isFinite(value) ? String(Number(value.toPrecision(7))) : 'nan');
const coordinates = (points: readonly (readonly number[])[]): string =>
  `coordinates {${points.map((point) => `(${point.map(number).join(',')})`).join(' ')}}`;
const plot = (options: string, points: readonly (readonly number[])[]): string =>
  points.length > 0 ? `\\addplot[forget plot, ${options}] ${coordinates(points)};` : '';
/** Separate strokes, each between two points. */
const strokes = (options: string, ends: readonly (readonly number[])[][]): string =>
  plot(options, ends.flatMap((pair) => [...pair, [NaN, NaN]]).slice(0, -1));
const thinned = <T>(points: readonly T[]): T[] =>
  points.filter((_, i) => i % Math.ceil(points.length / MOST_POINTS) === 0 || i === points.length - 1);

function colourOf({ colour }: Pick<Look, 'colour'>): string {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return `color={rgb,255:red,${red};green,${green};blue,${blue}}`;
}

function strokeOf(look: Look): string {
  const lengths = look.dash
    ?.split(',')
    .map((length, i) => `${i % 2 ? 'off' : 'on'} ${(POINTS_A_UNIT * Number(length)).toFixed(2)}pt`);
  return [colourOf(look), 'line width=0.9pt', ...(lengths ? [`dash pattern=${lengths.join(' ')}`] : [])].join(', ');
}

const markOf = ({ marker }: Look): string =>
  marker ? `mark=${MARKS[marker]}, mark size=1.8pt, mark options={solid}` : 'mark=none';

/** About how many characters some LaTeX prints. */
const printedLength = (source: string): number => source.replace(/\\[a-z]+/gi, 'xx').replace(/[{}$^_\\]/g, '').length;

function legend(
  entries: readonly { label: string; look: Look }[],
  text: Text,
  { width }: Size,
): Pick<Drawn, 'options' | 'body'> {
  const longest = entries.reduce((most, { label }) => Math.max(most, printedLength(text(label))), 0);
  const columns = Math.max(1, Math.min(entries.length, Math.floor(width / (50 + 7.5 * longest))));
  return {
    options: [
      `legend columns=${columns}`,
      'legend cell align=left',
      'legend style={draw=none, at={(xticklabel cs:0.5,14pt)}, anchor=north, /tikz/every even column/.append style={column sep=6pt}}',
    ],
    body: entries.map(
      ({ label, look }) =>
        `\\addlegendimage{${strokeOf(look)}, ${markOf(look)}${look.hasLine ? '' : ', only marks'}}\\addlegendentry{${text(label)}}`,
    ),
  };
}

function lines(figure: LineFigure, size: Size, text: Text): Drawn {
  const { across, up, plots, entries } = layOutLines(figure);
  const [bottom, top] = up.scale.domain;
  // Beyond the frame, a value could be too large for TeX's arithmetic.
  const held = (value: number): number => Math.max(bottom, Math.min(top, value));
  const bands = plots.map(({ look, band, shown, marksAll }) => {
    const edges = thinned(shown).map(({ x, low, high }) => [
      [x, held(low)],
      [x, held(high)],
    ]);
    if (!band || marksAll) return band ? strokes(colourOf(look), edges) : '';
    const outline = [...edges.map(([low]) => low), ...edges.map(([, high]) => high).reverse()];
    return plot(`${colourOf(look)}, fill, fill opacity=0.18, draw=none`, outline);
  });
  const places = (points: readonly { x: number; y: number }[]): number[][] => points.map(({ x, y }) => [x, held(y)]);
  const key = legend(entries, text, size);
  const body = [
    strokes(
      'black!55, dashed, thin',
      (figure.marks ?? []).map((x) => [
        [x, bottom],
        [x, top],
      ]),
    ),
    ...bands,
    ...plots.map(({ look, line, points }) =>
      look.hasLine ? plot(`${strokeOf(look)}${line === 'steps' ? ', const plot' : ''}`, places(thinned(points))) : '',
    ),
    ...plots.map(({ look, marked }) =>
      look.marker ? plot(`${colourOf(look)}, only marks, ${markOf(look)}`, places(marked)) : '',
    ),
  ];
  return {
    x: across,
    y: up,
    inner: size.frameHeight,
    options: ['grid=major', ...(key.options ?? [])],
    body: [...body, ...key.body],
  };
}

/** Names are not cut short, as they are in a picture. */
const namesRuler = (title: string, names: readonly string[]): Ruler => ({
  ...rulerFor({ title, categories: names }, [], 0),
  labels: names,
});
const rowsRuler = (rows: readonly { label: string }[]): Ruler =>
  namesRuler(
    '',
    rows.map(({ label }) => label),
  );
const DOWN_THE_SIDE = ['y dir=reverse', 'xmajorgrids'];

function dots({ x, rows, groups }: DotFigure, size: Size, text: Text): Drawn {
  const entries = groups.map(({ label }, i) => ({ label, look: { ...lookOf(i), hasLine: false } }));
  const points = groups.map(({ values }, group) =>
    values
      .map(({ mean, half = 0 }, row) => ({
        mean,
        ends: [mean - half, mean + half],
        y: row + 0.7 * ((group + 0.5) / groups.length - 0.5),
      }))
      .filter(({ mean }) => Number.isFinite(mean)),
  );
  const key = legend(groups.length > 1 || groups[0].label !== '' ? entries : [], text, size);
  const body = points.flatMap((own, i) => [
    strokes(
      strokeOf(entries[i].look),
      own.map(({ ends, y }) => ends.map((end) => [end, y])),
    ),
    plot(
      `${colourOf(entries[i].look)}, only marks, ${markOf(entries[i].look)}`,
      own.map(({ mean, y }) => [mean, y]),
    ),
  ]);
  return {
    x: rulerFor(
      x,
      points.flat().flatMap(({ ends }) => ends),
      0.05,
    ),
    y: namesRuler('', rows),
    inner: rows.length * Math.max(24, 8 * groups.length + 6),
    options: [...DOWN_THE_SIDE, ...(key.options ?? [])],
    body: [...body, ...key.body],
  };
}

function boxes({ x, boxes: all }: BoxFigure): Drawn {
  const body = all.flatMap(({ style, quantiles: [least, low, median, high, most], mean }, y) => [
    strokes(colourOf(lookOf(style)), [
      [
        [least, y],
        [low, y],
      ],
      [
        [high, y],
        [most, y],
      ],
    ]),
    plot(`${colourOf(lookOf(style))}, fill, fill opacity=0.35`, [
      [low, y - 0.3],
      [high, y - 0.3],
      [high, y + 0.3],
      [low, y + 0.3],
      [low, y - 0.3],
    ]),
    plot('black, thick', [
      [median, y - 0.3],
      [median, y + 0.3],
    ]),
    plot('black, only marks, mark=*, mark size=1.4pt, mark options={fill=white}', [[mean, y]]),
  ]);
  const across = rulerFor(
    x,
    all.flatMap(({ quantiles, mean }) => [...quantiles, mean]),
    0.04,
  );
  return {
    x: across,
    y: rowsRuler(all),
    inner: 26 * all.length,
    options: DOWN_THE_SIDE,
    body,
  };
}

function strips({ x, edges, strips: all }: StripFigure): Drawn {
  const bars = (options: string, heights: readonly number[], base: number, far: number): string =>
    plot(`${options}, fill, draw=none, const plot`, [
      [edges[0], base],
      ...edges.map((edge, i) => [edge, base + (far - base) * (heights[i] ?? 0)]),
    ]);
  const body = all.flatMap(({ shares, shaded, marks }, y) => [
    shaded ? bars('black!17', shaded, y - 0.42, y + 0.42) : '',
    bars(colourOf(lookOf(y)), shares, y + 0.42, y - 0.42),
    strokes(
      'black',
      thinned(marks).map((at) => [
        [at, y - 0.5],
        [at, y + 0.5],
      ]),
    ),
  ]);
  return {
    x: rulerFor(x, edges, 0),
    y: rowsRuler(all),
    inner: 34 * all.length,
    options: DOWN_THE_SIDE,
    body,
  };
}

function heat({ x, y, colour, values }: HeatMap, size: Size): Drawn {
  const cells = values
    .flatMap((row, j) => row.map((value, i) => ({ i, j, value })))
    .filter(({ value }) => Number.isFinite(value));
  const [least, most] = cells.length > 0 ? spanOf(cells.map(({ value }) => value)) : [0, 0];
  const [low, high] = least < most ? [least, most] : [least - 1, most + 1];
  return {
    ...{ x: namesRuler(x.title, x.categories), y: namesRuler(y.title, y.categories), inner: size.frameHeight },
    options: [
      `colormap name=viridis, point meta min=${number(low)}, point meta max=${number(high)}, axis on top, colorbar horizontal`,
      `colorbar style={height=6pt, xlabel={${escapeLatex(colour)}}, at={(parent axis.below south west)}, anchor=north west, yshift=-4pt}`,
    ],
    body: cells.map(
      ({ i, j, value }) =>
        `\\fill[/pgfplots/color of colormap=${Math.round((1000 * (value - low)) / (high - low))}] (axis cs:${i - 0.5},${j - 0.5}) rectangle (axis cs:${i + 0.5},${j + 0.5});`,
    ),
  };
}

function drawn(figure: Figure, size: Size, text: Text): Drawn {
  switch (figure.kind) {
    case 'lines':
      return lines(figure, size, text);
    case 'dots':
      return dots(figure, size, text);
    case 'boxes':
      return boxes(figure);
    case 'strips':
      return strips(figure);
    case 'heat':
      return heat(figure, size);
  }
}

/** A tick such as 2×10⁻⁵ is set as mathematics. */
function tickText(label: string, text: Text): string {
  const [, factor = '', power] = /^(?:(−?[\d.]+)×)?10([⁰¹²³⁴-⁹⁻]+)$/.exec(label) ?? [];
  if (power === undefined) return text(label);
  const exponent = [...power].map((digit) => (digit === '⁻' ? '-' : SUPERSCRIPTS.indexOf(digit))).join('');
  return `$${factor && `${factor.replace('−', '-')}\\times`}10^{${exponent}}$`;
}

function axisOptions(name: 'x' | 'y', { title, scale, ticks, labels }: Ruler, text: Text): string[] {
  const [min, max] = scale.domain.map(number);
  return [
    `${name}mode=${scale.type === 'log' ? 'log' : 'normal'}, ${name}min=${min}, ${name}max=${max}, ${name}label={${text(title)}}`,
    ticks.length > 0 ? `${name}tick={${ticks.map(number).join(',')}}` : `${name}tick=\\empty`,
    `${name}ticklabels={${labels.map((label) => `{${tickText(label, text)}}`).join(',')}}`,
  ];
}

/** One tikzpicture, for `\input`. */
export function pgfplotsOf(figure: Figure, sizeName: SizeName, styles?: Styles): string {
  const [size, text] = [SIZES[sizeName], (own: string): string => latexText(own, styles)];
  const { x, y, inner, options = [], body } = drawn(figure, size, text);
  const widest = (labels: readonly string[]): number =>
    labels.reduce((most, label) => Math.max(most, printedLength(text(label))), 0);
  // The frame leaves room for the widest label beside it, at about half an em a character.
  const width = Math.max(0.3 * size.inches * 72, size.inches * 72 - 4.3 * widest(y.labels) - (y.title ? 40 : 25));
  const isCrowded = 4.3 * (widest(x.labels) + 0.5) * (x.labels.length - 1) > width;
  const all = [
    ...axisOptions('x', x, text),
    ...axisOptions('y', y, text),
    `scale only axis, width=${width.toFixed(0)}pt, height=${(POINTS_A_UNIT * inner).toFixed(0)}pt`,
    'font=\\footnotesize, scaled ticks=false, unbounded coords=jump, grid style={black!10}, xlabel near ticks, ylabel near ticks',
    ...(isCrowded ? ['xticklabel style={rotate=36, anchor=north east}'] : []),
    ...options,
  ];
  return [
    '% Needs \\usepackage{pgfplots}',
    `% ${escapeLatex([figure.title.replace(/\.?$/, '.'), figure.caption].filter(Boolean).join(' '))}`,
    '\\begin{tikzpicture}',
    `\\begin{axis}[\n  ${all.join(',\n  ')}\n]`,
    ...body.filter((line) => line !== ''),
    '\\end{axis}',
    '\\end{tikzpicture}%\n',
  ].join('\n');
}
