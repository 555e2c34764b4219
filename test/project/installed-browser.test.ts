import { once } from 'node:events';
import { cpSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { hashFor } from '../../scripts/browser/chromium.ts';
import { simulate } from '../../src/index.ts';
import { bitsOf, NEEDS_CHROMIUM, resultOn, useChromium } from '../support/browser.ts';
import { type Bundler, serveBundled } from '../support/bundled.ts';
import { start, temporaryFolders } from '../support/cli.ts';
import { describeFull } from '../support/tiers.ts';

const newFolder = temporaryFolders();
const INSTALL_MS = 900_000;
const EXPERIMENT = { environment: 'sinusoid', policies: ['ucb', 'thompson'], horizon: 100, trials: 100 };
const NOT_COMMITTED = ['.git', '.toolchains', 'node_modules', 'dist', 'coverage'];

const PROGRAM = `import { figures, simulate } from 'driftarm/browser';
const experiment = { environment: { type: 'table', file: 'a.csv' }, policies: ['ucb'] };
export const drawn = simulate(experiment, { files: [new File([''], 'a.csv')] }).then(figures);
// @ts-expect-error: a browser has no folders
export const wrong = () => simulate(experiment, { out: 'results' });
`;

async function succeed(cwd: string, command: string, ...args: string[]): Promise<string> {
  const { status, stdout, stderr } = await start(command, args, { cwd }).done;
  if (status !== 0) throw new Error(`${command} gave exit status ${status}:\n${stdout}${stderr}`);
  return stdout.trim();
}

async function tarball(): Promise<string[]> {
  const folder = newFolder();
  const name = await succeed('.', 'npm', 'pack', '--ignore-scripts', '--silent', '--pack-destination', folder);
  return ['--ignore-scripts', join(folder, name)];
}

/** A repository of the working tree, with nothing built: npm must build it. */
async function gitUrl(): Promise<string[]> {
  const folder = newFolder();
  cpSync('.', folder, { recursive: true, filter: (path) => !NOT_COMMITTED.includes(basename(path)) });
  await succeed(folder, 'git', 'init');
  await succeed(folder, 'git', 'add', '.');
  await succeed(folder, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid', 'commit', '-m', 'All');
  return [`git+${pathToFileURL(folder).href}`];
}

describeFull(
  'the package in a browser',
  () => {
    const { open } = useChromium();
    const expected = async (): Promise<unknown> => bitsOf(await simulate(EXPERIMENT, { backend: 'wasm' }));

    describe.each<[string, () => Promise<string[]>, Bundler]>([
      ['its tarball', tarball, 'vite'],
      ['a git URL', gitUrl, 'esbuild'],
    ])('installed from %s', (_, source, bundler) => {
      const cwd = newFolder();
      beforeAll(async () => {
        writeFileSync(join(cwd, 'package.json'), '{ "private": true, "type": "module" }');
        await succeed(cwd, 'npm', 'install', '--prefer-offline', '--no-audit', ...(await source()));
      }, INSTALL_MS);

      test('serves a playground that runs', async () => {
        const { child, done } = start(join(cwd, 'node_modules/.bin/driftarm'), ['playground'], { cwd });
        try {
          const [url] = (await once(child.stdout as NodeJS.ReadableStream, 'data')) as [string];
          const page = await open(url.trim() + hashFor(EXPERIMENT));
          expect(bitsOf(await resultOn(page))).toEqual(await expected());
          await page.locator('.lead svg').waitFor();
        } finally {
          child.kill();
          await done;
        }
      });

      test(`bundles with ${bundler} and no configuration`, async () => {
        const site = await serveBundled(cwd, bundler);
        try {
          const page = await open(site.url);
          const { result, svg } = await page.evaluate(async (experiment) => {
            const result = await driftarm.simulate(experiment);
            return { result, svg: (await driftarm.figures(result))[0].svg };
          }, EXPERIMENT);
          expect(bitsOf(result)).toEqual(await expected());
          expect(svg).toMatch(/^<svg [^]*>thompson</);
        } finally {
          site.close();
        }
      });

      if (source === tarball)
        test("has types for the browser that need none of Node's", async () => {
          writeFileSync(join(cwd, 'program.ts'), PROGRAM);
          const options = ['--strict', '--noEmit', '--module', 'preserve', '--target', 'es2022'];
          expect(await succeed(cwd, resolve('node_modules/.bin/tsc'), ...options, 'program.ts')).toBe('');
        });
    });
  },
  NEEDS_CHROMIUM,
);
