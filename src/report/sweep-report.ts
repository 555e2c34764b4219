import { describeValues } from '../study/sweep/names.ts';
import type { Slope, SweepSummary } from '../study/sweep/summary.ts';
import { comparisonTable } from './comparison-table.ts';
import type { Figure } from './figures/figure.ts';
import { type Looks, policyOf } from './figures/looks.ts';
import type { Page, Report, Section } from './page.ts';
import { chosen, looksIn, type Presentation, stylesIn } from './presentation.ts';
import { describeBackend } from './ranking.ts';
import { RunFigures } from './run-figures.ts';
import { noticesSection, repeatSection } from './run-report.ts';
import { SweepFigures } from './sweep-figures.ts';
import { bestSettingsTable, describeSweep, settingsNote, SLOPES_NOTE, slopesTable } from './sweep-tables.ts';

const MOST_FIGURES = 12;

/** Too many figures are thinned to the first of each group, then the second, and so on. */
function figureSection(title: string, groups: readonly (readonly Figure[])[]): Section[] {
  const all = groups.flatMap((group) => group.map((figure, place) => ({ figure, place })));
  const chosen = new Set(all.toSorted((a, b) => a.place - b.place).slice(0, MOST_FIGURES));
  const figures = all.filter((one) => chosen.has(one)).map(({ figure }) => figure);
  const paragraphs =
    figures.length < all.length ? [`These are ${figures.length} of ${all.length}; summary.csv has every value.`] : [];
  return figures.length > 0 ? [{ title, paragraphs, figures }] : [];
}

function leadersSection({ leaders, cells }: SweepSummary, presentation: Presentation, looks: Looks): Section {
  const figures = leaders.map(({ values, result }) => {
    // Each is its policy's best setting, so it has the policy's own look.
    const policies = presentation.policies?.map(policyOf);
    const figure = new RunFigures(result, { ...presentation, policies }, (label) => looks(policyOf(label))).headline();
    const where = describeValues(values);
    return { ...figure, name: `${figure.name}-${where}`, title: `${figure.title}${where && `, at ${where}`}` };
  });
  const some = leaders.length < cells.length ? `These are ${leaders.length} of ${cells.length} cells. ` : '';
  return {
    title: 'Curves at the best settings',
    paragraphs: [`${some}For all the figures of one cell: driftarm report cells/${cells[0].id}.json`],
    figures,
  };
}

/** The summary of the policies that are asked for. */
export function chosenSummary(summary: SweepSummary, presentation: Presentation): SweepSummary {
  const policies = presentation.policies?.map(policyOf);
  if (!policies) return summary;
  const cells = summary.cells.map((cell) => ({ ...cell, variants: chosen(cell.variants, { policies }) }));
  const isOf = (policy: string) => (slope: Slope) =>
    [policyOf(slope.label), slope.label.replace(/ \(best setting\)$/, '')].includes(policy);
  return { ...summary, cells, slopes: policies.flatMap((policy) => summary.slopes.filter(isOf(policy))) };
}

export function sweepReport(whole: SweepSummary, presentation: Presentation = {}): Report {
  const looks = looksIn(
    [...new Set(whole.cells[0].variants.map(({ policy }) => policy))],
    whole.experiment,
    presentation,
  );
  const summary = chosenSummary(whole, presentation);
  const figures = new SweepFigures(summary, looks);
  const [ranking, comparison] = [bestSettingsTable(summary), comparisonTable(summary)];
  const slopes = summary.slopes.length > 0 && { slopes: { ...slopesTable(summary), note: SLOPES_NOTE } };
  const growth = { title: 'Growth with the horizon', paragraphs: [SLOPES_NOTE], tables: [slopesTable(summary)] };
  const page: Page = {
    title: describeSweep(summary),
    sections: [
      {
        title: 'Best settings',
        paragraphs: [`${settingsNote(summary)} ${describeBackend(summary)}`],
        tables: [ranking],
      },
      { title: 'Policies by cells', paragraphs: [comparison.note ?? ''], tables: [comparison] },
      ...(summary.slopes.length > 0 ? [growth] : []),
      ...figureSection('Across the cells', figures.byAxis()),
      ...figureSection("Sensitivity to the policies' parameters", figures.byParameter()),
      ...figureSection('Heat maps', figures.heatMaps()),
      leadersSection(summary, presentation, looks),
      ...noticesSection(summary.notices),
      repeatSection('sweep experiment.yaml --out again', summary, summary.command),
    ],
  };
  const styles = stylesIn(whole.experiment, presentation);
  return { page, ranking, tables: { comparison, ...slopes }, size: presentation.size, styles };
}
