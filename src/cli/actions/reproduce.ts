import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../common/errors.ts';
import { makeFolder } from '../../node/atomic-file.ts';
import { OutFolder, PAGE_FILE } from '../../node/output/folder.ts';
import { writeReport } from '../../node/output/write-report.ts';
import { reproduce } from '../../node/reproduce.ts';
import { renderPage, reproductionPage, REPRODUCTIONS } from '../../papers/index.ts';
import { numeric } from '../../params/validate.ts';
import { renderTable } from '../../report/text-table.ts';
import type { Flags } from '../command.ts';
import { REPRODUCE_FLAGS } from '../command-flags.ts';
import { print, printJson, watching } from '../console.ts';
import { backendFrom } from '../inputs.ts';
import { interrupted } from '../process.ts';

export async function reproduceCommand(name: string | undefined, flags: Flags<typeof REPRODUCE_FLAGS>): Promise<void> {
  if (name === undefined) {
    const papers = REPRODUCTIONS.map((paper) => ({ name: paper.name, title: paper.title }));
    return flags.json
      ? printJson({ papers })
      : print(renderTable({ header: [], rows: papers.map(Object.values<string>), textColumns: [0, 1] }));
  }
  const { out } = flags;
  const dataFile = `reproduction-${name}.json`;
  const folder = out === undefined ? undefined : new OutFolder(out, flags.force);
  if (out !== undefined && REPRODUCTIONS.some((paper) => paper.name === name)) {
    if (existsSync(join(out, PAGE_FILE)) && !existsSync(join(out, dataFile)) && !flags.force) {
      throw new InputError(`${out} holds a different report. Choose another --out, or add --force.`);
    }
    folder?.requireOurs([dataFile, PAGE_FILE]);
    await makeFolder(out);
  }
  const settings = { trials: numeric(flags.trials), seed: flags.seed };
  const reproduced = await watching(flags, (watch) => reproduce(name, settings, { ...backendFrom(flags), ...watch }));
  const page = reproductionPage(reproduced);
  await folder?.write(dataFile, `${JSON.stringify(reproduced)}\n`);
  if (folder) await writeReport(folder, { page }, interrupted);
  if (flags.json) printJson(reproduced);
  else print(renderPage(page));
}
