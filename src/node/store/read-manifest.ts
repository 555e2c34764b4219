// Finds a folder's manifest, in today's format or an earlier one.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../common/errors.ts';
import type { LogFacts } from '../../environments/logs/facts.ts';
import { SHOWN_OF_REPLAY } from '../../experiment/evaluation.ts';
import type { Outline } from '../../experiment/outline.ts';
import { isRecord } from '../../params/validate.ts';
import { FORMAT_1_COPY, fromFormat1 } from './format-1/manifest.ts';
import {
  type Manifest,
  MANIFEST_FILE,
  manifestContent,
  manifestSchema,
  type OutdatedManifest,
  STORE_FORMAT,
} from './manifest.ts';

export type FoundManifest = Manifest | OutdatedManifest;

/** The folder's manifest, then the copies that upgrades have kept of earlier ones. */
export const MANIFEST_FILES = [MANIFEST_FILE, FORMAT_1_COPY];

export const isOutdated = (found: FoundManifest): found is OutdatedManifest => 'upgraded' in found;

/** Release 0.2.0 replayed every log, and kept its facts under `replay`. */
function withLogFacts(cell: Manifest['cells'][number]): typeof cell {
  const { replay, ...outline } = cell.outline as Outline & { replay?: Omit<LogFacts<'replay'>, 'method'> };
  return replay
    ? { ...cell, outline: { ...outline, log: { method: 'replay', ...replay }, shownAs: SHOWN_OF_REPLAY } }
    : cell;
}

export function readManifest(out: string, name = MANIFEST_FILE): FoundManifest | 'absent' | 'damaged' {
  const path = join(out, name);
  if (!existsSync(path)) return 'absent';
  let content: unknown;
  try {
    content = manifestContent(readFileSync(path, 'utf8'));
  } catch {
    return 'damaged';
  }
  if (isRecord(content) && typeof content.format === 'number' && content.format > STORE_FORMAT) {
    throw new InputError(
      `${out} is in store format ${content.format}, and this release reads up to ${STORE_FORMAT}. Upgrade driftarm, or choose another folder.`,
    );
  }
  const manifest = manifestSchema.safeParse(content).data;
  return manifest ? { ...manifest, cells: manifest.cells.map(withLogFacts) } : (fromFormat1(content, out) ?? 'damaged');
}

/** The newest of the folder's earlier manifests that can be read. */
export const earlierManifest = (out: string): FoundManifest | undefined =>
  MANIFEST_FILES.slice(1)
    .map((name) => readManifest(out, name))
    .find((found) => typeof found === 'object');

export function requireManifest(out: string): FoundManifest {
  const manifest = readManifest(out);
  if (typeof manifest === 'object') return manifest;
  throw new InputError(
    manifest === 'absent'
      ? `${out} holds no stored work: there is no ${join(out, MANIFEST_FILE)}.`
      : `${join(out, MANIFEST_FILE)} is damaged. Run the original command again, which restores it and keeps the finished work.`,
  );
}
