import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import stringWidth from 'string-width';
import { wellFormed } from '../markup.ts';
import type { Look } from './looks.ts';

export const FONT_SIZE = 13;
export const LINE_HEIGHT = 17;

/** A strip of a figure, as wide as the whole. */
export interface Panel {
  readonly svg: string;
  readonly height: number;
}

// The document is built, not parsed, so the playground can leave linkedom's parser out. Plot needs only a root element.
const { document } = parseHTML('');
document.appendChild(document.createElement('html'));

export function panel(width: number, height: number, options: Plot.PlotOptions): Panel {
  const svg = Plot.plot({ ...options, document, width, height });
  svg.querySelector('style')?.remove();
  return { svg: svg.innerHTML, height };
}

/** A panel whose marks are placed in pixels. */
export const freePanel = (width: number, height: number, marks: Plot.Markish[]): Panel =>
  panel(width, height, { margin: 0, x: { type: 'identity', axis: null }, y: { type: 'identity', axis: null }, marks });

/** In ems, no narrower than in DejaVu Sans, which is the widest of the fonts that a figure names. */
function characterWidth(character: string): number {
  if (/[ ijlft.,:;'|!()[\]/r-]/.test(character)) return 0.37;
  if (/[mwMW%@…]/.test(character)) return 0.98;
  if (/[=+<>~^#&\p{Lu}]/u.test(character)) return 0.78;
  return character <= '~' ? 0.63 : 0.63 * stringWidth(character);
}

export const textWidth = (text: string): number =>
  FONT_SIZE * [...text].reduce((width, character) => width + characterWidth(character), 0);

export const widest = (texts: readonly string[]): number =>
  texts.reduce((most, text) => Math.max(most, textWidth(text)), 0);

/** A user's text, safe for XML and no wider than `room`. The middle is cut, since variants differ at the end. */
export function fitted(text: string, room: number): string {
  const whole = wellFormed(text);
  const characters = [...whole];
  let shown = whole;
  for (let kept = characters.length >> 1; kept > 0 && textWidth(shown) > room; kept--) {
    shown = [...characters.slice(0, kept - 1), '…', ...characters.slice(-kept)].join('');
  }
  return shown;
}

export const strokeOf = ({ colour, dash }: Look) => ({
  stroke: colour,
  strokeWidth: 1.6,
  strokeDasharray: dash,
  strokeLinecap: 'butt',
});

export const markerOf = ({ colour, marker }: Look) => ({
  symbol: marker,
  fill: colour,
  stroke: 'white',
  strokeWidth: 0.6,
  r: 3.4,
});

const SWATCH = 30;
const GAP = 12;

/** The key, under the plot so that it hides nothing, in as many columns as fit. */
export function legend(entries: readonly { label: string; look: Look }[], width: number): Panel {
  const room = width - 2 * GAP;
  const labels = entries.map(({ label }) => fitted(label, room - SWATCH - GAP));
  const layouts = Array.from({ length: entries.length }, (_, i) => {
    const rows = i + 1;
    const widths = Array.from(
      { length: Math.ceil(entries.length / rows) },
      (_, column) => SWATCH + widest(labels.slice(column * rows, (column + 1) * rows)) + GAP,
    );
    return { rows, widths, total: widths.reduce((a, b) => a + b) };
  });
  const { rows, widths, total } = layouts.find((layout) => layout.total <= room) ?? layouts[layouts.length - 1];
  const marks = entries.map(({ look }, i) => {
    const x = widths.slice(0, Math.floor(i / rows)).reduce((a, b) => a + b, (width - total + GAP) / 2);
    const y = LINE_HEIGHT * (0.6 + (i % rows));
    const ends = [x, x + SWATCH - 5].map((end) => [end, y]);
    return [
      look.hasLine ? Plot.line(ends, strokeOf(look)) : null,
      look.marker && Plot.dot([[x + (SWATCH - 5) / 2, y]], markerOf(look)),
      Plot.text([[x + SWATCH, y]], { text: () => labels[i], textAnchor: 'start' }),
    ];
  });
  return freePanel(width, LINE_HEIGHT * rows + 8, marks);
}
