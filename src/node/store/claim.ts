import { existsSync } from 'node:fs';
import { copyFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError, RunError } from '../../common/errors.ts';
import { createAtomically, explained, makeFolder, removeAbandonedDrafts, writeAtomically } from '../atomic-file.ts';
import type { PlannedRequest } from '../host.ts';
import { clearOutputs } from '../output/folder.ts';
import { keepEdits } from '../output/tuned-file.ts';
import { examine, type Standing } from './examine.ts';
import { type Manifest, MANIFEST_FILE, manifestFor, manifestText, requestIn } from './manifest.ts';
import { isOutdated, MANIFEST_FILES, readManifest } from './read-manifest.ts';
import { listParts, workPath } from './work-folder.ts';

/** Moves another experiment's trials to a new folder inside this one, where they are a whole store of their own. */
async function setAside(out: string, { foreign }: Standing): Promise<string | undefined> {
  const parts = listParts(out);
  if (!parts.some(({ unit }) => foreign.has(unit))) return undefined;
  let copy = 1;
  while (existsSync(join(out, `replaced-${copy}`))) copy++;
  const aside = join(out, `replaced-${copy}`);
  await makeFolder(workPath(aside));
  for (const name of MANIFEST_FILES.filter((name) => existsSync(join(out, name))))
    await explained(aside, copyFile(join(out, name), join(aside, name)));
  for (const { name, unit } of parts)
    await explained(aside, (foreign.has(unit) ? rename : copyFile)(workPath(out, name), workPath(aside, name)));
  return aside;
}

/**
 * The fields that must be equal for a manifest to be left as it is. The command is not one, since shards may spell it
 * differently.
 */
const essence = ({ version, revision, experiment, precision, baseline, cells }: Manifest): string =>
  JSON.stringify([version, revision, experiment, precision, baseline, cells.map(({ units }) => units)]);

function isUpToDate({ found, manifest }: Standing, out: string): boolean {
  if (typeof found !== 'object' || isOutdated(found) || essence(found) !== essence(manifest)) return false;
  const { directory, plugins } = requestIn(found, out);
  return [directory, ...plugins].every((path) => existsSync(path));
}

/**
 * Makes the folder this experiment's, and returns its manifest. No part is ever rewritten, so migrating a store is the
 * one atomic write of its manifest, and a kill leaves either the old store or the new.
 */
export async function claimFolder(
  out: string,
  planned: PlannedRequest,
  { force, onNotice }: { force?: boolean; onNotice?: (notice: string) => void },
): Promise<Manifest> {
  const { request, grid, guard } = planned;
  const wanted = guard(() => manifestFor(request, grid, out));
  const path = join(out, MANIFEST_FILE);
  for (;;) {
    const standing = await examine(out, wanted, planned);
    const { found, manifest, obstacle, notices } = standing;
    // Another process may have claimed the folder while it was examined.
    if (found === 'absent' && existsSync(path)) continue;
    if (obstacle && !force)
      throw new InputError(`${out} holds ${obstacle}. Choose another --out, or add --force to replace it.`);
    await makeFolder(workPath(out));
    await Promise.all([out, workPath(out)].map(removeAbandonedDrafts));
    if (obstacle) {
      await keepEdits(out, onNotice);
      const aside = await setAside(out, standing);
      await clearOutputs(out, typeof found === 'object' ? found.cells.map(({ id }) => id) : []);
      if (aside) onNotice?.(`The work that was replaced is kept in ${aside}. Delete that folder to be rid of it.`);
    }
    if (found === 'absent') {
      if (!(await createAtomically(path, manifestText(manifest)))) continue;
    } else if (obstacle || !isUpToDate(standing, out)) {
      if (typeof found === 'object' && isOutdated(found)) await found.keepCopy();
      await writeAtomically(path, manifestText(manifest));
    }
    for (const notice of notices) onNotice?.(notice);
    return manifest;
  }
}

/** Gives up a folder in which a run stored nothing, so that a corrected one needs no --force. */
export async function releaseIfEmpty(out: string): Promise<void> {
  if (listParts(out).length === 0) await rm(join(out, MANIFEST_FILE), { force: true });
}

/** Results are written only beside their own manifest. Another process may have replaced it since it was claimed. */
export async function requireStillClaimed(out: string, manifest: Manifest): Promise<void> {
  if (readManifest(out) === 'absent') await createAtomically(join(out, MANIFEST_FILE), manifestText(manifest));
  const found = readManifest(out);
  const idsOf = ({ cells }: Manifest): string => cells.flatMap(({ units }) => units.map(({ id }) => id)).join();
  if (typeof found === 'object' && !isOutdated(found) && idsOf(found) === idsOf(manifest)) return;
  throw new RunError(`Another process has taken ${out} for a different experiment. Choose another --out.`);
}
