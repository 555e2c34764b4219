import type { ComponentChildren } from 'preact';
import { useCallback, useLayoutEffect, useState } from 'preact/hooks';
import type { Figure } from '../../report/figures/figure.ts';
import { fileNames } from '../../report/page.ts';
import type { Painting } from '../protocol.ts';
import { save } from './save.tsx';
import { painter } from './workers.ts';

interface FigureProps {
  readonly figure?: Figure;
  /** The figure still shows an earlier experiment. */
  readonly isStale: boolean;
  /** In place of the title, which then starts the caption. */
  readonly children?: ComponentChildren;
}

export function FigureCard({ figure, isStale, children }: FigureProps) {
  const [painted, setPainted] = useState<{ painting: Painting; of: Figure }>();
  const show = useCallback((painting: Painting, of: Figure) => setPainted({ painting, of }), []);
  useLayoutEffect(() => figure && painter.paint(figure, show), [figure]);
  const { painting, of } = (figure && painted) ?? {};
  const svg = painting && 'svg' in painting ? painting.svg : undefined;
  const download = (): void => of && save(`${fileNames([of])[0]}.svg`, 'image/svg+xml', [svg ?? '']);
  return (
    <figure class="card" data-stale={isStale} aria-busy={of !== figure}>
      <div class="card-head">
        {children ?? <h3>{figure?.title}</h3>}
        <button
          class="quiet"
          aria-label={`Download ${figure?.title ?? 'the figure'} as SVG`}
          disabled={!svg || isStale || of !== figure}
          onClick={download}
        >
          ↓ SVG
        </button>
      </div>
      {/* The painter escapes all of an experiment's text. */}
      <div class="picture" dangerouslySetInnerHTML={{ __html: svg ?? '' }} />
      {painting && 'failure' in painting && <p class="problem">This figure cannot be drawn: {painting.failure}</p>}
      <figcaption>
        {children && of && `${of.title}. `}
        {of?.caption}
      </figcaption>
    </figure>
  );
}
