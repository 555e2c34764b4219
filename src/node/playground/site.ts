import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError, RunError } from '../../common/errors.ts';
import { makeFolder, writeAtomically } from '../atomic-file.ts';

/** Each of the site's files has these words near its start, in any release. */
export const SITE_MARK = 'driftarm playground';
const MARKED_BYTES = 64;

/** The built site. This path leads there both from src and from dist. */
const SITE_FOLDER = new URL('../../../dist/site/', import.meta.url);

/** The site's files, by name. */
export type Site = ReadonlyMap<string, Uint8Array>;

export async function readSite(): Promise<Site> {
  if (!existsSync(new URL('index.html', SITE_FOLDER)))
    throw new RunError('This copy of driftarm was built without its playground. In its folder, run: npm run build');
  const names = await readdir(SITE_FOLDER);
  return new Map(
    await Promise.all(names.map(async (name) => [name, await readFile(new URL(name, SITE_FOLDER))] as const)),
  );
}

const isOurs = (path: string): Promise<boolean> =>
  readFile(path).then(
    (bytes) => bytes.subarray(0, MARKED_BYTES).includes(SITE_MARK),
    () => false,
  );

/** Writes the site, and gives the paths. If a file of the user's is in the way, it writes nothing. */
export async function writeSite(site: Site, out: string, force: boolean): Promise<string[]> {
  for (const name of force ? [] : site.keys()) {
    if (!existsSync(join(out, name)) || (await isOurs(join(out, name)))) continue;
    throw new InputError(
      `${out} holds a file ${name} that driftarm did not write. Move it, choose another --out, or add --force to replace it.`,
    );
  }
  await makeFolder(out);
  for (const [name, bytes] of site) await writeAtomically(join(out, name), bytes);
  return [...site.keys()].map((name) => join(out, name));
}
