import { Document, isScalar, visit } from 'yaml';
import type { Result } from '../experiment/result.ts';
import type { SampleTrial } from '../experiment/sample-trial.ts';
import { boundsNotes, boundsTable } from './bounds.ts';
import { inlineYaml } from './catalogue.ts';
import { describeData } from './describe-data.ts';
import type { Page, Report, Section } from './page.ts';
import { type Presentation, chosen, stylesIn } from './presentation.ts';
import { describeBackend, describeRun, intervalNote, isOfLog, ranked, rankingTable } from './ranking.ts';
import { RunFigures } from './run-figures.ts';
import { sampleFigures } from './sample-figures.ts';
import { runSlopesTable } from './slopes.ts';

export interface RunContext {
  /** The command that made the result. */
  readonly command?: string;
  readonly sample?: SampleTrial;
}

/** YAML, with each list of plain values on one line. */
export function experimentText(experiment: object): string {
  const document = new Document(experiment, { aliasDuplicateObjects: false });
  visit(document, { Seq: (_, list) => void (list.flow = list.items.every(isScalar)) });
  return document.toString({ flowCollectionPadding: false, lineWidth: 100 });
}

/** How to get the same numbers again. */
export function repeatSection(
  verb: string,
  { experiment, version, backend }: Pick<Result, 'version' | 'backend'> & { experiment: object },
  command?: string,
): Section {
  const fromFile = `driftarm ${verb}${backend.name === 'tfjs' ? ' --backend tfjs' : ''}`;
  const saved = `To repeat it from this page alone, save the experiment as experiment.yaml beside any data file that it names, and run this, with any --plugin or --precision that it had: ${fromFile}`;
  return {
    title: 'The experiment',
    paragraphs: [`Made by driftarm ${version}${command === undefined ? '' : ', with the command below'}. ${saved}`],
    listings: [...(command === undefined ? [] : [command]), experimentText(experiment)],
  };
}

export const noticesSection = (notices: readonly string[]): Section[] =>
  notices.length > 0 ? [{ title: 'Notes', paragraphs: notices }] : [];

function boundsSection(result: Result): Section[] {
  const [table, paragraphs] = [boundsTable(result), boundsNotes(result)];
  const tables = table.rows.length > 0 ? [table] : [];
  return tables.length + paragraphs.length > 0 ? [{ title: "The papers' bounds", paragraphs, tables }] : [];
}

export function runReport(result: Result, { command, sample }: RunContext, presentation: Presentation = {}): Report {
  const figures = new RunFigures(result, presentation);
  const shown = presentation.policies ? chosen(result.policies, presentation) : ranked(result);
  const ranking = rankingTable(result, shown);
  const slopes = result.experiment.regret.length > 0 ? runSlopesTable(result, shown) : undefined;
  const traced = sample?.traced?.filter(({ policy }) => shown.some(({ label }) => label === policy));
  const settings = chosen(result.policies, presentation).map(({ label, resolved }) => [label, inlineYaml(resolved)]);
  const hasPulls = result.experiment.curves.includes('pulls');
  const page: Page = {
    title: describeRun(result),
    sections: [
      {
        title: 'Ranking',
        paragraphs: [...describeData(result), `${intervalNote(result)} ${describeBackend(result)}`],
        tables: [ranking],
      },
      ...figures.objective().map((figure) => ({ title: 'Objective', figures: [figure] })),
      {
        title: isOfLog(result) ? 'Reward rate' : 'Regret',
        figures: isOfLog(result) ? figures.rates() : figures.regret(),
      },
      ...(slopes ? [{ title: 'Growth', paragraphs: [slopes.note ?? ''], tables: [slopes] }] : []),
      ...boundsSection(result),
      {
        title: 'Rewards and arms',
        paragraphs: hasPulls ? [] : ["For each arm's share of the pulls, run with --set 'curves=[pulls]'."],
        figures: [...figures.play(), ...(sample ? sampleFigures({ ...sample, traced }, result.armNames) : [])],
      },
      ...noticesSection(result.notices),
      {
        ...repeatSection('run experiment.yaml', result, command),
        tables: [{ header: ['policy', 'parameters, with auto worked out'], rows: settings, textColumns: [0, 1] }],
      },
    ],
  };
  return {
    page,
    ranking,
    tables: slopes && { slopes },
    size: presentation.size,
    styles: stylesIn(result.experiment, presentation),
  };
}
