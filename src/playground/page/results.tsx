import { useState } from 'preact/hooks';
import { htmlTable } from '../../report/markup.ts';
import { positionOf } from '../protocol.ts';
import { FigureCard } from './figure.tsx';
import type { RunHandle } from './use-run.ts';

/** Beside the main figure, any of the report's others. */
export function OtherFigure({ run: { view, isViewStale } }: { run: RunHandle }) {
  const [name, setName] = useState('best-arm-share');
  const others = view?.figures.slice(1) ?? [];
  const figure = others.find((one) => one.name === name) ?? others[0];
  return (
    <FigureCard figure={figure} isStale={isViewStale}>
      <select aria-label="Figure" value={figure?.name} onChange={({ currentTarget }) => setName(currentTarget.value)}>
        {others.map((one) => (
          <option value={one.name}>
            {one.name.replaceAll('-', ' ').replace(/^./, (initial) => initial.toUpperCase())}
          </option>
        ))}
      </select>
    </FigureCard>
  );
}

/** Gives each cell its column's name, which a narrow screen shows beside it. */
function nameCells(holder: HTMLElement | null, header: readonly string[]): void {
  for (const cell of holder?.querySelectorAll('td') ?? []) cell.dataset.name = header[cell.cellIndex];
}

export function Ranking({ run: { view, isViewStale, notices } }: { run: RunHandle }) {
  if (!view) return null;
  return (
    <section class="card wide" data-stale={isViewStale} aria-labelledby="ranking-title">
      <h3 id="ranking-title">Ranking</h3>
      {/* The report's own table, whose cells are escaped. */}
      <div
        class="table"
        tabIndex={0}
        ref={(holder) => nameCells(holder, view.ranking.header)}
        dangerouslySetInnerHTML={{ __html: htmlTable(view.ranking) }}
      />
      <p class="hint">{view.rankingNote}</p>
      {[...notices, ...view.result.notices].map((notice) => (
        <p class="notice">{notice}</p>
      ))}
    </section>
  );
}

export function Trial({ run }: { run: RunHandle }) {
  const { view, trial, trialPolicy, isTrialStale } = run;
  if (!view) return null;
  const { policies } = view.result.experiment;
  const choose = (position: number): void =>
    run.chooseTrialPolicy({ label: policies[position].label, type: policies[position].type, position });
  return (
    <section class="trial wide" aria-labelledby="trial-title">
      <div class="section-head wide">
        <h2 id="trial-title">One trial of</h2>
        <select
          aria-label="The trial's policy"
          value={positionOf(trialPolicy, policies)}
          onChange={({ currentTarget }) => choose(Number(currentTarget.value))}
        >
          {policies.map(({ label }, position) => (
            <option value={position}>{label}</option>
          ))}
        </select>
      </div>
      {typeof trial === 'string' ? (
        <p class="problem wide">{trial}</p>
      ) : (
        trial?.map((figure) => <FigureCard figure={figure} isStale={isTrialStale} />)
      )}
    </section>
  );
}
