import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { afterChanges, hashFor, LONG_RUN, RESTING_WORKERS, textbox } from '../../scripts/browser/chromium.ts';
import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import { PRESETS } from '../../src/experiment/presets/index.ts';
import { type Experiment, type PlaygroundServer, type Result, servePlayground, simulate } from '../../src/index.ts';
import { ranked } from '../../src/report/ranking.ts';
import {
  bitsOf,
  button,
  choose,
  download,
  drop,
  ends,
  NEEDS_CHROMIUM,
  resultOn,
  runScript,
  useChromium,
} from '../support/browser.ts';
import { cli, temporaryFolders } from '../support/cli.ts';
import { HOSTILE, LABELS, writeHostile } from '../support/hostile.ts';
import { describeFull } from '../support/tiers.ts';
import { describeIf } from '../support/toolchains.ts';

const newFolder = temporaryFolders();
const ON_WASM = { backend: 'wasm' } as const;
const SMALL = {
  environment: { type: 'bernoulli', means: [0.3, 0.6] },
  policies: [{ type: 'ucb', alpha: 1 }, 'uniform'],
  horizon: 200,
  trials: 300,
} satisfies Experiment;

let server: PlaygroundServer;
beforeAll(async () => void (server = await servePlayground()));
afterAll(() => server.close());

describeIf(NEEDS_CHROMIUM.present, NEEDS_CHROMIUM.remedy, 'the playground in Chromium', () => {
  const { open } = useChromium();

  test("runs a link's experiment with no isolation, and gives what its command gives, to the bit", async () => {
    // Exp3's tuning for three arms has a logarithm that Chromium and Node round differently.
    const environment = { type: 'bernoulli', means: [0.1, 0.3, 0.9] };
    const page = await open(server.url + hashFor({ ...SMALL, environment, policies: ['exp3', 'ucb'], horizon: 60 }));
    const result = await resultOn(page);
    expect([result.backend.name, await page.evaluate(() => crossOriginIsolated)]).toEqual(['wasm', false]);
    expect(await page.locator('tbody td:nth-child(2)').allInnerTexts()).toEqual(['ucb', 'exp3']);
    const cwd = newFolder();
    expect(bitsOf(result)).toEqual(bitsOf(await runScript(page, cwd)));
    const written = (name: string): string => readFileSync(join(cwd, 'results', name), 'utf8');
    expect(await download(page, 'Dynamic regret as SVG')).toBe(written('figures/dynamic-regret.svg'));
    expect(await download(page, 'curves.csv')).toBe(written('curves.csv'));
  });
});

describeFull(
  "a visitor's jobs in the playground",
  () => {
    const { open, browser } = useChromium();
    const openOn = (experiment: object) => open(server.url + hashFor(experiment));

    test('it opens on a run whose intervals tighten, and a preset replaces that until Back', async () => {
      const page = await open(server.url);
      const halves = await page.evaluate(async () => {
        const seen = new Set<string>();
        while (!document.querySelector('[data-phase=done]')) {
          await new Promise((done) => setTimeout(done, 5));
          seen.add(document.querySelector('tbody td:nth-child(3)')?.textContent.split('±')[1] ?? '');
        }
        return [...seen].filter(Boolean).map(Number);
      });
      expect(halves.length).toBeGreaterThan(2);
      expect(halves[halves.length - 1]).toBeLessThan(halves[0] / 4);

      const opening = await download(page, 'experiment.yaml');
      await choose(page, 'Preset', 'liu-example-1');
      await textbox(page, 'trials').fill('500');
      const preset = PRESETS.find(({ name }) => name === 'liu-example-1')?.experiment as Experiment;
      expect(bitsOf(await resultOn(page))).toEqual(bitsOf(await simulate({ ...preset, trials: 500 }, ON_WASM)));
      await page.goBack();
      await textbox(page, 'q').waitFor();
      expect(await download(page, 'experiment.yaml')).toBe(opening);
    });

    test('the keyboard alone picks an environment, moves a parameter and adds a policy, and a link shares that', async () => {
      const page = await openOn(SMALL);
      const tabTo = async (name: string): Promise<void> => {
        const target = page.getByLabel(name, { exact: true }).or(button(page, name));
        for (let tabs = 0; !(await target.evaluate((one) => one === document.activeElement)); tabs++) {
          expect(tabs).toBeLessThan(20);
          await page.keyboard.press('Tab');
        }
      };
      await tabTo('Kind of environment');
      await page.keyboard.type('sinusoid');
      await tabTo('alpha slider');
      await page.keyboard.press('ArrowRight');
      await tabTo('Policy to add');
      const offered = await page.getByLabel('Policy to add').locator('option').allInnerTexts();
      expect(offered).toEqual(BUILT_IN.policies.map(({ type }) => type));
      await page.keyboard.type('kl-ucb');
      await tabTo('Add policy');
      await page.keyboard.press('Enter');
      await button(page, 'Remove uniform').press('Enter');

      const meant = { ...SMALL, environment: 'sinusoid', policies: [{ type: 'ucb', alpha: 1.2 }, 'kl-ucb'] };
      const expected = bitsOf(await simulate(meant, ON_WASM));
      expect(bitsOf(await resultOn(page))).toEqual(expected);
      await button(page, 'Copy link').press('Enter');
      await button(page, 'Copied').waitFor();
      expect(bitsOf(await resultOn(await open(await page.evaluate(() => navigator.clipboard.readText()))))).toEqual(
        expected,
      );
    });

    test("one trial's means and pulls are those of the chosen policy", async () => {
      const page = await openOn({ ...SMALL, policies: ['ucb', { type: 'fixed', arm: 2 }] });
      const captions = (policy: string) =>
        page.locator('.trial figcaption', { hasText: `Trial 1, as ${policy} met it` });
      await captions('ucb').nth(1).waitFor();
      await choose(page, "The trial's policy", '1');
      await captions('fixed').nth(1).waitFor();
      const heights = await page
        .locator('.trial [aria-label=area] path')
        .evaluateAll((paths: SVGPathElement[]) => paths.map((path) => path.getBBox().height));
      expect(heights.map((height) => height > 0)).toEqual([false, true]);
    });

    test("mistakes stand beside their fields, in the command line's words, and YAML edits the same experiment", async () => {
      const page = await openOn(SMALL);
      const words = async (...flags: string[]): Promise<string> =>
        (await cli(['run', '--env', 'bernoulli:means=[0.3,0.6]', ...flags])).stderr.replace('driftarm: ', '').trim();
      const beside = (name: string) => page.locator('.field', { has: textbox(page, name) }).getByRole('alert');
      await textbox(page, 'alpha').fill('-1');
      await ends(page, 'failed');
      expect(await beside('alpha').innerText()).toBe(await words('--policy', 'ucb:alpha=-1'));
      expect(await page.getByRole('button', { name: 'Download result.json' }).isDisabled()).toBe(true);

      await button(page, 'YAML').click();
      const yaml = textbox(page, 'The experiment as YAML');
      expect(await yaml.inputValue()).toMatch(/alpha"?: -1/);
      await yaml.fill('policies: [ucb');
      await ends(page, 'failed');
      expect(await page.getByRole('alert').innerText()).toContain('is not usable YAML or JSON');
      await yaml.fill(
        '# Mine.\nenvironment: {type: bernoulli, means: [0.3, 0.6]}\npolicies: [ucb, {type: fixed, arm: 3}]\n',
      );
      await button(page, 'Form').click();
      await ends(page, 'failed');
      expect(await beside('arm').innerText()).toBe(await words('--policy', 'fixed:arm=3'));
      await textbox(page, 'arm').fill('2');
      expect(ranked(await resultOn(page))[0].label).toBe('fixed');
      expect(await page.getByRole('alert').count()).toBe(0);
      expect(await download(page, 'experiment.yaml')).toMatch(/^# Mine\.\n[^]*arm: 2/);
    });

    test('a dropped table runs on all its rows, and a link to it asks for the file', async () => {
      const [page, cwd] = [await openOn(SMALL), newFolder()];
      const rates = 'day,Plain,Photo\r\n2025-01-01,0.2,0.7\r\n2025-01-02,0.3,0.6\r\n2025-01-03,0.9,0.1\r\n';
      await ends(page);
      await drop(page, { "Ann's rates.csv": rates });
      const result = await resultOn(page);
      expect([result.armNames, result.rounds]).toEqual([
        ['Plain', 'Photo'],
        [1, 2, 3],
      ]);
      writeFileSync(join(cwd, "Ann's rates.csv"), rates);
      expect(bitsOf(result)).toEqual(bitsOf(await runScript(page, cwd)));

      const shared = await open(page.url());
      await ends(shared, 'failed');
      expect(await shared.getByRole('status').innerText()).toContain("Cannot read Ann's rates.csv: drop that file");
      await shared.getByLabel('Open a file').setInputFiles(join(cwd, "Ann's rates.csv"));
      await shared.locator('[data-phase=done]').waitFor();
      expect(bitsOf(await resultOn(shared))).toEqual(bitsOf(result));
    });

    test('a dropped log is replayed', async () => {
      const [page, cwd] = [await openOn(SMALL), newFolder()];
      const events = Array.from(
        { length: 600 },
        (_, i) => `${1000 + i},${'AB'[i % 2]},${Number(i % (i % 2 ? 3 : 10) === 0)}`,
      );
      const log = `user_id,banner,click\n${events.join('\n')}\n`;
      await ends(page);
      await drop(page, { 'events.csv': log });
      await button(page, 'Read it as a log').click();
      expect([await textbox(page, 'arm').inputValue(), await textbox(page, 'reward').inputValue()]).toEqual([
        'banner',
        'click',
      ]);
      const result = await resultOn(page);
      expect(result.armNames).toEqual(['A', 'B']);
      await page.locator('.lead figure[aria-busy=false] svg').waitFor();
      writeFileSync(join(cwd, 'events.csv'), log);
      expect(bitsOf(result)).toEqual(bitsOf(await runScript(page, cwd)));
    });

    test('labels stay text, in the page, its figures and a link, and a link loads no code', async () => {
      const [page, cwd] = [await openOn({ ...SMALL, plugins: ['page.js'] }), newFolder()];
      await ends(page, 'failed');
      expect(await page.getByRole('status').innerText()).toContain('unknown field "plugins"');
      writeHostile(cwd);
      const files = ['run.json', 'arms.csv'].map((name) => [name, readFileSync(join(cwd, name), 'utf8')] as const);
      await drop(page, Object.fromEntries(files));
      await ends(page);
      await page.locator('.trial svg text', { hasText: HOSTILE.arm }).first().waitFor();
      await page.locator('.lead svg text', { hasText: HOSTILE.markup }).waitFor();
      expect((await page.locator('tbody td:nth-child(2)').allInnerTexts()).sort()).toEqual(LABELS.toSorted());
      expect(await page.locator('main :is(script, img, i, svg b)').count()).toBe(0);
    });

    test('a run too large is refused with its command, and can be cut down', async () => {
      const page = await openOn({ ...SMALL, horizon: 100_000, trials: 1e9 });
      await ends(page, 'refused');
      expect(await page.locator('.refusal pre').innerText()).toContain('--horizon 100000 --trials 1000000000');
      await page.getByRole('button', { name: /^Run [\d,]+ trials here$/ }).click();
      await page.getByText(/^Running: /).waitFor();
      await button(page, 'Stop').click();
      await ends(page, 'stopped');
      const { trials } = JSON.parse(await download(page, 'result.json')) as Result;
      expect(await page.getByRole('status').innerText()).toBe(`Stopped after ${trials.toLocaleString('en-US')} trials`);
    });

    test('an engine that is stuck is replaced', async () => {
      const page = await openOn(SMALL);
      await ends(page);
      const engine = page.workers().find((worker) => worker.url().endsWith('engine.js'));
      await engine?.evaluate('setTimeout(() => { for (;;); })');
      const closed = engine?.waitForEvent('close');
      await textbox(page, 'trials').fill('40');
      expect((await resultOn(page)).trials).toBe(40);
      expect(await closed).toBeDefined();
    });

    test('a phone needs no sideways scrolling, and the dark figures are dark', async () => {
      const phone = { viewport: { width: 340, height: 700 }, isMobile: true, colorScheme: 'dark' } as const;
      const page = await open(
        server.url + hashFor({ ...SMALL, policies: [{ type: 'ucb', label: 'w'.repeat(150) }] }),
        phone,
      );
      await page.locator('.trial svg').last().waitFor();
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(340);
      const colours = await page.locator('.lead .card').evaluate((card) => ({
        card: getComputedStyle(card).backgroundColor,
        paper: getComputedStyle(card.querySelector('svg > rect') as Element).fill,
      }));
      expect(colours.paper).toBe(colours.card);
      expect(colours.card).not.toBe('rgb(255, 255, 255)');
    });

    test('each change cancels the run before it, and leaves no worker or memory behind', async () => {
      const page = await openOn(LONG_RUN);
      const before = await afterChanges(browser(), page, 5);
      const after = await afterChanges(browser(), page, 20);
      expect([before.workers, after.workers]).toEqual([RESTING_WORKERS, RESTING_WORKERS]);
      expect(after.mostWorkers).toBeGreaterThan(RESTING_WORKERS);
      expect(after.bytes - before.bytes).toBeLessThan(3e6);
    });
  },
  NEEDS_CHROMIUM,
);
