import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { InputError } from '../common/errors.ts';
import {
  type Catalogue,
  type CatalogueEntry,
  DEFINERS,
  isBuiltIn,
  isEntry,
  type Plugin,
  withEntries,
} from '../experiment/catalogue.ts';
import { withChecks } from '../experiment/plugin-checks.ts';
import { describeUserError } from '../experiment/user-errors.ts';
import { isRecord } from '../params/validate.ts';
import { hostOriginOf } from '../policies/host/definition.ts';
import { hostSource, type PluginSource, withUnixLines } from './plugin-source.ts';

const sources = new WeakMap<CatalogueEntry, PluginSource>();

/** A traced model that was given as an object has none. */
export const sourceOf = (entry: CatalogueEntry): PluginSource | undefined => sources.get(entry);

async function loadFile(path: string): Promise<{ entries: CatalogueEntry[]; source?: string }> {
  const file = resolve(path);
  if (!existsSync(file)) throw new InputError(`There is no plugin file ${path}.`);
  const [{ createJiti }, driftarm] = await Promise.all([import('jiti'), import('../modelling.ts')]);
  // The plugin gets this very copy of the language, wherever it lies and whatever is installed beside it.
  const loader = createJiti(file, {
    virtualModules: { driftarm },
    fsCache: false,
    moduleCache: false,
    interopDefault: false,
  });
  let exported: unknown;
  let source: string;
  try {
    source = readFileSync(file, 'utf8');
    exported = await loader.evalModule(source, {
      filename: file,
      async: true,
      forceTranspile: true,
    });
  } catch (error) {
    throw new InputError(`Plugin ${path} did not load: ${describeUserError(error)}`, { cause: error });
  }
  const entries = [exported, ...(isRecord(exported) ? Object.values(exported) : [])].flat().filter(isEntry);
  if (entries.length > 0) return { entries, source };
  throw new InputError(`Plugin ${path} exports nothing made with ${DEFINERS}.`);
}

/** The plugins' entries, each with checks on what it returns. */
export async function loadPlugins(plugins: readonly Plugin[]): Promise<CatalogueEntry[]> {
  const checked = new Map<CatalogueEntry, CatalogueEntry>();
  for (const plugin of new Set(plugins)) {
    if (typeof plugin !== 'string' && !isEntry(plugin))
      throw new InputError(`plugins: each must be a path, or come from ${DEFINERS}.`);
    const { entries, source } = typeof plugin === 'string' ? await loadFile(plugin) : { entries: [plugin] };
    for (const entry of entries.filter((one) => !isBuiltIn(one))) {
      const own = withChecks(entry);
      checked.set(entry, own);
      const origin = hostOriginOf(entry);
      if (origin) sources.set(own, await hostSource(origin, typeof plugin === 'string' ? resolve(plugin) : undefined));
      else if (source !== undefined) sources.set(own, { own: withUnixLines(source) });
    }
  }
  return [...checked.values()];
}

/** The built-in catalogue, with what the plugins add. */
export const catalogueWith = async (plugins: readonly Plugin[] = []): Promise<Catalogue> =>
  withEntries(await loadPlugins(plugins));
