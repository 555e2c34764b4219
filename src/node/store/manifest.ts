import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { z } from 'zod';
import { VERSION } from '../../common/version.ts';
import type { Catalogue, Plugin } from '../../experiment/catalogue.ts';
import type { Files } from '../../experiment/recipe.ts';
import { latestRevision } from '../../experiment/revisions.ts';
import { isRecord } from '../../params/validate.ts';
import type { Grid } from '../../study/sweep/grid.ts';
import type { Cell } from '../../study/unit.ts';
import { storedCell, type StoredUnit } from './identity.ts';

export const STORE_FORMAT = 2;
export const MANIFEST_FILE = 'manifest.json';

/** A path kept both ways, so that it is found whether the results move alone or with their project. */
const place = z.object({ absolute: z.string(), relative: z.string() });
type Place = z.output<typeof place>;

/** The fields that every format has. */
export const requestFields = z.object({
  version: z.string(),
  kind: z.enum(['run', 'sweep']),
  command: z.string(),
  /** As the user gave it, with flags applied and `sweep` kept. */
  experiment: z.record(z.string(), z.unknown()),
  precision: z.number().optional(),
  baseline: z.string().optional(),
  directory: place,
  plugins: z.array(place),
});

const cellShape = z.object({
  id: z.string(),
  outline: z.object({ experiment: z.object({}), policies: z.array(z.object({ curves: z.array(z.unknown()) })) }),
  units: z.array(z.object({ id: z.string(), request: z.string(), steps: z.number(), cost: z.number() })),
});

export const manifestSchema = requestFields.extend({
  format: z.literal(STORE_FORMAT),
  /** The revision of the release that last wrote it. */
  revision: z.number(),
  /** The paths of each axis that makes cells. */
  axes: z.array(z.array(z.string())),
  cells: z.array(z.custom<Cell<StoredUnit>>((cell) => cellShape.safeParse(cell).success)),
  /** By a unit's id, other names that its parts go by. */
  aliases: z.record(z.string(), z.array(z.string())),
  /** Units with inherited ids that the grid has moved away from. They are matched again if it comes back. */
  unclaimed: z.array(z.object({ id: z.string(), request: z.string(), steps: z.number(), cost: z.number() })),
});

/** What an --out folder is for. It is enough to carry on with no other argument, and to merge with no model. */
export type Manifest = z.output<typeof manifestSchema>;
type StoredRequest = z.output<typeof requestFields>;

/** A manifest in an earlier format. It says what was asked, and gives today's once its experiment is planned again. */
export interface OutdatedManifest extends StoredRequest {
  readonly cells: readonly { readonly id: string }[];
  /** Whether it may have been left by a run that failed at the start, so that without trials it claims nothing. */
  readonly mayBeStray: boolean;
  upgraded(catalogue: Catalogue, files: Files): Manifest;
  /** `upgraded`, for merging, where the plugins and data files may be gone. */
  upgradedAsFound(plugins?: readonly Plugin[]): Promise<Manifest>;
  /** Writes it under another name, before today's takes its place. */
  keepCopy(): Promise<void>;
}

const placeOf = (path: string, out: string): Place => ({ absolute: resolve(path), relative: relative(out, path) });

const locate = (stored: Place, out: string): string =>
  existsSync(stored.absolute) ? stored.absolute : resolve(out, stored.relative);

/** What a user asked for. */
export interface Request extends Pick<Manifest, 'kind' | 'command' | 'experiment' | 'precision' | 'baseline'> {
  readonly directory: string;
  readonly plugins: readonly Plugin[];
}

export const manifestFor = (request: Request, { axes, cells }: Grid, out: string): Manifest => ({
  format: STORE_FORMAT,
  version: VERSION,
  revision: latestRevision(),
  ...request,
  directory: placeOf(request.directory, out),
  plugins: request.plugins.filter((plugin) => typeof plugin === 'string').map((path) => placeOf(path, out)),
  axes,
  cells: cells.map(storedCell),
  aliases: {},
  unclaimed: [],
});

export const requestIn = (
  { kind, command, experiment, precision, baseline, directory, plugins }: StoredRequest,
  out: string,
): Omit<Request, 'plugins'> & { plugins: string[] } => ({
  ...{ kind, command, experiment, precision, baseline },
  directory: locate(directory, out),
  plugins: plugins.map((plugin) => locate(plugin, out)),
});

/** Every cell repeats the lists that do not vary, such as the arms' means. One this long is written once. */
const LONG_LIST = 256;
const LIST = 'list in this manifest';

export function manifestText(manifest: Manifest): string {
  const positions = new Map<string, number>();
  const once = (key: string, value: unknown): unknown => {
    if (!Array.isArray(value) || value.length < LONG_LIST || ['cells', 'units', 'variants', 'policies'].includes(key))
      return value;
    const text = JSON.stringify(value);
    if (!positions.has(text)) positions.set(text, positions.size);
    return { [LIST]: positions.get(text) };
  };
  const body = JSON.stringify(manifest, once);
  return `${body.slice(0, -1)},"lists":[${[...positions.keys()].join(',')}]}\n`;
}

export function manifestContent(text: string): unknown {
  const content: unknown = JSON.parse(text);
  const lists: unknown[] = isRecord(content) && Array.isArray(content.lists) ? content.lists : [];
  if (lists.length === 0) return content;
  return JSON.parse(text, (_, value: unknown) =>
    isRecord(value) && LIST in value ? lists[Number(value[LIST])] : value,
  );
}
