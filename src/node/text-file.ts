import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { codeOf, InputError, messageOf } from '../common/errors.ts';
import { LIMITS } from '../common/limits.ts';
import { remembered } from '../common/remembered.ts';
import { decodedPieces, decodeText } from '../common/text.ts';
import type { Files } from '../experiment/recipe.ts';

const PIECE_BYTES = 2 ** 18;

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
};

function* bytesOf(path: string, mostBytes: number): Generator<Uint8Array> {
  let file: number | undefined;
  try {
    const { size } = statSync(path);
    file = openSync(path, 'r');
    for (let read = 0; Math.max(size, read) <= mostBytes;) {
      const bytes = new Uint8Array(PIECE_BYTES);
      const count = readSync(file, bytes);
      if (count === 0) return;
      read += count;
      yield bytes.subarray(0, count);
    }
    throw new Error(`it is larger than the limit of ${mostBytes / 2 ** 20} MiB`);
  } catch (error) {
    throw new InputError(`Cannot read ${path}: ${REASONS[codeOf(error) ?? ''] ?? messageOf(error)}.`);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** Reads a user's file, with every line ending as \n. */
export const readText = (path: string, mostBytes: number): string =>
  decodeText(Buffer.concat([...bytesOf(path, mostBytes)]), path);

export function filesIn(directory = '.'): Files {
  const sources = new Map<string, Iterable<string>>();
  /** A pipe can be read only once, so it is kept. */
  const open = (path: string, mostBytes: number): Iterable<string> =>
    statSync(path, { throwIfNoEntry: false })?.isFile()
      ? { [Symbol.iterator]: () => decodedPieces(bytesOf(path, mostBytes), path) }
      : [readText(path, mostBytes)];
  const readPieces = (file: string, mostBytes: number): Iterable<string> =>
    remembered(sources, `${mostBytes} ${file}`, () => open(resolve(directory, file), mostBytes));
  return { directory, readPieces, readText: (file) => [...readPieces(file, LIMITS.tableBytes)].join('') };
}
