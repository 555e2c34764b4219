// The worker that draws figures, so that neither the page nor the run waits for that.
import { messageOf } from '../common/errors.ts';
import { drawFigure } from '../report/figures/draw.ts';
import type { Figure } from '../report/figures/figure.ts';
import type { Painting } from './protocol.ts';

function paint(figure: Figure): Painting {
  try {
    return { svg: drawFigure(figure) };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}

addEventListener('message', ({ data }: MessageEvent<Figure>) => postMessage(paint(data)));

// The first drawing takes several times as long as the rest, so it is done while the engine is still planning.
const points = Array.from({ length: 20 }, (_, i) => i);
const series = [{ label: 'a', x: points, y: points, band: { low: points, high: points } }];
paint({ kind: 'lines', name: '', title: '', x: { title: 'x' }, y: { title: 'y' }, series });
