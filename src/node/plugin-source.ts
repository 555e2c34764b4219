// The source by which a store knows a plugin again.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { userFrames } from '../experiment/user-errors.ts';
import type { HostOrigin } from '../policies/host/definition.ts';

export interface PluginSource {
  /** If this changes, so has the plugin, unless its traced program shows otherwise. */
  readonly own: string;
  /** If only this changes, the plugin may have, and some stored trials are run again to see. */
  readonly around?: string;
}

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*['"](\.\.?\/[^'"\n]+)['"]/g;

/** Git may check a file out with either line ending. */
export const withUnixLines = (text: string): string => text.replace(/\r\n/g, '\n');

/** The text of these modules, and of all that they import by a relative path. */
async function withImports(files: readonly string[]): Promise<string> {
  const { createJiti } = await import('jiti');
  const resolve = (specifier: string, from: string): string[] => {
    const url = createJiti(from, { fsCache: false }).esmResolve(specifier, { try: true });
    return url === undefined ? [] : [fileURLToPath(url)];
  };
  const texts: string[] = [];
  const found = new Set(files.flatMap((file) => resolve(file, file)));
  for (const file of found) {
    const text = withUnixLines(readFileSync(file, 'utf8'));
    texts.push(text);
    for (const [, specifier] of text.matchAll(RELATIVE_IMPORT))
      for (const imported of resolve(specifier, file)) found.add(imported);
  }
  return JSON.stringify(texts);
}

/**
 * A host policy leaves nothing of its choices in the traced program, so its source is all that there is to go by. One that
 * is handed over as an object may lie in the script that runs it, where much can change that is none of its own.
 */
export async function hostSource(origin: HostOrigin, pluginFile?: string): Promise<PluginSource> {
  const { blockTrials, storeVersion, code, definedAt } = origin;
  if (storeVersion !== undefined) return { own: `${blockTrials} version ${storeVersion}` };
  if (pluginFile !== undefined) return { own: `${blockTrials} ${await withImports([pluginFile])}` };
  const around = await withImports(userFrames(definedAt).map(({ file }) => file));
  return { own: `${blockTrials} ${withUnixLines(code)}`, around };
}
