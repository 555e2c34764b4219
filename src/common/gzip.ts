import { Inflate } from 'pako';

/** Packed bytes are taken this many at a time, since each can stand for a thousand. */
const SLICE = 2 ** 13;
const PIECE_BYTES = 2 ** 18;

export const isGzip = (start: Uint8Array): boolean => start[0] === 0x1f && start[1] === 0x8b;

/** Unpacks gzip a piece at a time. */
export function* gunzipped(packed: Iterable<Uint8Array>): Generator<Uint8Array> {
  const ready: Uint8Array[] = [];
  let inflater: Inflate | undefined;
  for (const piece of packed) {
    for (let from = 0; from < piece.length; from += SLICE) {
      // Files that were joined have several streams.
      if (!inflater || inflater.ended) inflater = new Inflate({ chunkSize: PIECE_BYTES });
      inflater.onData = (bytes) => void ready.push(bytes);
      inflater.push(piece.subarray(from, from + SLICE));
      if (inflater.err) throw new Error(`its gzip is damaged (${inflater.msg})`);
      yield* ready.splice(0);
    }
  }
  if (!inflater?.ended) throw new Error('its gzip is cut short');
}
