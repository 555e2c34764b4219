import { inParallel } from '../../common/parallel.ts';
import type { Figure } from '../../report/figures/figure.ts';
import { SIZES } from '../../report/figures/sizes.ts';
import { latexTable, markdownTable } from '../../report/markup.ts';
import { figureFiles, figureHtml, fileNames, pageHtml, type Report } from '../../report/page.ts';
import {
  LATEX_FILE,
  linkedFigures,
  MARKDOWN_FILE,
  OutFolder,
  PAGE_FILE,
  removeIfOurs,
  TABLE_FILES,
  tableFiles,
} from './folder.ts';

const PICTURES_AT_ONCE = 3;

export const REPORT_FILES = [MARKDOWN_FILE, LATEX_FILE, PAGE_FILE];

/** Writes report.html, which needs no other file, each figure as SVG, PNG and PDF, and the tables for a paper. */
export async function writeReport(
  folder: OutFolder,
  { page, ranking, tables = {}, size = 'one-column', styles }: Report,
  signal?: AbortSignal,
  pgfplots?: boolean,
): Promise<void> {
  const [{ drawFigure }, { pgfplotsOf }, { toPng }, { toPdf }] = [
    await import('../../report/figures/draw.ts'),
    await import('../../report/figures/pgfplots.ts'),
    await import('./png.ts'),
    await import('./pdf.ts'),
  ];
  const figures = page.sections.flatMap((section) => section.figures ?? []);
  const names = fileNames(figures);
  // A paper may already read the sources, so a folder that has them keeps them in step.
  const linked = await linkedFigures(folder.path);
  const withTex = pgfplots ?? linked.some((file) => file.endsWith('.tex'));
  const files = names.flatMap((name) => figureFiles(name, withTex));
  folder.requireOurs([...(ranking ? REPORT_FILES : [PAGE_FILE]), ...files, ...Object.keys(tables).flatMap(tableFiles)]);
  const stale = linked.filter((file) => !files.includes(file));
  if (ranking) {
    await folder.write(MARKDOWN_FILE, markdownTable(ranking));
    await folder.write(LATEX_FILE, latexTable(ranking, styles));
  }
  await removeIfOurs(folder.path, TABLE_FILES);
  for (const [name, table] of Object.entries(tables)) {
    const [markdown, latex] = tableFiles(name);
    await folder.write(markdown, `<!-- Written by driftarm -->\n\n${markdownTable(table)}`);
    await folder.write(latex, latexTable(table, styles));
  }
  const html = new Map<Figure, string>();
  // Pictures are rasterised on other threads, while the next are drawn.
  await inParallel([...figures.entries()], PICTURES_AT_ONCE, async ([i, figure]) => {
    signal?.throwIfAborted();
    const svg = drawFigure(figure, size);
    html.set(figure, figureHtml(figure, names[i], svg, withTex));
    const [svgFile, pngFile, pdfFile, texFile] = figureFiles(names[i], true);
    if (withTex) await folder.write(texFile, pgfplotsOf(figure, size, styles));
    await folder.write(pngFile, await toPng(svg, SIZES[size].inches));
    await folder.write(pdfFile, await toPdf(svg));
    await folder.write(svgFile, svg);
  });
  await removeIfOurs(folder.path, stale);
  await folder.write(
    PAGE_FILE,
    pageHtml(page, (figure) => html.get(figure) ?? ''),
  );
}
