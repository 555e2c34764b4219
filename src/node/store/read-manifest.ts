// Finds a folder's manifest, in today's format or an earlier one.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../common/errors.ts';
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
  return manifestSchema.safeParse(content).data ?? fromFormat1(content, out) ?? 'damaged';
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
