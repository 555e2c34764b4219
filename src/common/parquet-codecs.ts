// The codecs of Parquet's pages, beside Snappy, which hyparquet has itself. They are taken file by file, because the
// entry of hyparquet-compressors starts WebAssembly as it loads, and driftarm must load where there is none.
import { decompress } from 'fzstd';
import type { Compressors } from 'hyparquet';
import { decompressBrotli } from 'hyparquet-compressors/src/brotli.js';
import { gunzip } from 'hyparquet-compressors/src/gzip.js';
import { decompressLz4, decompressLz4Raw } from 'hyparquet-compressors/src/lz4.js';

export const compressors: Compressors = {
  GZIP: (page, length) => gunzip(page, new Uint8Array(length)),
  BROTLI: decompressBrotli,
  ZSTD: (page) => decompress(page),
  LZ4: decompressLz4,
  LZ4_RAW: decompressLz4Raw,
};
