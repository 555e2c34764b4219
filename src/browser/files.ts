import { InputError, messageOf } from '../common/errors.ts';
import { LIMITS } from '../common/limits.ts';
import type { Files } from '../experiment/recipe.ts';
import { firstFew } from '../params/describe.ts';
import { isRecord } from '../params/validate.ts';

/** Data files, by the names that an experiment has for them. A list of `File`s, as a form gives, goes by their own. */
export type DataFiles = Readonly<Record<string, string | Blob>> | Iterable<File>;

/** A file's text as the command line reads it, with every line ending as \n. */
export async function textOf(name: string, content: string | Blob, mostBytes: number): Promise<string> {
  try {
    const blob = new Blob([content]);
    if (blob.size > mostBytes) throw new Error(`it is larger than the limit of ${mostBytes / 2 ** 20} MiB`);
    // The readers are over a megabyte, so a page fetches them only when it has a file to read.
    const { dataText } = await import('../common/data-text.ts');
    const bytes = await blob.arrayBuffer();
    return [...dataText({ pieces: () => [new Uint8Array(bytes)], whole: () => bytes }, name, mostBytes)()].join('');
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`Cannot read ${name}: ${messageOf(error).replace(/\.$/, '')}.`);
  }
}

function namedContents(files: unknown): [string, string | Blob][] {
  const named = (file: unknown): [string, unknown] => (file instanceof File ? [file.name, file] : ['', undefined]);
  const entries =
    typeof files === 'object' && files !== null && Symbol.iterator in files
      ? Array.from(files as Iterable<unknown>, named)
      : isRecord(files) && !(files instanceof Blob) && Object.entries(files);
  const isContent = (entry: [string, unknown]): entry is [string, string | Blob] =>
    typeof entry[1] === 'string' || entry[1] instanceof Blob;
  if (entries && entries.every(isContent)) return entries;
  throw new InputError('files: must be a list of Files, or a mapping from names to text or Blobs.');
}

/** Reads all the files now, since a model is built without waiting. */
export async function filesFrom(given: DataFiles = {}): Promise<Files> {
  const texts = new Map<string, string>();
  for (const [name, content] of namedContents(given)) {
    if (texts.has(name)) throw new InputError(`files: two are named ${name}.`);
    texts.set(name, await textOf(name, content, LIMITS.tableBytes));
  }
  const others =
    texts.size > 0 ? `it is not among the files given (${firstFew([...texts.keys()])})` : 'no files were given';
  return {
    directory: '.',
    readText(file) {
      const text = texts.get(file);
      if (text === undefined) throw new InputError(`Cannot read ${file}: ${others}.`);
      return text;
    },
  };
}
