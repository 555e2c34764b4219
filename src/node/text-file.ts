import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Bytes, dataText } from '../common/data-text.ts';
import { codeOf, InputError, messageOf } from '../common/errors.ts';
import { LIMITS } from '../common/limits.ts';
import { remembered } from '../common/remembered.ts';
import { decodeText } from '../common/text.ts';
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

/** A pipe can be read only once, so it is kept. */
function sourceOf(path: string, mostBytes: number): Bytes {
  const kept = statSync(path, { throwIfNoEntry: false })?.isFile()
    ? undefined
    : [Buffer.concat([...bytesOf(path, mostBytes)])];
  const pieces = (): Iterable<Uint8Array> => kept ?? bytesOf(path, mostBytes);
  return { pieces, whole: () => new Uint8Array(Buffer.concat([...pieces()])).buffer };
}

export function filesIn(directory = '.'): Files {
  const sources = new Map<string, () => Iterable<string>>();
  function readPieces(file: string, mostBytes: number): Iterable<string> {
    const path = resolve(directory, file);
    return remembered(sources, `${mostBytes} ${file}`, () => dataText(sourceOf(path, mostBytes), path, mostBytes))();
  }
  return { directory, readPieces, readText: (file) => [...readPieces(file, LIMITS.tableBytes)].join('') };
}
