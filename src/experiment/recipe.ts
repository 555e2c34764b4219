import isEqual from 'fast-deep-equal';
import type { z } from 'zod';
import type { DataFile } from '../bandit/environment.ts';
import { InputError } from '../common/errors.ts';
import { LIMITS } from '../common/limits.ts';
import { remembered } from '../common/remembered.ts';
import type { Definition } from '../params/definition.ts';
import { isRecord } from '../params/validate.ts';
import { type Catalogue, type CatalogueEntry, checkSpec, type FullSpec, type ValuesByType } from './catalogue.ts';

/** Where an experiment's data files come from. */
export interface Files {
  /** The folder that file names are relative to. */
  readonly directory: string;
  readText(file: string): string;
  /** The same text in pieces. Without this, a file is read whole. */
  readPieces?(file: string, mostBytes: number): Iterable<string>;
}

export const NO_FILES: Files = {
  directory: '.',
  readText(file) {
    throw new InputError(`Cannot read ${file}: there are no files here.`);
  },
};

const openFiles = new WeakMap<Files, Map<string, DataFile>>();

/** Opens a data file. One name gives one object for the life of `files`, so that a file is parsed only once. */
export function openData(files: Files, name: string, mostBytes: number = LIMITS.tableBytes): DataFile {
  const made = new Map<string, unknown>();
  return remembered(
    remembered(openFiles, files, () => new Map<string, DataFile>()),
    `${mostBytes} ${name}`,
    () => ({
      name,
      pieces: () => files.readPieces?.(name, mostBytes) ?? [files.readText(name)],
      remember: <T>(key: unknown, make: () => T) => remembered(made, JSON.stringify(key), make) as T,
    }),
  );
}

/** Notes all that goes into a model as it is built, so that a store can tell when it is asked for the same again. */
export class Recipe {
  readonly entries = new Set<CatalogueEntry>();
  readonly data = new Set<DataFile>();
  readonly #checked = new Map<unknown, { definition: Definition; spec: FullSpec }>();

  constructor(
    readonly catalogue: Catalogue,
    readonly files: Files = NO_FILES,
  ) {}

  /** Checks a spec, and notes it. */
  use<D extends Definition & CatalogueEntry>(
    definitions: readonly D[],
    kind: string,
    given: unknown,
    common?: z.ZodRawShape,
  ) {
    const checked = checkSpec(definitions, kind, given, common);
    this.entries.add(checked.definition);
    if (isRecord(given)) this.#checked.set(given, checked);
    return checked;
  }

  open(name: string, mostBytes?: number): DataFile {
    const file = openData(this.files, name, mostBytes);
    this.data.add(file);
    return file;
  }

  readText(name: string): string {
    const file = this.open(name);
    return file.remember('text', () => [...file.pieces()].join(''));
  }

  /**
   * One spelling for all the ways to write a spec that was used: no label, no parameter at its default, and fields in
   * order. A parameter that a later release adds therefore changes nothing. `omitted` has more values to leave out.
   */
  canonical(value: unknown, omitted: readonly ValuesByType[] = []): unknown {
    if (Array.isArray(value)) return value.map((part) => this.canonical(part, omitted));
    if (!isRecord(value)) return value;
    const checked = this.#checked.get(value);
    const isIdle = (field: string, given: unknown): boolean => {
      const schema = checked?.definition.params.shape[field] as z.ZodType | undefined;
      const idle = [
        schema?.safeParse(undefined).data,
        ...omitted.map((byType) => checked && byType[checked.spec.type]?.[field]),
      ];
      return given === undefined || (!!checked && field === 'label') || idle.some((one) => isEqual(given, one));
    };
    const fields = Object.entries(checked?.spec ?? value)
      .map(([field, part]) => [field, this.canonical(part, omitted)] as const)
      .filter(([field, part]) => !isIdle(field, part))
      .sort(([a], [b]) => (a < b ? -1 : 1));
    return checked && fields.length === 1 ? checked.spec.type : Object.fromEntries(fields);
  }
}
