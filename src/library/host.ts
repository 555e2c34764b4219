// The library's calls are written once. A host gives them what differs between Node and a browser.
import type { Catalogue } from '../experiment/catalogue.ts';
import type { Files } from '../experiment/recipe.ts';
import type { Backend } from '../runtime/backend.ts';
import { planRequest } from '../study/request.ts';
import type { Guard, Watch } from '../study/study.ts';
import type { Grid } from '../study/sweep/grid.ts';

export interface Host {
  /** Loads the plugins and finds the data files, for work that traces models. */
  withModels<T>(work: (catalogue: Catalogue, files: Files) => T): Promise<T>;
  /** `onNotice` is told if the backend has to change course later. */
  openBackend(onNotice?: Watch['onNotice']): Promise<Backend>;
  readonly guard: Guard;
}

/** A run or a sweep, checked and traced. */
export interface Planned {
  readonly grid: Grid;
  readonly catalogue: Catalogue;
  /** Opened when first needed, since a dry run or a cluster's login node may need none. */
  readonly backend: () => Promise<Backend>;
  readonly signal?: AbortSignal;
  readonly guard: Guard;
}

export async function plan(
  host: Host,
  kind: 'run' | 'sweep',
  experiment: object,
  { signal, onNotice }: Watch,
): Promise<Planned> {
  signal?.throwIfAborted();
  let opening: Promise<Backend> | undefined;
  const backend = (): Promise<Backend> => (opening ??= host.openBackend(onNotice));
  return host.withModels((catalogue, files) => {
    const grid = planRequest({ kind, experiment: experiment as Record<string, unknown> }, catalogue, files);
    return { grid, catalogue, backend, signal, guard: host.guard };
  });
}
