import { InputError } from '../common/errors.ts';
import type { Result } from '../experiment/result.ts';
import { isRecord } from '../params/validate.ts';
import { fileNames } from '../report/page.ts';
import { checkPresentation, type Presentation } from '../report/presentation.ts';
import { runReport } from '../report/run-report.ts';

/** One of the report's figures. */
export interface DrawnFigure {
  /** As in the report's `figures` folder, such as dynamic-regret. */
  name: string;
  /** Plain text, as is the caption. Neither is in the picture. */
  title: string;
  caption: string;
  /** A whole document, with all of the experiment's text escaped. */
  svg: string;
}

/** The figures that `report` draws from a run's result, the main one first. */
export async function figures(result: Result, options: Presentation = {}): Promise<DrawnFigure[]> {
  const presentation = checkPresentation(options);
  if (!isRecord(result) || !Array.isArray(result.policies))
    throw new InputError('figures takes the result of simulate.');
  // A bundler that splits code can then leave the plotting library until it is needed.
  const { drawFigure } = await import('../report/figures/draw.ts');
  const all = runReport(result, {}, presentation).page.sections.flatMap((section) => section.figures ?? []);
  const names = fileNames(all);
  return all.map((figure, i) => ({
    name: names[i],
    title: figure.title,
    caption: figure.caption ?? '',
    svg: drawFigure(figure, presentation.size),
  }));
}
