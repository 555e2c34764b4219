// What the library's calls have in Node: plugins by their paths, files on disk, and every backend.
import type { Plugin } from '../experiment/catalogue.ts';
import { type Host, plan, type Planned } from '../library/host.ts';
import { type CommonSimulateOptions, type CommonSweepOptions, named } from '../library/options.ts';
import { type BackendChoice, chooseBackend } from '../runtime/choose.ts';
import type { Guard } from '../study/study.ts';
import { catalogueWith } from './plugins.ts';
import type { Request } from './store/manifest.ts';
import { filesIn } from './text-file.ts';

/** What `simulate`, `sweep` and `tune` all take. */
export interface StudyOptions extends BackendChoice, CommonSweepOptions {
  /** Policies, environments, regret notions and metrics of your own. */
  plugins?: readonly Plugin[];
  /** The folder that the experiment's file names are relative to; by default the current one. */
  directory?: string;
  /** A folder for the trials, the results and the report. The same call resumes there. */
  out?: string;
  /** Replace a different experiment's results in that folder, or files that driftarm did not write. */
  force?: boolean;
}

/** What `simulate` takes. */
export interface SimulateOptions extends StudyOptions, CommonSimulateOptions {
  /** With `out`: also write every trial's final values to trials.csv. */
  perTrial?: boolean;
  /** With `out`: also write this trial (from 1) round by round to trace.csv. */
  trace?: number;
}

export const NODE_OPTIONS = named('backend', 'requireGpu', 'threads', 'devices', 'plugins', 'directory');
export const FOLDER_OPTIONS = named('out', 'force', 'perTrial');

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

/** Does work that loads or traces these plugins. */
export const withPlugins = <T>(
  plugins: readonly Plugin[] | undefined,
  { whileUntrusted }: Caller,
  work: () => Promise<T>,
): Promise<T> => (whileUntrusted && plugins?.length ? whileUntrusted(work) : work());

export function nodeHost(options: StudyOptions, caller: Caller = {}): Host {
  const { guard = (work) => work() } = caller;
  return {
    guard,
    withModels: (work) =>
      withPlugins(options.plugins, caller, async () => {
        const catalogue = await catalogueWith(options.plugins);
        return guard(() => work(catalogue, filesIn(options.directory)));
      }),
    openBackend: (onNotice) => chooseBackend({ ...options, onNotice }),
  };
}

/** What a folder's manifest keeps of a call. */
export const requestFor = (
  kind: Request['kind'],
  experiment: object,
  { plugins = [], directory = '.' }: StudyOptions,
  { command = '' }: Caller = {},
): Request => ({ kind, command, experiment: experiment as Request['experiment'], plugins, directory });

/** A run or a sweep that is checked and traced, with the request that a folder keeps of it. */
export interface PlannedRequest extends Planned {
  readonly request: Request;
}

/** The request's own plugins and directory count, and not those of the options. */
export async function planRequested(
  request: Request,
  options: StudyOptions,
  caller: Caller = {},
): Promise<PlannedRequest> {
  const host = nodeHost({ ...options, plugins: request.plugins, directory: request.directory }, caller);
  return { ...(await plan(host, request.kind, request.experiment, options)), request };
}
