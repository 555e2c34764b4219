// The text of a user's data file, whether it is plain, gzip or Parquet.
import { InputError, messageOf } from './errors.ts';
import { gunzipped, isGzip } from './gzip.ts';
import { LIMITS } from './limits.ts';
import { isParquet, parquetText } from './parquet.ts';
import { decodedPieces } from './text.ts';

const NEWLINE = 10;

export interface Bytes {
  pieces(): Iterable<Uint8Array>;
  whole(): ArrayBuffer;
}

/** Gives the text from its start each time. A small file that would unpack to more than the limits is refused at once. */
export function dataText(bytes: Bytes, name: string, mostBytes: number): () => Iterable<string> {
  function requireWithin(size: number, rows = 0): void {
    if (size > mostBytes) throw new Error(`unpacked, it is larger than the limit of ${mostBytes / 2 ** 20} MiB`);
    if (rows > LIMITS.logRows + 1) throw new Error(`unpacked, it has more than the limit of ${LIMITS.logRows} rows`);
  }
  const named = (error: unknown, advice = ''): InputError =>
    error instanceof InputError ? error : new InputError(`Cannot read ${name}: ${messageOf(error)}.${advice}`);
  function* naming<T>(pieces: () => Iterable<T>, advice = ''): Generator<T> {
    try {
      yield* pieces();
    } catch (error) {
      throw named(error, advice);
    }
  }
  function requireSmallGzip(): void {
    let [size, rows] = [0, 0];
    for (const piece of gunzipped(bytes.pieces())) {
      for (let at = piece.indexOf(NEWLINE); at >= 0; at = piece.indexOf(NEWLINE, at + 1)) rows++;
      requireWithin((size += piece.length), rows);
    }
  }
  function* measuredParquet(file: ArrayBuffer): Generator<string> {
    let size = 0;
    for (const piece of parquetText(file, requireWithin)) {
      requireWithin((size += piece.length));
      yield piece;
    }
  }

  const [start = new Uint8Array()] = bytes.pieces();
  if (isParquet(start)) {
    const file = bytes.whole();
    return () =>
      naming(
        () => measuredParquet(file),
        ' Save the Parquet file again, with only the rows and columns that you need.',
      );
  }
  if (!isGzip(start)) return () => decodedPieces(bytes.pieces(), name);
  // Unpacking is far quicker than parsing and keeps nothing, so the limits are checked first.
  try {
    requireSmallGzip();
  } catch (error) {
    throw named(error);
  }
  return () =>
    decodedPieces(
      naming(() => gunzipped(bytes.pieces())),
      name,
    );
}
