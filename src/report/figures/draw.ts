import * as Plot from '@observablehq/plot';
import { escapeMarkup } from '../markup.ts';
import { frameFor, numberLabels, type Ruler, rulerFor } from './axes.ts';
import { FONT_SIZE, legend, markerOf, type Panel, panel, strokeOf, textWidth } from './canvas.ts';
import type { BoxFigure, DotFigure, Figure, HeatMap, LineFigure, StripFigure } from './figure.ts';
import { layOutLines } from './line-layout.ts';
import { lookOf } from './looks.ts';
import { type Size, type SizeName, SIZES } from './sizes.ts';

function framed(
  { width }: Size,
  x: Ruler,
  y: Ruler,
  inner: number,
  grid: Parameters<typeof frameFor>[4],
  marks: Plot.Markish[],
  colour?: Plot.ScaleOptions,
): Panel {
  const { height, options, around } = frameFor(width, x, y, inner, grid);
  return panel(width, height, { ...options, color: colour, marks: around(marks) });
}

function drawLines(figure: LineFigure, size: Size): Panel[] {
  const { across, up, plots, entries } = layOutLines(figure);
  const layers = plots.map(({ look, band, line, points, shown, marksAll, marked }) => {
    const edges = { x: 'x', y1: 'low', y2: 'high' };
    return [
      band &&
        (marksAll
          ? Plot.ruleX(shown, { ...edges, stroke: look.colour })
          : Plot.areaY(points, { ...edges, fill: look.colour, fillOpacity: 0.18 })),
      look.hasLine
        ? Plot.line(points, { x: 'x', y: 'y', ...strokeOf(look), curve: line === 'steps' ? 'step-after' : 'linear' })
        : null,
      look.marker && Plot.dot(marked, { x: 'x', y: 'y', ...markerOf(look) }),
    ];
  });
  const marks = [
    figure.marks && Plot.ruleX(figure.marks, { stroke: '#777', strokeWidth: 0.8, strokeDasharray: '3,3' }),
    ...[0, 1, 2].map((depth) => layers.map((layer) => layer[depth])),
  ];
  const key = entries.length > 0 ? [legend(entries, size.width)] : [];
  return [framed(size, across, up, size.frameHeight, 'both', marks), ...key];
}

/** Names down the side, the first at the top. */
function rowRuler(rows: readonly string[]): Ruler {
  const ruler = rulerFor({ title: '', categories: rows }, [], 0);
  return { ...ruler, scale: { ...ruler.scale, reverse: true } };
}

function drawDots({ x, rows, groups }: DotFigure, size: Size): Panel[] {
  const looks = groups.map((_, i) => ({ ...lookOf(i), hasLine: false }));
  const points = groups.map(({ values }, group) =>
    values.map(({ mean, half = 0 }, row) => {
      const y = row + 0.7 * ((group + 0.5) / groups.length - 0.5);
      return { x: mean, y, low: mean - half, high: mean + half };
    }),
  );
  const marks = [
    Plot.ruleY(
      rows.slice(1).map((_, row) => row + 0.5),
      { stroke: '#bbb', strokeWidth: 0.6 },
    ),
    points.map((own, i) => [
      Plot.ruleY(own, { y: 'y', x1: 'low', x2: 'high', stroke: looks[i].colour, strokeWidth: 1.4 }),
      Plot.dot(own, { x: 'x', y: 'y', ...markerOf(looks[i]), r: 3.8 }),
    ]),
  ];
  const across = rulerFor(
    x,
    points.flat().flatMap(({ low, high }) => [low, high]),
    0.05,
  );
  const inner = rows.length * Math.max(24, 8 * groups.length + 6);
  return [
    framed(size, across, rowRuler(rows), inner, 'x', marks),
    ...(groups.length > 1 || groups[0].label !== ''
      ? [
          legend(
            groups.map(({ label }, i) => ({ label, look: looks[i] })),
            size.width,
          ),
        ]
      : []),
  ];
}

function drawBoxes({ x, boxes }: BoxFigure, size: Size): Panel[] {
  const marks = boxes.map(({ style, quantiles: [least, low, median, high, most], mean }, y) => {
    const { colour } = lookOf(style);
    const box = { x1: low, x2: high, y1: y - 0.3, y2: y + 0.3 };
    return [
      Plot.ruleY([y], { x1: least, x2: most, stroke: colour, strokeWidth: 1.4 }),
      Plot.rect([0], { ...box, fill: 'white' }),
      Plot.rect([0], { ...box, fill: colour, fillOpacity: 0.35, stroke: colour, strokeWidth: 1.2 }),
      Plot.ruleX([median], { y1: box.y1, y2: box.y2, strokeWidth: 1.6 }),
      Plot.dot([[mean, y]], { r: 2.5, fill: 'white', stroke: 'black', strokeWidth: 1 }),
    ];
  });
  const across = rulerFor(
    x,
    boxes.flatMap(({ quantiles, mean }) => [...quantiles, mean]),
    0.04,
  );
  return [framed(size, across, rowRuler(boxes.map(({ label }) => label)), 26 * boxes.length, 'x', marks)];
}

function drawStrips({ x, edges, strips }: StripFigure, size: Size): Panel[] {
  const marks = strips.map(({ shares, shaded, marks }, y) => {
    const [top, foot] = [y - 0.42, y + 0.42];
    const bars = (heights: readonly number[], base: number, far: number, fill: string) =>
      Plot.areaY(edges, {
        x: edges,
        y1: base,
        y2: edges.map((_, i) => base + (far - base) * (heights[i] ?? 0)),
        fill,
        curve: 'step-after',
      });
    return [
      shaded && bars(shaded, top, foot, '#d4d4d4'),
      bars(shares, foot, top, lookOf(y).colour),
      Plot.ruleX(marks, { y1: y - 0.5, y2: y + 0.5, strokeWidth: 1.2 }),
    ];
  });
  return [
    framed(size, rulerFor(x, edges, 0), rowRuler(strips.map(({ label }) => label)), 34 * strips.length, 'x', marks),
  ];
}

const BAR_STEPS = 96;

function drawHeat({ x, y, colour, values }: HeatMap, size: Size): Panel[] {
  const cells = values
    .flatMap((row, j) => row.map((value, i) => ({ i, j, value })))
    .filter(({ value }) => Number.isFinite(value));
  const [least, most] = [Math.min, Math.max].map((pick) =>
    cells.reduce((end, { value }) => pick(end, value), cells[0]?.value ?? 0),
  );
  const domain = least < most ? ([least, most] as const) : ([least - 1, most + 1] as const);
  // Viridis rises evenly in lightness, so it reads the same in grey and with colour blindness.
  const scale: Plot.ScaleOptions = { type: 'linear', scheme: 'viridis', domain };
  const shareOf = (value: number): number => (value - domain[0]) / (domain[1] - domain[0]);
  const textOf = (value: number): string =>
    numberLabels([
      Math.abs(value) >= 100 && Math.abs(value) < 1e6 ? Math.round(value) : Number(value.toPrecision(3)),
    ])[0];
  const [columns, rows] = [x.categories.length, y.categories.length];
  const hasRoom = rows <= 14 && cells.every(({ value }) => textWidth(textOf(value)) * columns < size.width * 0.72);
  type Cell = (typeof cells)[number];
  const numbers = (fill: string, own: Cell[]) =>
    Plot.text(own, { x: 'i', y: 'j', text: ({ value }: Cell) => textOf(value), fill, fontSize: 11.5 });
  const marks = [
    Plot.rect(cells, {
      x1: ({ i }: Cell) => i - 0.5,
      x2: ({ i }: Cell) => i + 0.5,
      y1: ({ j }: Cell) => j - 0.5,
      y2: ({ j }: Cell) => j + 0.5,
      fill: 'value',
      shapeRendering: 'crispEdges',
    }),
    hasRoom
      ? numbers(
          'white',
          cells.filter(({ value }) => shareOf(value) < 0.55),
        )
      : null,
    hasRoom
      ? numbers(
          'black',
          cells.filter(({ value }) => shareOf(value) >= 0.55),
        )
      : null,
  ];
  const at = (step: number): number => domain[0] + ((domain[1] - domain[0]) * step) / BAR_STEPS;
  const steps = Array.from({ length: BAR_STEPS }, (_, step) => step);
  const ramp = Plot.rect(steps, {
    x1: at,
    x2: (step: number) => at(step + 1),
    fill: (step: number) => at(step + 0.5),
    shapeRendering: 'crispEdges',
  });
  const blank = { title: ' ', ticks: [], labels: [], scale: { domain: [0, 1] } };
  return [
    framed(size, rulerFor(x, [], 0), rulerFor(y, [], 0), size.frameHeight, 'none', marks, scale),
    framed(size, rulerFor({ title: colour, domain }, [], 0), blank, 12, 'none', [ramp], scale),
  ];
}

function panelsOf(figure: Figure, size: Size): Panel[] {
  switch (figure.kind) {
    case 'lines':
      return drawLines(figure, size);
    case 'dots':
      return drawDots(figure, size);
    case 'boxes':
      return drawBoxes(figure, size);
    case 'strips':
      return drawStrips(figure, size);
    case 'heat':
      return drawHeat(figure, size);
  }
}

/** A figure as an SVG document, one or two columns wide. */
export function drawFigure(figure: Figure, sizeName: SizeName = 'one-column'): string {
  const { inches, width } = SIZES[sizeName];
  let height = 0;
  const groups = panelsOf(figure, SIZES[sizeName]).map(
    (one) => `<g transform="translate(0,${(height += one.height) - one.height})">${one.svg}</g>`,
  );
  const size = `width="${inches}in" height="${((inches * height) / width).toFixed(3)}in" viewBox="0 0 ${width} ${height}"`;
  const font = `font-family="Helvetica, Arial, 'DejaVu Sans', sans-serif" font-size="${FONT_SIZE}" text-anchor="middle"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" role="img" ${size} ${font} color="black" fill="black">`,
    `<title>${escapeMarkup(figure.title)}</title>`,
    `<rect width="${width}" height="${height}" fill="white"/>`,
    ...groups,
    '</svg>\n',
  ].join('\n');
}
