import { z } from 'zod';
import { InputError } from '../common/errors.ts';
import { LIMITS } from '../common/limits.ts';
import {
  type Catalogue,
  type CatalogueEntry,
  DEFINERS,
  isBuiltIn,
  isEntry,
  withEntries,
} from '../experiment/catalogue.ts';
import { withChecks } from '../experiment/plugin-checks.ts';
import type { Host } from '../library/host.ts';
import { checkOptions, named } from '../library/options.ts';
import { ParamError } from '../params/validate.ts';
import { openWebWasm } from '../runtime/web/web-host.ts';
import { withInputs } from '../runtime/with-inputs.ts';
import { type DataFiles, filesFrom } from './files.ts';

/** What every call takes in a browser. */
export interface BrowserOptions {
  /** Policies, environments, regret notions and metrics of your own. */
  plugins?: readonly CatalogueEntry[];
  /** The data files that the experiment names. */
  files?: DataFiles;
  /** A browser has only wasm. */
  backend?: 'auto' | 'wasm';
  /** Web Workers; by default one for each core. */
  threads?: number;
  /** Aborting rejects the promise with the signal's reason. */
  signal?: AbortSignal;
}

const BROWSER_OPTIONS = {
  ...named('plugins', 'files', 'signal'),
  backend: z.enum(['auto', 'wasm']).optional(),
  threads: z.int().min(1).max(LIMITS.threads).optional(),
};
const NODE_ONLY = 'out force directory perTrial trace shard slurm sbatchOptions devices requireGpu'.split(' ');

function catalogueWith(plugins: readonly unknown[] = []): Catalogue {
  if (!Array.isArray(plugins) || !plugins.every(isEntry))
    throw new InputError(`plugins: each must come from ${DEFINERS}. A browser cannot load one by its path.`);
  return withEntries([...new Set(plugins)].filter((entry) => !isBuiltIn(entry)).map(withChecks));
}

/** Checks a call's options, of which `own` are special to it. */
export function checkedInBrowser<Options extends BrowserOptions>(options: Options, own: z.ZodRawShape): Options {
  const nodeOnly = NODE_ONLY.find((name) => Reflect.get(options, name) !== undefined);
  if (nodeOnly) throw new ParamError(nodeOnly, 'needs Node. A browser has no folders, GPU backend or cluster.');
  return checkOptions(options, { ...BROWSER_OPTIONS, ...own });
}

export const browserHost = ({ plugins, files, threads }: BrowserOptions): Host => ({
  guard: (work) => work(),
  withModels: async (work) => work(catalogueWith(plugins), await filesFrom(files)),
  openBackend: async () => withInputs(await openWebWasm({ threads })),
});
