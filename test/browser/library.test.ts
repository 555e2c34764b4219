import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import * as node from '../../src/index.ts';
import { catalogueCases } from '../../src/node/catalogue-cases.ts';
import { bitsOf, NEEDS_CHROMIUM, useChromium } from '../support/browser.ts';
import { serveBundled } from '../support/bundled.ts';
import { temporaryFolders } from '../support/cli.ts';
import { final } from '../support/experiments.ts';
import { describeFull } from '../support/tiers.ts';

const newFolder = temporaryFolders();
/** Other tests hold wasm and native to the same bits. */
const ON_WASM = { backend: 'wasm' } as const;
const NEED_FILES = ['doctor', 'merge', 'report', 'servePlayground', 'writePlayground'];
const SMALL = {
  environment: { type: 'bernoulli', means: [0.25, 0.75] },
  policies: ['ucb', 'exp3'],
  horizon: 100,
  trials: 50,
};

/** An auto tuning comes from the engine's own Math.log, whose last bit varies. Kernels take it as a float32. */
const roundedTunings = (result: node.Result): node.Result => ({
  ...result,
  policies: result.policies.map((policy) => ({
    ...policy,
    resolved: JSON.parse(JSON.stringify(policy.resolved), (_, value: unknown) =>
      typeof value === 'number' ? Math.fround(value) : value,
    ) as typeof policy.resolved,
  })),
});

/** In a window, Plot may shift its marks by half a pixel to suit the screen. Log axes vary in the last bit. */
const unshifted = (svg: string): string =>
  svg.replace(/ transform="[^"]*"/g, '').replace(/\d+\.\d+/g, (number) => String(Number(Number(number).toFixed(8))));

describeFull(
  'the library, bundled for a browser',
  () => {
    const { open } = useChromium();
    let site: Awaited<ReturnType<typeof serveBundled>>;
    beforeAll(async () => {
      const project = newFolder();
      mkdirSync(join(project, 'node_modules'));
      symlinkSync(resolve('.'), join(project, 'node_modules/driftarm'), 'junction');
      site = await serveBundled(project, 'esbuild');
    });
    afterAll(() => site.close());

    test('has all that needs no file', async () => {
      const names = await (await open(site.url)).evaluate(() => Object.keys(driftarm));
      expect(Object.keys(node).filter((name) => !names.includes(name))).toEqual(NEED_FILES);
    });

    test('runs a host policy, with the bits of the fixed arm that it pulls', async () => {
      const [host, fixed] = await (
        await open(site.url)
      ).evaluate(async (small) => {
        const mine = driftarm.defineHostPolicy({
          ...{ type: 'mine', summary: '', params: driftarm.z.object({}) },
          create: (_, { trials }) => ({ choose: () => Promise.resolve(new Int32Array(trials)) }),
        });
        const experiment = { ...small, policies: ['mine', 'fixed'], availability: 0.5 };
        return (await driftarm.simulate(experiment, { plugins: [mine] })).policies.map(({ curves }) => curves);
      }, SMALL);
      expect(host).toEqual(fixed);
    });

    test("gives Node's bits for every environment and policy", async () => {
      const page = await open(site.url);
      for (const { name, experiment } of catalogueCases({ horizon: 60, trials: 9 }, { manyArms: false })) {
        const { file } = experiment.environment as { file?: string };
        const files = file === undefined ? {} : { [file]: readFileSync(file, 'utf8') };
        const [there, here] = await Promise.all([
          page.evaluate(
            async (given) =>
              JSON.stringify(
                await driftarm.simulate(JSON.parse(given.text) as node.Experiment, { files: given.files }),
              ),
            { text: JSON.stringify(experiment), files },
          ),
          node.simulate(experiment, ON_WASM),
        ]);
        expect([name, bitsOf(roundedTunings(JSON.parse(there) as node.Result))]).toEqual([
          name,
          bitsOf(roundedTunings(here)),
        ]);
      }
    });

    test('sweeps, tunes, replays, classifies and draws as Node does', async () => {
      const grid = { ...SMALL, sweep: { 'policies.ucb.alpha': [0.1, 1], horizon: [20, 40] } };
      const test = { method: 'monte-carlo', trials: 500, horizon: 20 } as const;
      const page = await open(site.url);
      const there = await page.evaluate(
        async ({ run, grid, test }) => ({
          cells: (await driftarm.sweep(grid)).cells.map(({ result }) => result.policies),
          tuned: (await driftarm.tune(grid)).cells.map(({ chosen, result }) => [chosen, result.policies]),
          arms: [...(await driftarm.replay(run, 3))[1].columns.arm],
          verdict: (await driftarm.classify('liu-example-8', test)).stronglyStationary,
          figures: await driftarm.figures(await driftarm.simulate(run)),
        }),
        { run: SMALL, grid, test },
      );
      expect(there.cells).toEqual((await node.sweep(grid, ON_WASM)).cells.map(({ result }) => result.policies));
      const tuned = await node.tune(grid, ON_WASM);
      expect(there.tuned).toEqual(tuned.cells.map(({ chosen, result }) => [chosen, result.policies]));
      expect(there.arms).toEqual([...(await node.replay(SMALL, 3, ON_WASM))[1].columns.arm]);
      expect(there.verdict).toEqual((await node.classify('liu-example-8', { ...test, ...ON_WASM })).stronglyStationary);
      const out = newFolder();
      await node.simulate(SMALL, { ...ON_WASM, out });
      expect(there.figures[0].name).toBe('dynamic-regret');
      for (const { name, svg } of there.figures)
        expect(unshifted(svg)).toBe(unshifted(readFileSync(join(out, `figures/${name}.svg`), 'utf8')));
    });

    test('takes a plugin as a definition, and data as a File in any encoding', async () => {
      const page = await open(site.url);
      const result = await page.evaluate(() => {
        const { asPolicy, constant, definePolicy, simulate, z } = driftarm;
        const second = definePolicy({
          type: 'second-arm',
          summary: 'Always arm 2.',
          params: z.object({}),
          create: () => asPolicy({ init: () => undefined, choose: () => constant(1, 'int32') }),
        });
        const utf16 = Uint16Array.from('\ufeffÉté,Hiver\r\n0.75,0.25\r\n0.5,0.25\r\n', (letter) =>
          letter.charCodeAt(0),
        );
        const experiment = { environment: { type: 'table', file: 'a.csv' }, policies: ['second-arm'], horizon: 2 };
        return simulate(experiment, { plugins: [second], files: [new File([utf16], 'a.csv')] });
      });
      expect([result.armNames, final(result, 'dynamic-regret').mean]).toEqual([['Été', 'Hiver'], 0.75]);
    });

    test('names what it cannot do, and stops when it is told to', async () => {
      const page = await open(site.url);
      const messages = await page.evaluate((run) => {
        const stop = new AbortController();
        const table = { ...run, environment: { type: 'table', file: 'a.csv' } };
        const attempts: [typeof run | typeof table, object][] = [
          [run, { out: 'results' }],
          [run, { plugins: ['mine.ts'] }],
          [run, { backend: 'cuda' }],
          [run, { thread: 1 }],
          [run, { files: { 'a.csv': 1 } }],
          [table, { files: { 'b.csv': '' } }],
          [
            { ...run, trials: 1e9 },
            { signal: stop.signal, onProgress: () => stop.abort(new Error('Enough.')) },
          ],
        ];
        return Promise.all(attempts.map(([one, options]) => driftarm.simulate(one, options).then(() => 'ran', String)));
      }, SMALL);
      expect(messages).toEqual(
        [
          'InputError: out: needs Node.',
          'cannot load one by its path',
          'backend: got "cuda", but it must be auto or wasm.',
          'Did you mean "threads"?',
          'files: must be a list of Files',
          'Cannot read a.csv: it is not among the files given (b.csv).',
          'Enough.',
        ].map((words) => expect.stringContaining(words)),
      );
    });
  },
  NEEDS_CHROMIUM,
);
