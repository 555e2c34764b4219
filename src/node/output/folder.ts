// The files of an --out folder.
import { closeSync, existsSync, openSync, readFileSync, readSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { basename, dirname, extname, join } from 'node:path';
import { InputError } from '../../common/errors.ts';
import { AtomicFile, makeFolder, writeAtomically } from '../atomic-file.ts';

export const RESULT_FILE = 'result.json';
export const CURVES_FILE = 'curves.csv';
export const TRIALS_FILE = 'trials.csv';
export const TRIAL_CURVES_FILE = 'trial-curves.csv';
export const SAMPLE_FILE = 'sample-trial.json';
export const SUMMARY_FILE = 'summary.json';
export const SUMMARY_CSV = 'summary.csv';
export const MARKDOWN_FILE = 'ranking.md';
export const LATEX_FILE = 'ranking.tex';
export const CELLS_FOLDER = 'cells';

export const TRACE_FILE = 'trace.csv';
export const TUNED_FILE = 'tuned.yaml';
export const PAGE_FILE = 'report.html';

/** How each of our files begins, in any release. A file that begins otherwise is the user's own. */
const BEGINNINGS: Readonly<Record<string, RegExp>> = {
  [RESULT_FILE]: /^\{"format":\d+,"version":/,
  [SUMMARY_FILE]: /^\{"format":\d+,"version":/,
  [SAMPLE_FILE]: /^\{"policy":/,
  [CURVES_FILE]: /^(cell,.*)?policy,(.*,)?curve,round,mean,sd,se\n/,
  [TRIALS_FILE]: /^(cell,.*)?policy,(.*,)?trial,reward,(expected-reward|matches)[,\n]/,
  [TRIAL_CURVES_FILE]: /^(cell,.*)?policy,(.*,)?trial,round,reward,/,
  [SUMMARY_CSV]: /^cell,.*,trials,standing,reward,/,
  [MARKDOWN_FILE]: /^(\|.*)?\| # \| policy \|.* (expected reward|reward rate) \|/,
  [LATEX_FILE]: /^% Needs \\usepackage\{booktabs\}\n\\begin\{tabular\}/,
  [PAGE_FILE]:
    /^<!doctype html>\n<html lang="en">\n.*\n.*"default-src 'none'; style-src 'unsafe-inline'; img-src data:"/,
  [TRACE_FILE]: /^policy,round,arm[,-]/,
  [TUNED_FILE]: /^# Chosen by driftarm tune/,
  '.md': /^<!-- Written by driftarm/,
  '.tex': /^% Needs \\usepackage\{(booktabs|pgfplots)\}\n/,
  '.json': /^\{"format":\d+,"/,
  '.svg': /^<svg xmlns="[^"]*" role="img" width="[\d.]+in" height="[\d.]+in" viewBox=/,
  // The document's information stands near its end.
  '.pdf': /^%PDF-1\.4\n.*\(driftarm\)/s,
  // A resolution of 400 dots an inch, straight after the header.
  '.png': /^.PNG.{33}pHYs..=\x84..=\x84/s,
};
const BEGINNING_BYTES = 2 ** 14;

/** The files that show a folder to hold some experiment's results. */
export const OUTPUT_FILES = Object.keys(BEGINNINGS).filter(
  (name) => name[0] !== '.' && ![TRACE_FILE, TUNED_FILE].includes(name),
);

/** The tables for a paper, besides the ranking. */
export const tableFiles = (name: string): string[] => [`${name}.md`, `${name}.tex`];
export const TABLE_FILES = ['comparison', 'slopes'].flatMap(tableFiles);

function beginningOf(path: string): string {
  const bytes = Buffer.alloc(BEGINNING_BYTES);
  const file = openSync(path, 'r');
  try {
    return bytes.toString('latin1', 0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
}

/** Whether the file is there, and driftarm wrote it. */
export function isOurs(out: string, name: string): boolean {
  try {
    const path = join(out, name);
    return (BEGINNINGS[name] ?? BEGINNINGS[extname(name)]).test(
      name.endsWith('.pdf') ? readFileSync(path, 'latin1') : beginningOf(path),
    );
  } catch {
    return false;
  }
}

export const cellFile = (id: string): string => join(CELLS_FOLDER, basename(`${id}.json`));

/** The figures that the folder's page links to. Any other file beside them is the user's. */
export async function linkedFigures(out: string): Promise<string[]> {
  const html = await readFile(join(out, PAGE_FILE), 'utf8').catch(() => '');
  return [...html.matchAll(/<a href="(figures\/[a-z\d][a-z\d.-]*\.(?:svg|png|pdf|tex))">[SPT]/g)].map(
    ([, file]) => file,
  );
}

export async function removeIfOurs(out: string, names: readonly string[]): Promise<void> {
  for (const name of names) if (isOurs(out, name)) await rm(join(out, name), { force: true });
}

/** Removes what an earlier experiment with these cells wrote, and nothing else. */
export const clearOutputs = async (out: string, cells: readonly string[]): Promise<void> =>
  removeIfOurs(out, [
    ...(await linkedFigures(out)),
    ...cells.map(cellFile),
    ...OUTPUT_FILES,
    ...TABLE_FILES,
    TRACE_FILE,
    TUNED_FILE,
  ]);

/** Writes files whole, and never over one that driftarm did not write unless it is forced to. */
export class OutFolder {
  constructor(
    readonly path: string,
    private readonly force = false,
  ) {}

  requireOurs(names: readonly string[]): void {
    const theirs = this.force
      ? undefined
      : names.find((name) => existsSync(join(this.path, name)) && !isOurs(this.path, name));
    if (theirs === undefined) return;
    throw new InputError(
      `${this.path} holds a ${theirs} that driftarm did not write. Move it, choose another --out, or add --force to replace it.`,
    );
  }

  async write(name: string, ...parts: (Iterable<string> | Uint8Array)[]): Promise<void> {
    await writeAtomically(await this.#prepared(name), ...parts);
  }

  async writing(name: string, fill: (file: AtomicFile) => Promise<void>): Promise<void> {
    await AtomicFile.writing(await this.#prepared(name), fill);
  }

  async #prepared(name: string): Promise<string> {
    this.requireOurs([name]);
    await makeFolder(dirname(join(this.path, name)));
    return join(this.path, name);
  }
}

/** A folder's trials.csv is kept in step with its results. */
export const keepsTrials = (out: string, { perTrial, force }: { perTrial?: boolean; force?: boolean }): boolean =>
  perTrial || (!force && isOurs(out, TRIALS_FILE));
