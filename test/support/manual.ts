import { readdirSync, readFileSync } from 'node:fs';

export const PAGES = [
  'README.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** The fenced blocks of a page, less those that follow `<!-- not run -->`. */
function blocksOf(page: string): { language: string; text: string }[] {
  return [...readFileSync(page, 'utf8').matchAll(/(<!-- not run -->\s*)?^```(\w*)\n([^]*?)^```$/gm)]
    .filter(([, skipped]) => !skipped)
    .map(([, , language, text]) => ({ language, text }));
}

export const commandsOf = (page: string): string[] =>
  blocksOf(page)
    .filter(({ language }) => language === 'sh')
    .flatMap(({ text }) => text.replaceAll('\\\n', '').split('\n'))
    .filter((line) => line.startsWith('driftarm '));

/** The blocks whose first line is a comment with a file's name, by that name. */
export const filesOf = (page: string): Record<string, string> =>
  Object.fromEntries(
    blocksOf(page).flatMap(({ text }) => {
      const name = /^(?:#|\/\/) ([\w-]+\.(?:yaml|ts|js|py))\n/.exec(text)?.[1];
      return name === undefined ? [] : [[name, text]];
    }),
  );
