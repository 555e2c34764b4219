import type { Styles } from '../experiment/styles.ts';
import { type Emphasis, printable, type Table } from './text-table.ts';

/** Text with no character that XML forbids. */
export const wellFormed = (text: string): string => printable(text).replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd');

/** For HTML and SVG, in text or in an attribute. */
export const escapeMarkup = (text: string): string =>
  wellFormed(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

export const escapeMarkdown = (text: string): string => wellFormed(text).replace(/[\\`*_[\]<>|&~$]|:(?=\/\/)/g, '\\$&');

/** pdfLaTeX has these in mathematics only. */
const MATHEMATICS =
  'αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa ϰkappa λlambda μmu νnu ξxi πpi ϖvarpi ρrho ϱvarrho σsigma ςvarsigma τtau υupsilon φphi ϕphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega ±pm ≤le ≥ge ≠ne ≈approx ∞infty √surd ∑sum ∂partial ∇nabla ∈in ℓell';

/** Greek letters that it has no command for, since they look like Latin ones. */
const LOOKALIKES = 'οo ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΧX';

const SYMBOLS: Readonly<Record<string, string>> = Object.fromEntries([
  ...MATHEMATICS.split(' ').map((entry) => [entry[0], `\\${entry.slice(1)}`] as const),
  ...LOOKALIKES.split(' ').map(([greek, latin]) => [greek, `\\mathrm{${latin}}`] as const),
]);

/** By combining mark. Greek's breathings and subscript iota have no accent in mathematics, and are dropped. */
const ACCENTS: Readonly<Record<string, string>> = {
  '\u0300': 'grave',
  '\u0301': 'acute',
  '\u0302': 'hat',
  '\u0303': 'tilde',
  '\u0304': 'bar',
  '\u0306': 'breve',
  '\u0308': 'ddot',
  '\u0342': 'tilde',
};

/** A letter or sign, with any accents, as mathematics; undefined if it is ordinary text. */
function asMathematics(letter: string): string | undefined {
  const [base, ...marks] = letter.normalize('NFD');
  const symbol = SYMBOLS[letter] ?? SYMBOLS[base];
  const accented = (inner: string, mark: string): string => (ACCENTS[mark] ? `\\${ACCENTS[mark]}{${inner}}` : inner);
  return symbol && `$${marks.reduce(accented, symbol)}$`;
}

const LATEX: Readonly<Record<string, string>> = {
  ...Object.fromEntries([...'&%$#_{}'].map((character) => [character, `\\${character}`])),
  '\\': '\\textbackslash{}',
  '~': '\\textasciitilde{}',
  '^': '\\textasciicircum{}',
  '<': '\\textless{}',
  '>': '\\textgreater{}',
  '|': '\\textbar{}',
  '`': '\\textasciigrave{}',
  '"': '\\texttt{\\char34}',
  '−': '$-$',
  '†': '$\\dagger$',
  // After a row's \\, these would be read as its arguments.
  '[': '{[}',
  '*': '{*}',
};

export const escapeLatex = (text: string): string =>
  wellFormed(text)
    .normalize('NFC')
    .replace(/\P{M}\p{M}*/gsu, (letter) => asMathematics(letter) ?? (LATEX[letter[0]] ?? letter[0]) + letter.slice(1))
    .replace(/-(?=-)/g, '-{}');

/** Text as LaTeX. A label that has `tex` becomes that, also before a mark or a bracket, and after "vs" or "that of". */
export function latexText(text: string, styles: Styles = {}): string {
  const labels = Object.keys(styles).filter((label) => styles[label].tex !== undefined);
  const [before = ''] = /^vs |^.* that of /.exec(text) ?? [];
  for (const start of [0, before.length]) {
    const isAt = (label: string): boolean =>
      text.startsWith(label, start) && /^($| †| ?\()/.test(text.slice(start + label.length));
    const [label] = labels.filter(isAt).sort((a, b) => b.length - a.length);
    if (label !== undefined)
      return `${escapeLatex(text.slice(0, start))}{${styles[label].tex}}${escapeLatex(text.slice(start + label.length))}`;
  }
  return escapeLatex(text);
}

/** Without the spaces that align a terminal's columns. */
const unpadded = (cell: string): string => cell.replace(/± +/, '± ');

type Marks = Record<Emphasis, (text: string) => string>;

/** The header and then the rows, with each cell escaped and marked. */
function marked(
  { header, rows, emphasis }: Table,
  escape: (text: string, column: number) => string,
  marks: Marks,
): string[][] {
  return [header, ...rows].map((cells, line) =>
    cells.map((text, column) => {
      const kind = emphasis?.[line - 1]?.[column];
      return kind ? marks[kind](escape(text, column)) : escape(text, column);
    }),
  );
}

export function markdownTable(table: Table): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |\n`;
  const rule = table.header.map((_, column) => (table.textColumns.includes(column) ? ':--' : '--:'));
  const marks: Marks = { best: (text) => `**${text}**`, level: (text) => `<ins>${text}</ins>` };
  const [head, ...body] = marked(table, (text) => escapeMarkdown(unpadded(text)), marks).map(line);
  return [head, line(rule), ...body, ...(table.note ? [`\n${escapeMarkdown(table.note)}\n`] : [])].join('');
}

export function latexTable(table: Table, styles?: Styles): string {
  const { header, textColumns, subheads = [], note } = table;
  const cell = (text: string, column: number): string => {
    const escaped = latexText(unpadded(text), styles);
    return textColumns.includes(column) ? escaped : escaped.replace(/^-(?=\d)/, () => '$-$');
  };
  const marks: Marks = { best: (text) => `\\textbf{${text}}`, level: (text) => `\\underline{${text}}` };
  const [head, ...body] = marked(table, cell, marks).map((cells) => `${cells.join(' & ')} \\\\`);
  const columns = header.map((_, column) => (textColumns.includes(column) ? 'l' : 'r')).join('');
  const lines = [
    `\\begin{tabular}{${columns}}`,
    '\\toprule',
    head,
    '\\midrule',
    ...body.flatMap((line, row) => (subheads.includes(row) ? ['\\midrule', line, '\\midrule'] : [line])),
    '\\bottomrule',
    '\\end{tabular}',
  ];
  return `% Needs \\usepackage{booktabs}\n${note ? `% ${escapeLatex(note)}\n` : ''}${lines.join('\n')}\n`;
}

/** Text up to this long is kept on one line. */
const SHORT_TEXT = 26;

export function htmlTable(table: Table): string {
  const { header, rows, textColumns, subheads = [] } = table;
  const escape = (text: string, column: number): string =>
    escapeMarkup(textColumns.includes(column) ? text : text.replace(/^-(?=\d)/, '−'));
  const [head, ...body] = marked(table, escape, {
    best: (text) => `<b>${text}</b>`,
    level: (text) => `<u>${text}</u>`,
  }).map((cells, line) => {
    const tag = line === 0 || subheads.includes(line - 1) ? 'th' : 'td';
    const classOf = (column: number): string =>
      !textColumns.includes(column)
        ? ' class="number"'
        : (rows[line - 1] ?? header)[column].length <= SHORT_TEXT
          ? ' class="short"'
          : '';
    return `<tr>${cells.map((html, column) => `<${tag}${classOf(column)}>${html}</${tag}>`).join('')}</tr>\n`;
  });
  return `<table>\n<thead>${head}</thead>\n<tbody>\n${body.join('')}</tbody>\n</table>`;
}
