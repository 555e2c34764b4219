import { InputError } from '../errors.ts';
import type { Catalogue, Plugin } from '../experiment/catalogue.ts';
import { suggestion } from '../params/validate.ts';
import type { Backend } from '../runtime/backend.ts';
import { type BackendChoice, chooseBackend } from '../runtime/choose.ts';
import { planRequest } from '../study/request.ts';
import type { Guard, Watch } from '../study/study.ts';
import type { Grid } from '../study/sweep/grid.ts';
import { catalogueWith } from './plugins.ts';
import type { Request } from './store/manifest.ts';
import { filesIn } from './text-file.ts';

/** What `simulate` and `sweep` both take. */
export interface StudyOptions extends BackendChoice, Watch {
  /** Policies, environments, regret notions and metrics of your own. */
  plugins?: readonly Plugin[];
  /** The folder that the experiment's file names are relative to; by default the current one. */
  directory?: string;
  /** Add trials, up to the experiment's `trials`, until each final regret is known to ± this, at 95%. */
  precision?: number;
  /** A folder for the trials, the results and the report. The same call resumes there. */
  out?: string;
  /** Replace a different experiment's results in that folder, or files that driftarm did not write. */
  force?: boolean;
}

export const STUDY_OPTIONS = [
  ...['backend', 'requireGpu', 'threads', 'devices', 'signal', 'onProgress', 'onNotice'],
  ...['plugins', 'directory', 'precision', 'out', 'force'],
];

/** A misspelt option would otherwise be ignored, and the run would not be the one that was asked for. */
export function requireKnownOptions(options: object, known: readonly string[]): void {
  const stray = Object.keys(options).find((name) => !known.includes(name));
  if (stray !== undefined)
    throw new InputError(`The option ${JSON.stringify(stray)} is unknown.${suggestion(stray, known)}`);
}

/** What the command line adds to a call. */
export interface Caller {
  /** The command that asked, to be shown in the report. */
  readonly command?: string;
  readonly guard?: Guard;
  /** Wraps the loading and tracing of plugins, which may never end. */
  readonly whileUntrusted?: <T>(work: () => Promise<T>) => Promise<T>;
  /** Told how to go on if the call is stopped from now on. */
  readonly advise?: (advice: string) => void;
}

/** A request, planned. */
export interface Asked {
  readonly request: Request;
  readonly grid: Grid;
  readonly catalogue: Catalogue;
  readonly backend: () => Promise<Backend>;
  readonly signal?: AbortSignal;
  readonly guard: Guard;
}

/** Does work that loads or traces these plugins. */
export const withPlugins = <T>(
  plugins: readonly Plugin[] | undefined,
  { whileUntrusted }: Caller,
  work: () => Promise<T>,
): Promise<T> => (whileUntrusted && plugins?.length ? whileUntrusted(work) : work());

/** Loads the plugins, and checks and traces every cell. A backend is opened when first needed. */
export async function ask(request: Request, options: StudyOptions, caller: Caller = {}): Promise<Asked> {
  const { guard = (work) => work() } = caller;
  let opening: Promise<Backend> | undefined;
  const backend = (): Promise<Backend> => (opening ??= chooseBackend(options));
  return withPlugins(request.plugins, caller, async () => {
    const catalogue = await catalogueWith(request.plugins);
    const grid = guard(() => planRequest(request, catalogue, filesIn(request.directory)));
    return { request, catalogue, grid, backend, guard, signal: options.signal };
  });
}
