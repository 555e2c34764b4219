// The second half of `npm run build`: the Web Worker's script for the browser library, and the playground's site.
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { SITE_MARK } from '../src/node/playground/site.ts';
import { pageCatalogue } from '../src/playground/catalogue.ts';

const SITE = 'dist/site';
const PAGE = 'src/playground/page';
const THREAD_SOURCE = resolve('dist/runtime/web/thread-source.js');

const BUNDLE = {
  bundle: true,
  minify: true,
  format: 'iife',
  target: 'es2023',
  logLevel: 'warning',
} satisfies BuildOptions;

async function writeThreadSource(): Promise<void> {
  const { outputFiles } = await build({ ...BUNDLE, entryPoints: ['src/runtime/web/thread.ts'], write: false });
  mkdirSync(join(THREAD_SOURCE, '..'), { recursive: true });
  writeFileSync(THREAD_SOURCE, `export const THREAD_SOURCE = ${JSON.stringify(outputFiles[0].text)};\n`);
}

const builtThreadSource: Plugin = {
  name: 'thread-source',
  setup: (bundler) => bundler.onResolve({ filter: /\/thread-source\.js$/ }, () => ({ path: THREAD_SOURCE })),
};

/** The page imports the decoder of files on demand, so it is a module of its own. */
const separateDecoder: Plugin = {
  name: 'separate-decoder',
  setup: (bundler) =>
    bundler.onResolve({ filter: /common\/data-text\.ts$/ }, () => ({ path: './data-text.js', external: true })),
};

/** Code that the site never runs: zod's other languages, and linkedom's parsers of HTML and style sheets. */
const withoutUnused: Plugin = {
  name: 'without-unused',
  setup(bundler) {
    bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: 'export {};' }));
    bundler.onResolve({ filter: /^(cssomnom\/parse|htmlparser2)$/ }, ({ path }) => ({ path, namespace: 'unused' }));
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: 'export let parse, Parser;' }));
  },
};

/** Ours, and that of each package whose code is in the site. */
function licences(inputs: readonly string[]): string {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const texts = ['.', ...[...folders].filter(existsSync).sort()].map((folder) => {
    const { name, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Record<string, string>;
    const file = readdirSync(folder).find((one) => /^licen[cs]e/i.test(one));
    return `${name} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8').trim() : ''}`;
  });
  return `${[`The ${SITE_MARK} holds code from these packages.`, ...texts].join(`\n\n${'-'.repeat(80)}\n`)}\n`;
}

async function writeSite(): Promise<void> {
  rmSync(SITE, { recursive: true, force: true });
  const banner = { js: `/* ${SITE_MARK} */`, css: `/* ${SITE_MARK} */` };
  const common = { ...BUNDLE, outdir: SITE, banner, legalComments: 'none', metafile: true } as const;
  // A module is always read as UTF-8, which holds the decoder's tables in fewer bytes than escapes do.
  const decoder = await build({ ...common, entryPoints: ['src/common/data-text.ts'], format: 'esm', charset: 'utf8' });
  const scripts = await build({
    ...common,
    entryPoints: [
      { out: 'head-start', in: `${PAGE}/head-start.ts` },
      { out: 'page', in: `${PAGE}/main.tsx` },
      { out: 'page', in: `${PAGE}/styles/page.css` },
      { out: 'engine', in: 'src/playground/engine/main.ts' },
      { out: 'painter', in: 'src/playground/painter.ts' },
    ],
    define: {
      PAGE_CATALOGUE: JSON.stringify(pageCatalogue((file) => readFileSync(file, 'utf8'))),
      'import.meta.url': '""',
    },
    plugins: [builtThreadSource, separateDecoder, withoutUnused],
  });
  for (const name of ['index.html', 'icon.svg']) copyFileSync(join(PAGE, name), join(SITE, name));
  const used = [decoder, scripts]
    .flatMap(({ metafile }) => Object.values(metafile.outputs))
    .flatMap(({ inputs }) => Object.keys(inputs));
  writeFileSync(join(SITE, 'licences.txt'), licences(used));
}

await writeThreadSource();
await writeSite();
