// Bytes as text. The docs promise UTF-8, UTF-16 and Windows-1252, with or without a byte-order mark.
import { detect } from 'jschardet';
import { InputError } from './errors.ts';

const detectEncodings = ['ascii', 'utf-8', 'utf-8-sig', 'utf-16', 'utf-16-le', 'utf-16-be', 'windows-1252'];

/** A decoder for a file that starts with these bytes. */
function decoderFor(start: Uint8Array = new Uint8Array()) {
  const { encoding } = detect(start, { detectEncodings });
  // TextDecoder has other names for the encodings, and must be told the byte order.
  const labels: Record<string, string> = {
    'UTF-16': start[0] === 0xfe ? 'utf-16be' : 'utf-16le',
    'utf-16-le': 'utf-16le',
    'utf-16-be': 'utf-16be',
    'Windows-1252': 'windows-1252',
  };
  // The detector reads only the first 200 kB, so later bytes that do not fit are an error. It gives no encoding for a
  // binary file, which is left for the parser to name.
  return new TextDecoder(labels[encoding ?? ''] ?? 'utf-8', { fatal: encoding !== null });
}

/** A file's text in pieces, with every line ending as \n. */
export function* decodedPieces(bytes: Iterable<Uint8Array>, name: string): Generator<string> {
  let decoder: ReturnType<typeof decoderFor> | undefined;
  const decode = (piece?: Uint8Array): string => {
    decoder ??= decoderFor(piece);
    // Streaming is several times slower, and UTF-8 needs it only where a piece may end within a character.
    const stream = piece !== undefined && (decoder.encoding !== 'utf-8' || piece[piece.length - 1] > 127);
    try {
      return decoder.decode(piece, { stream });
    } catch {
      throw new InputError(
        `${name} starts as ${decoder.encoding.toUpperCase()}, but does not go on so. Save it as UTF-8.`,
      );
    }
  };
  let endedInReturn = false;
  for (const piece of bytes) {
    const text = decode(piece);
    yield (endedInReturn ? text.replace(/^\n/, '') : text).replace(/\r\n?/g, '\n');
    endedInReturn = text.endsWith('\r');
  }
  yield decode();
}

export const decodeText = (bytes: Uint8Array, name: string): string => [...decodedPieces([bytes], name)].join('');
