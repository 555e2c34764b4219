import type { Styles } from '../experiment/styles.ts';
import type { Figure } from './figures/figure.ts';
import type { SizeName } from './figures/sizes.ts';
import { escapeMarkup, htmlTable } from './markup.ts';
import type { Table } from './text-table.ts';

const FIGURES_FOLDER = 'figures';

/** Its parts appear in this order. All text is plain text. */
export interface Section {
  readonly title: string;
  readonly paragraphs?: readonly string[];
  readonly tables?: readonly Table[];
  readonly figures?: readonly Figure[];
  readonly listings?: readonly string[];
}

export interface Page {
  readonly title: string;
  readonly sections: readonly Section[];
}

export interface Report {
  readonly page: Page;
  /** The table that is also written as Markdown and LaTeX. */
  readonly ranking?: Table;
  /** Further tables to write as Markdown and LaTeX, by the names of their files. */
  readonly tables?: Readonly<Partial<Record<'comparison' | 'slopes', Table>>>;
  readonly size?: SizeName;
  /** For the labels' LaTeX. */
  readonly styles?: Styles;
}

const STYLE = `
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 1400px; margin: 2em auto; padding: 0 1em; }
p { max-width: 65em; overflow-wrap: anywhere; }
h1 { font-size: 1.5em; overflow-wrap: anywhere; }
h2 { font-size: 1.2em; margin-top: 2em; border-bottom: 1px solid #ddd; }
.table { overflow: auto; max-height: 60em; margin: 1em 0; }
table { border-collapse: collapse; font-size: 0.9em; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25em 0.7em; text-align: left; border-bottom: 1px solid #e4e4e4; }
th { position: sticky; top: 0; background: #fff; border-bottom-color: #1a1a1a; }
.number { text-align: right; }
td.number, td.short { white-space: nowrap; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)); gap: 2em; }
figure { margin: 0; break-inside: avoid; }
figure svg { width: 100%; max-width: 520px; height: auto; }
figure:has(svg[width^="7"]) { grid-column: 1 / -1; }
figure svg[width^="7"] { max-width: 1060px; }
figcaption { font-size: 0.9em; max-width: 520px; overflow-wrap: anywhere; }
pre { background: #f5f5f5; padding: 0.8em; white-space: pre-wrap; overflow-wrap: anywhere; max-height: 40em; overflow: auto; }
`;

/** The page can run no script and fetch nothing, whatever a label holds. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/** Distinct names that are safe on any file system. */
export function fileNames(figures: readonly Figure[]): string[] {
  const taken = new Set<string>();
  return figures.map(({ name }) => {
    const stem =
      name
        .toLowerCase()
        .replace(/[^a-z\d.]+/g, '-')
        .slice(0, 100)
        .replace(/^[.-]+|[.-]+$/g, '') || 'figure';
    let file = stem;
    for (let copy = 2; taken.has(file); copy++) file = `${stem}-${copy}`;
    taken.add(file);
    return file;
  });
}

export const figureFiles = (name: string, pgfplots = false): string[] =>
  ['svg', 'png', 'pdf', ...(pgfplots ? ['tex'] : [])].map((ending) => `${FIGURES_FOLDER}/${name}.${ending}`);

export function figureHtml({ title, caption = '' }: Figure, name: string, svg: string, pgfplots = false): string {
  const links = figureFiles(name, pgfplots).map((file) => `<a href="${file}">${file.slice(-3).toUpperCase()}</a>`);
  const text = `<b>${escapeMarkup(title.replace(/\.?$/, '.'))}</b> ${escapeMarkup(caption)} ${links.join(' ')}`;
  return `<figure>\n${svg}<figcaption>${text}</figcaption>\n</figure>`;
}

export function pageHtml({ title, sections }: Page, htmlOf: (figure: Figure) => string): string {
  const body = sections.flatMap(({ title, paragraphs = [], tables = [], figures = [], listings = [] }) => [
    `<h2>${escapeMarkup(title)}</h2>`,
    ...paragraphs.map((text) => `<p>${escapeMarkup(text)}</p>`),
    ...tables.map((table) => `<div class="table">${htmlTable(table)}</div>`),
    ...(figures.length > 0 ? ['<div class="figures">', ...figures.map(htmlOf), '</div>'] : []),
    ...listings.map((text) => `<pre>${text.trimEnd().split('\n').map(escapeMarkup).join('\n')}</pre>`),
  ]);
  return [
    '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="${POLICY}">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1">\n<link rel="icon" href="data:,">',
    `<title>${escapeMarkup(title)}</title>\n<style>${STYLE}</style>\n<h1>${escapeMarkup(title)}</h1>`,
    ...body,
    '</html>\n',
  ].join('\n');
}
