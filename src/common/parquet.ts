// A Parquet file as tab-separated text. The library's own entry reads asynchronously and a whole column at once, while a
// model is built without waiting and in bounded memory. So this takes its pages one by one, and pins its version.
import type { ColumnMetaData, DecodedArray, ParquetParsers, SchemaElement } from 'hyparquet';
import { parquetHeader, readPage } from 'hyparquet/src/column.js';
import { convert, DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { parquetMetadata } from 'hyparquet/src/metadata.js';
import { getSchemaPath, isFlatColumn } from 'hyparquet/src/schema.js';
import { filled } from './arrays.ts';
import { compressors } from './parquet-codecs.ts';

const PIECE_LENGTH = 2 ** 14;
const MOST_PAGE = { bytes: 2 ** 28, values: 2 ** 24 };

export const isParquet = (start: Uint8Array): boolean => String.fromCharCode(...start.subarray(0, 4)) === 'PAR1';

const dayOf = (days: number): string => new Date(86_400_000 * days).toISOString().slice(0, 10);
const TWO_DIGITS = filled(60, (count) => String(count).padStart(2, '0'));

/** Writes times that count this many digits below a second. A Date would drop those below a millisecond. */
function timeWriter(digits: number): (time: bigint) => string {
  const [perSecond, perDay] = [10 ** digits, 86_400n * 10n ** BigInt(digits)];
  let day = { start: 0n, text: dayOf(0) };
  return (time) => {
    if (time < day.start || time - day.start >= perDay) {
      const start = time - (((time % perDay) + perDay) % perDay);
      day = { start, text: dayOf(Number(start / perDay)) };
    }
    const within = Number(time - day.start);
    const [clock, rest] = [Math.floor(within / perSecond), within % perSecond];
    const fraction = rest === 0 ? '' : `.${String(rest).padStart(digits, '0')}`;
    return `${day.text} ${TWO_DIGITS[Math.floor(clock / 3600)]}:${TWO_DIGITS[Math.floor(clock / 60) % 60]}:${TWO_DIGITS[clock % 60]}${fraction}`;
  };
}

const TIME_WRITERS = { MILLIS: timeWriter(3), MICROS: timeWriter(6), NANOS: timeWriter(9) };
const parsers: ParquetParsers = {
  ...DEFAULT_PARSERS,
  timestampFromMilliseconds: TIME_WRITERS.MILLIS,
  timestampFromMicroseconds: TIME_WRITERS.MICROS,
  timestampFromNanoseconds: TIME_WRITERS.NANOS,
  dateFromDays: dayOf,
};

function cellOf(value: unknown): string {
  if (typeof value === 'string') return /["\t\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value;
  return typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean' ? String(value) : '';
}

/** Returns a function that gives the next cell of a column, in one group of rows. */
function cellsOf(file: ArrayBuffer, schema: SchemaElement[], column: ColumnMetaData): () => string {
  const schemaPath = getSchemaPath(schema, column.path_in_schema);
  const { element: declared } = schemaPath[schemaPath.length - 1];
  // Times stay numbers until their row is written, since a page of strings would outlive V8's young generation.
  const ofTime = declared.logical_type?.type === 'TIMESTAMP' ? TIME_WRITERS[declared.logical_type.unit] : undefined;
  const element = ofTime ? { ...declared, logical_type: undefined, converted_type: undefined } : declared;
  const decoder = { ...column, pathInSchema: column.path_in_schema, schemaPath, element, parsers, compressors };
  const start = Number(column.dictionary_page_offset ?? 0) || Number(column.data_page_offset);
  const reader = { view: new DataView(file, start, Number(column.total_compressed_size)), offset: 0 };
  let dictionary: DecodedArray | undefined;
  let [page, place]: [ArrayLike<unknown>, number] = [[], 0];
  return () => {
    while (place === page.length) {
      const header = parquetHeader(reader);
      const values =
        (header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header)?.num_values ?? 0;
      if (header.uncompressed_page_size > MOST_PAGE.bytes || values > MOST_PAGE.values)
        throw new Error(
          `one of its pages is larger than the limit of ${MOST_PAGE.bytes / 2 ** 20} MiB or ${MOST_PAGE.values} values`,
        );
      const { data = [] } = readPage(reader, header, decoder, dictionary, 0);
      if (header.type === 'DICTIONARY_PAGE') dictionary = convert(data, decoder);
      else [page, place] = [data, 0];
    }
    const value = page[place++];
    return ofTime && typeof value === 'bigint' ? ofTime(value) : cellOf(value);
  };
}

/** Columns of lists or records are left out. `requireWithin` is told the file's own account of its size. */
export function* parquetText(
  file: ArrayBuffer,
  requireWithin: (bytes: number, rows: number) => void,
): Generator<string> {
  const { schema, row_groups: groups, num_rows: rows } = parquetMetadata(file);
  requireWithin(
    groups.reduce((bytes, group) => bytes + Number(group.total_byte_size), 0),
    Number(rows),
  );
  for (const [place, group] of groups.entries()) {
    const columns = group.columns
      .flatMap((chunk) => chunk.meta_data ?? [])
      .filter((column) => isFlatColumn(getSchemaPath(schema, column.path_in_schema)));
    const cells = columns.map((column) => cellsOf(file, schema, column));
    let text = place === 0 ? `${columns.map((column) => cellOf(column.path_in_schema[0])).join('\t')}\n` : '';
    for (let left = Number(group.num_rows); left > 0; left--) {
      for (let i = 0; i < cells.length; i++) text += cells[i]() + (i + 1 < cells.length ? '\t' : '\n');
      if (text.length < PIECE_LENGTH) continue;
      yield text;
      text = '';
    }
    yield text;
  }
}
