// What files that are dropped on the page do to its experiment. One that cannot be used changes nothing.
import { textOf } from '../../browser/files.ts';
import { messageOf } from '../../common/errors.ts';
import { LIMITS } from '../../common/limits.ts';
import { parseExperiment } from '../../experiment/yaml.ts';
import { isRecord } from '../../params/validate.ts';
import type { Problem } from '../protocol.ts';
import { isExampleFile, onData } from './environments.ts';
import { readExperiment, type Values, withExperiment, writeExperiment } from './experiment-text.ts';

/** The experiment, and the text of each data file by its name. */
export interface Work {
  readonly text: string;
  readonly texts: ReadonlyMap<string, string>;
}

/** Work to go on with, and what to tell the visitor of it. */
export type Opened = Work & { readonly note: string };

/** Why nothing was changed, and perhaps a larger change that the visitor may ask for. */
export type Declined = { readonly reason: string; readonly offer?: Opened & { readonly label: string } };

/** What is wrong with an experiment's environment. */
export type Check = (work: Work) => Promise<readonly Problem[]>;

/** The data files that an experiment names, at any depth. */
export function filesNamed(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const own = 'file' in value && typeof value.file === 'string' ? [value.file] : [];
  return [...new Set([...own, ...Object.values(value).flatMap(filesNamed)])];
}

function renamed(value: unknown, names: ReadonlyMap<unknown, string>): unknown {
  if (Array.isArray(value)) return value.map((part) => renamed(part, names));
  if (!isRecord(value)) return value;
  const own = (field: string, part: unknown) => (field === 'file' ? (names.get(part) ?? part) : renamed(part, names));
  return Object.fromEntries(Object.entries(value).map(([field, part]) => [field, own(field, part)]));
}

export const baseName = (path: string): string => path.split(/[/\\]/).at(-1) ?? path;

const isExperiment = ({ name }: File): boolean => /\.(ya?ml|json)$/i.test(name);

const WHAT_WOULD_DO =
  'The page takes a table with a column for each arm or a log with a row for each event, as CSV, JSON Lines or Parquet; or an experiment in YAML or JSON.';

const unusedNote = (files: readonly File[]): string =>
  files.length > 0 ? ` It has no place for ${files.map(({ name }) => name).join(' or ')}.` : '';

/**
 * For each path in an experiment, the file that stands for it. A browser knows no file's folder, so a file matches any
 * path that ends in its name. The others take the places of files that are missing, or else of the first.
 */
function placed(files: readonly File[], experiment: Values, { texts }: Work, mayReplace: boolean): Map<string, File> {
  const paths = filesNamed(experiment);
  const places = new Map(
    paths.flatMap((path) => files.filter(({ name }) => name === baseName(path)).map((file) => [path, file])),
  );
  const spare = files.filter((file) => ![...places.values()].includes(file));
  const missing = paths.filter((path) => !places.has(path) && !texts.has(path));
  const vacant = missing.length === 0 && places.size === 0 && mayReplace ? paths.slice(0, 1) : missing;
  vacant.slice(0, spare.length).forEach((path, i) => places.set(path, spare[i]));
  return places;
}

/** A file keeps a path that ends in its name, but never an example's: after a reload, the example would run in its place. */
async function withFiles({ text, texts }: Work, experiment: Values, places: ReadonlyMap<string, File>): Promise<Work> {
  const [names, read] = [new Map<string, string>(), new Map(texts)];
  for (const [path, file] of places) {
    const name = baseName(path) === file.name && !isExampleFile(path) ? path : file.name;
    names.set(path, name);
    read.set(name, await textOf(file.name, file, LIMITS.tableBytes));
  }
  const isRenamed = [...names].some(([path, name]) => path !== name);
  return { text: isRenamed ? withExperiment(text, renamed(experiment, names) as Values) : text, texts: read };
}

async function withExperimentFile(source: File, others: readonly File[], now: Work): Promise<Opened | Declined> {
  const given = await textOf(source.name, source, LIMITS.experimentBytes);
  const note = `Opened ${source.name}.`;
  try {
    const experiment = parseExperiment(given, source.name);
    if (!('environment' in experiment)) throw new Error(`${source.name} has no environment. ${WHAT_WOULD_DO}`);
    // A result holds its experiment among much else.
    const work = { ...now, text: /\.json$/i.test(source.name) ? writeExperiment(experiment) : given };
    const places = placed(
      others.filter((file) => !isExperiment(file)),
      experiment,
      now,
      false,
    );
    const unused = others.filter((file) => ![...places.values()].includes(file));
    return { ...(await withFiles(work, experiment, places)), note: note + unusedNote(unused) };
  } catch (error) {
    return { reason: messageOf(error), offer: { ...now, text: given, note, label: 'Edit it here' } };
  }
}

async function withDataFiles(files: readonly File[], now: Work, check: Check): Promise<Opened | Declined> {
  const experiment = readExperiment(now.text);
  if (!experiment) return { reason: 'Mend the YAML first, so that the file has an experiment to go into.' };
  const places = placed(files, experiment, now, true);
  const used = places.size > 0 ? [...new Set(places.values())] : [files[0]];
  const [{ name }, unused] = [used[0], unusedNote(files.filter((file) => !used.includes(file)))];
  const asNew = async (environment: Values): Promise<Opened> => ({
    text: withExperiment(now.text, onData(experiment, environment)),
    texts: new Map([...now.texts, [name, await textOf(name, used[0], LIMITS.tableBytes)]]),
    note: `The environment is now all of ${name}, as a ${String(environment.type)}.${unused}`,
  });
  const asTable = await asNew({ type: 'table', file: name });
  const opened =
    places.size > 0
      ? {
          ...(await withFiles(now, experiment, places)),
          note: `The experiment now reads ${name}, with the same settings.${unused}`,
        }
      : asTable;
  // A file that was asked for by name replaces nothing, so any mistake can be mended in the form.
  const wasAskedFor = [...places].every(([path, file]) => !now.texts.has(path) && baseName(path) === file.name);
  const [problem] = places.size > 0 && wasAskedFor ? [] : await check(opened);
  if (!problem) return opened;

  const cause = problem.message.replace(/^environment\.file: /, '');
  const reason = `${cause}\n${WHAT_WOULD_DO}`;
  const [asTableProblem] = opened === asTable ? [problem] : await check(asTable);
  if (!asTableProblem) return { reason, offer: { ...asTable, label: 'Read it as a new table' } };
  const suggested = readExperiment(asTableProblem.suggested ?? '');
  return suggested
    ? {
        reason: cause,
        offer: { ...(await asNew(suggested)), label: `Read it as a ${String(suggested.type)}` },
      }
    : { reason };
}

export async function withDropped(files: readonly File[], now: Work, check: Check): Promise<Opened | Declined> {
  const source = files.find(isExperiment);
  const others = files.filter((file) => file !== source);
  try {
    return await (source ? withExperimentFile(source, others, now) : withDataFiles(files, now, check));
  } catch (error) {
    return { reason: `${messageOf(error)}\n${WHAT_WOULD_DO}` };
  }
}
