import { createHash } from 'node:crypto';
import { InputError } from '../../common/errors.ts';
import { ExactSums } from '../../statistics/exact-sums.ts';
import type { Part } from '../../study/store.ts';
import type { CurveShape } from '../../tensor/program.ts';

const PART_FORMAT = 2;

interface Header extends Pick<Part, 'firstTrial' | 'backend' | 'checked' | 'seconds'> {
  readonly trials: number;
  readonly slots: number;
  /** Which bins of the sums are in use. */
  readonly bins: readonly number[];
  /** The number of curves whose final values follow. */
  readonly curves: number;
  // An earlier format may lack the fields from here on.
  readonly format?: number;
  readonly names?: readonly CurveShape[];
  readonly earned?: { readonly remainder: string; readonly trials: number };
  /** The number of values in the trials' whole curves. */
  readonly wholeCurves?: number;
}

/** A part as a file holds it. */
export interface StoredPart extends Omit<Part, 'earned'> {
  readonly earned?: Part['earned'];
  readonly names?: readonly CurveShape[];
}

const CHECKSUM_LENGTH = 64;

/** The name is part of the checksum, so a file under another's name counts as damaged. */
const checksum = (name: string, body: Uint8Array): string =>
  createHash('sha256').update(name).update(body).digest('hex');

/**
 * A SHA-256 in hexadecimal, a line of JSON, the bins of the sums, the trials' expected rewards as float64, any whole
 * curves, then each scalar curve's final values as float32.
 */
export function encodePart(
  name: string,
  { firstTrial, backend, checked, seconds, sums, finals, earned, names, wholeCurves }: StoredPart,
): Buffer {
  const header: Header = {
    ...{ format: PART_FORMAT, names, firstTrial, trials: sums.trials, slots: sums.slots, backend, checked, seconds },
    curves: finals.length,
    wholeCurves: wholeCurves?.length,
    bins: sums.bins.flatMap((words, bin) => (words ? [bin] : [])),
    earned: earned && { remainder: String(earned.remainder), trials: earned.byTrial.length },
  };
  const arrays = [...sums.bins, earned?.byTrial, wholeCurves, ...finals].filter((array) => array !== undefined);
  const bytes = Buffer.concat([
    Buffer.alloc(CHECKSUM_LENGTH),
    Buffer.from(`${JSON.stringify(header)}\n`),
    ...arrays.map(({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength)),
  ]);
  bytes.write(checksum(name, bytes.subarray(CHECKSUM_LENGTH)), 'latin1');
  return bytes;
}

export const isIntact = (name: string, bytes: Buffer): boolean =>
  bytes.toString('latin1', 0, CHECKSUM_LENGTH) === checksum(name, bytes.subarray(CHECKSUM_LENGTH));

export function decodePart(bytes: Buffer): StoredPart {
  const end = bytes.indexOf('\n');
  const header = JSON.parse(bytes.toString('utf8', CHECKSUM_LENGTH, end)) as Header;
  const { format = 1, names, firstTrial, backend, checked, seconds, curves } = header;
  if (format > PART_FORMAT) throw new InputError(`Some stored trials are in format ${format}. Upgrade driftarm.`);
  let position = end + 1;
  const take = (size = bytes.length): ArrayBuffer =>
    new Uint8Array(bytes.subarray(position, (position += size))).buffer;
  const sums = new ExactSums(header.slots);
  for (const bin of header.bins) sums.bins[bin] = new BigInt64Array(take(3 * 8 * header.slots));
  sums.trials = header.trials;
  const earned = header.earned && {
    remainder: BigInt(header.earned.remainder),
    byTrial: new Float64Array(take(8 * header.earned.trials)),
  };
  const wholeCurves = header.wholeCurves ? new Float32Array(take(4 * header.wholeCurves)) : undefined;
  const values = new Float32Array(take());
  const kept = values.length / curves;
  const finals = Array.from({ length: curves }, (_, curve) => values.subarray(curve * kept, (curve + 1) * kept));
  return { firstTrial, backend, checked, seconds, sums, finals, earned, names, wholeCurves };
}
