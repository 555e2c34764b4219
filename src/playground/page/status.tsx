import { counted, duration } from '../../report/numbers.ts';
import type { Problem } from '../protocol.ts';
import { readExperiment, type Values } from './experiment-text.ts';
import type { RunHandle } from './use-run.ts';

/** Several misfits are only named here. Each one's reason stands by its field. */
function problemsText(problems: readonly Problem[]): string {
  const names = problems.flatMap(({ misfit }) => misfit?.name ?? []);
  if (names.length < 2) return problems.map(({ message }) => message).join('\n');
  const others = problems.filter(({ misfit }) => !misfit).map(({ message }) => message);
  return [`These do not suit this environment: ${names.join(', ')}.`, ...others].join('\n');
}

function statusText({ phase, view, isViewStale, problems }: RunHandle): string {
  const result = isViewStale ? undefined : view?.result;
  const trials = counted(result?.trials ?? 0, 'trial');
  switch (phase) {
    case 'running':
      return result ? `Running: ${trials} so far` : 'Starting…';
    case 'stopped':
      return result ? `Stopped after ${trials}` : 'Stopped';
    case 'done':
      return `Done: ${trials} in ${duration(result?.timing.simulateSeconds ?? 0)}`;
    case 'refused':
      return 'Too large for a browser';
    case 'failed':
      return problemsText(problems);
  }
}

/** For a button that goes away when it is pressed, which would leave the keyboard nowhere. */
export const focusStatus = (): void => document.querySelector<HTMLElement>('.status')?.focus({ preventScroll: true });

/** The experiment without its misfits. It needs a policy, so if none is left it gets one that fits anywhere. */
function withoutMisfits(experiment: Values, problems: readonly Problem[]): Values {
  const fitting = { ...experiment };
  for (const list of new Set(problems.flatMap(({ misfit }) => misfit?.list ?? []))) {
    const isKept = (_: unknown, i: number): boolean =>
      !problems.some(({ misfit }) => misfit?.list === list && misfit.position === i);
    const kept = [experiment[list] ?? []].flat().filter(isKept);
    fitting[list] = list === 'policies' && kept.length === 0 ? ['thompson'] : kept;
  }
  return fitting;
}

/** A change that would mend a failed run, if one is known. */
function remedyFor({ phase, problems }: RunHandle, experiment?: Values): { label: string; mended: Values } | undefined {
  if (phase !== 'failed' || !experiment) return undefined;
  const environment = readExperiment(problems[0].suggested ?? '');
  if (environment) return { label: `Read it as a ${String(environment.type)}`, mended: { ...experiment, environment } };
  const misfits = problems.filter(({ misfit }) => misfit).length;
  if (misfits === 0) return undefined;
  return { label: misfits > 1 ? `Remove these ${misfits}` : 'Remove it', mended: withoutMisfits(experiment, problems) };
}

interface StatusProps {
  readonly run: RunHandle;
  readonly experiment?: Values;
  onChange(experiment: Values): void;
}

/** What the run is doing, and the way to stop or mend it. */
export function Status({ run, experiment, onChange }: StatusProps) {
  const remedy = remedyFor(run, experiment);
  const { phase } = run;
  const isRunning = phase === 'running';
  return (
    <div class="status" data-phase={phase} tabIndex={-1}>
      {/* A screen reader hears how a run ends, and not each step of it. */}
      <p role="status" aria-busy={isRunning}>
        {statusText(run)}
      </p>
      <progress aria-label="Progress" value={run.progress} />
      {remedy && (
        <button
          class="primary"
          onClick={() => {
            onChange(remedy.mended);
            focusStatus();
          }}
        >
          {remedy.label}
        </button>
      )}
      {phase !== 'failed' && phase !== 'refused' && (
        <button onClick={isRunning ? run.stop : run.restart}>{isRunning ? 'Stop' : 'Run again'}</button>
      )}
    </div>
  );
}
