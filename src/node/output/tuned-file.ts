// The experiment that `tune` writes. Users edit it, so it is never replaced or removed with their edits in it.
import { existsSync, readFileSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { isRecord } from '../../params/validate.ts';
import { experimentText } from '../../report/run-report.ts';
import { type Request, requestIn } from '../store/manifest.ts';
import { readManifest } from '../store/read-manifest.ts';
import { isOurs, TUNED_FILE } from './folder.ts';

/** An experiment whose data files are named from another folder. */
function movedFiles(value: unknown, move: (file: string) => string, key = ''): unknown {
  if (typeof value === 'string') return /(^|\.)file$/.test(key) ? move(value) : value;
  if (Array.isArray(value)) return value.map((part) => movedFiles(part, move, key));
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).map(([field, part]) => [field, movedFiles(part, move, field)]))
    : value;
}

export function tunedText({ kind, experiment, directory, plugins }: Request, out: string): string {
  const moved = movedFiles(experiment, (file) => (isAbsolute(file) ? file : relative(out, resolve(directory, file))));
  const flags = `${kind === 'sweep' ? ' --out DIR' : ''}${plugins.length > 0 ? ' --plugin FILE' : ''}`;
  return `# Chosen by driftarm tune. To repeat its result: driftarm ${kind} ${TUNED_FILE}${flags}\n${experimentText(moved as object)}`;
}

/** The file's text, if `tune` wrote it, whatever has been done to it since. */
export const tunedTextIn = (out: string): string | undefined =>
  isOurs(out, TUNED_FILE) ? readFileSync(join(out, TUNED_FILE), 'utf8') : undefined;

/** What `tune` wrote for the experiment whose results the folder holds. */
export function storedTunedText(out: string): string | undefined {
  const manifest = readManifest(out);
  return typeof manifest === 'object' ? tunedText(requestIn(manifest, out), out) : undefined;
}

/** Gives the file another name if it is not as `tune` wrote it. */
export async function keepEdits(out: string, onNotice?: (notice: string) => void): Promise<void> {
  const text = tunedTextIn(out);
  if (text === undefined || text === storedTunedText(out)) return;
  let copy = 1;
  const kept = (): string => join(out, `tuned-edited-${copy}.yaml`);
  while (existsSync(kept())) copy++;
  await rename(join(out, TUNED_FILE), kept());
  onNotice?.(`${TUNED_FILE} had been edited, and is kept as ${kept()}.`);
}
