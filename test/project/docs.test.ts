import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { commandOnPath, start, temporaryFolders } from '../support/cli.ts';
import { commandsOf, filesOf, PAGES } from '../support/manual.ts';
import { describeFull } from '../support/tiers.ts';

const newFolder = temporaryFolders();
const PAGE_MS = 900_000;

/** As GitHub makes them from headings. */
const anchorsOf = (page: string): string[] =>
  [...readFileSync(page, 'utf8').matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );

describeFull('the manual', () => {
  test('has commands to run', () => expect(commandsOf('README.md')).not.toEqual([]));

  test.each(PAGES.filter((page) => commandsOf(page).length > 0))(
    'has commands that succeed in order, in %s',
    async (page) => {
      const [cwd, env] = [newFolder(), commandOnPath(newFolder())];
      // The examples import packages, as they can in a clone or in a project.
      symlinkSync(resolve('node_modules'), join(cwd, 'node_modules'));
      cpSync('examples', join(cwd, 'examples'), { recursive: true });
      cpSync('scripts/workloads', join(cwd, 'scripts/workloads'), { recursive: true });
      for (const [name, text] of Object.entries(filesOf(page))) writeFileSync(join(cwd, name), text);
      for (const command of commandsOf(page)) {
        const { status, stderr } = await start('bash', ['-o', 'pipefail', '-c', command], { cwd, env }).done;
        expect(status === 0 ? command : `${command}\nexit status ${status}: ${stderr}`).toBe(command);
      }
    },
    PAGE_MS,
  );

  test.each(PAGES)('has links that lead somewhere, in %s', (page) => {
    const prose = readFileSync(page, 'utf8').replace(/^```[^]*?^```$|`[^`\n]*`/gm, '');
    const links = [...prose.matchAll(/(?:(?<!\\)\]\(|src=")(?!https?:)([^)"]+)/g)].map(([, link]) => link);
    const broken = links.filter((link) => {
      const [file, anchor] = link.split('#');
      const target = file === '' ? page : join(dirname(page), file);
      return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
    });
    expect(broken).toEqual([]);
  });
});
