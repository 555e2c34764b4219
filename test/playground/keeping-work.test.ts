// The page loses nothing of a visitor's, and a phone is as good as a desktop.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { hashFor, textbox } from '../../scripts/browser/chromium.ts';
import { type PlaygroundServer, type Result, servePlayground } from '../../src/index.ts';
import { readExperiment } from '../../src/playground/page/experiment-text.ts';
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
import { temporaryFolders } from '../support/cli.ts';
import { describeFull } from '../support/tiers.ts';

const newFolder = temporaryFolders();
let server: PlaygroundServer;
beforeAll(async () => void (server = await servePlayground()));
afterAll(() => server.close());

const COMMENTED = `# My study.
environment:
  type: modulated-bernoulli
  # Few arms.
  arms: 3 # for now
  q: 0.002
policies:
  - type: ucb # the usual
    alpha: 0.5 # tuned
horizon: 200 # short
trials: 40
`;
const SMALL = {
  environment: { type: 'bernoulli', means: [0.3, 0.6] },
  policies: ['ucb', 'uniform'],
  horizon: 200,
  trials: 40,
};
const RATES = 'Plain,Photo,Video\n0.2,0.7,0.1\n0.3,0.6,0.1\n';
const ON_RATES = {
  ...SMALL,
  environment: { type: 'table', file: 'rates.csv', roundsPerRow: 100, columns: ['Plain', 'Photo'] },
};
const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };

const yamlOn = (page: Page): Promise<string> => download(page, 'experiment.yaml');
const experimentOn = async (page: Page) => readExperiment(await yamlOn(page));
const message = (page: Page): Promise<string> => page.locator('.message p').innerText();

/** Whether the middle of an element is on the screen, with nothing over it. */
const isInSight = (target: Locator): Promise<boolean> =>
  target.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

describeFull(
  "a visitor's work",
  () => {
    const { open } = useChromium();
    const openOn = (experiment: object) => open(server.url + hashFor(experiment));
    const openText = (text: string) => open(`${server.url}#${new URLSearchParams({ experiment: text }).toString()}`);

    test('keeps its comments and order when fields are emptied and typed again, or the list is gone through', async () => {
      const page = await openText(COMMENTED);
      for (const [name, value] of Object.entries({ arms: '3', alpha: '0.5', horizon: '200' })) {
        await textbox(page, name).fill('');
        await textbox(page, name).pressSequentially(value);
      }
      expect(await yamlOn(page)).toBe(COMMENTED);
      for (const type of ['table', 'log', 'sinusoid', 'modulated-bernoulli'])
        await choose(page, 'Kind of environment', type);
      expect(await yamlOn(page)).toBe(COMMENTED);
      expect(await page.getByLabel('q slider').count()).toBe(1);
    });

    test('keeps its settings for a renamed file, and is left alone by one that cannot be used', async () => {
      const page = await openOn(ON_RATES);
      await ends(page, 'failed');
      await drop(page, { 'rates (1).csv': RATES, 'spare.csv': RATES });
      expect(await message(page)).toContain('no place for spare.csv');
      const meant = { ...ON_RATES, environment: { ...ON_RATES.environment, file: 'rates (1).csv' } };
      expect(await experimentOn(page)).toEqual(meant);
      const before = bitsOf(await resultOn(page));

      const unusable = {
        'notes.txt': 'Dear Ann,\nHello.\n',
        'rates (1).csv': 'A,B\nx,y\n',
        'package.json': '{"name": "x"}',
      };
      for (const [name, text] of Object.entries(unusable)) {
        await drop(page, { [name]: text });
        expect(await message(page)).toMatch(/^Nothing was changed\.[^]*The page takes a table/);
        expect(await experimentOn(page)).toEqual(meant);
      }
      await button(page, 'Run again').click();
      expect(bitsOf(await resultOn(page))).toEqual(before);

      await drop(page, { 'other.csv': 'X,Y\n0.1,0.2\n' });
      await button(page, 'Read it as a new table').click();
      expect((await resultOn(page)).armNames).toEqual(['X', 'Y']);
      await button(page, 'Undo').click();
      expect(bitsOf(await resultOn(page))).toEqual(before);
    });

    test("with an example's file name asks for that file after a reload", async () => {
      const page = await openOn({
        ...SMALL,
        environment: { type: 'table', file: 'examples/click-rates.csv', roundsPerRow: 100 },
      });
      await drop(page, { 'click-rates.csv': RATES });
      expect((await resultOn(page)).armNames).toEqual(['Plain', 'Photo', 'Video']);
      await page.reload();
      await ends(page, 'failed');
      expect(await page.getByRole('status').innerText()).toContain('Cannot read click-rates.csv: drop that file');
    });

    test('survives a reload at once, and a damaged link says so', async () => {
      const page = await openOn(SMALL);
      await textbox(page, 'trials').fill('1,000');
      await page.reload();
      expect((await resultOn(page)).trials).toBe(1000);
      await button(page, 'Copy link').click();
      const link = await page.evaluate(() => navigator.clipboard.readText());
      expect(await (await open(link)).locator('.message').count()).toBe(0);
      expect(await message(await open(link.slice(0, -5)))).toContain('cut short');
      expect(await message(await open(`${server.url}#experim`))).toContain('holds no experiment');
    });

    test('counts every trial up to a stop', async () => {
      const page = await openOn({ ...SMALL, horizon: 500, checkpoints: 10, trials: 2_000_000 });
      await page.getByText(/^Running: [1-9]\d\d,\d{3} trials|^Running: \d+,\d{3},\d{3} trials/).waitFor();
      await button(page, 'Stop').click();
      await ends(page, 'stopped');
      expect((JSON.parse(await download(page, 'result.json')) as Result).trials).toBeGreaterThan(100_000);
    });

    test('is told at once all that does not suit another environment, which one button removes', async () => {
      const page = await openOn(SMALL);
      await choose(page, 'Preset', 'liu-example-3');
      await textbox(page, 'trials').fill('40');
      await choose(page, 'Kind of environment', 'random-walk');
      await ends(page, 'failed');
      expect(await page.getByRole('status').innerText()).toMatch(/posterior-sampling, .*bayes-optimal, past .*, weak /);
      await button(page, 'Remove these 6').click();
      expect((await resultOn(page)).experiment.regret).toEqual(['dynamic']);
    });

    test.each(['table', 'log'])('runs outside the page, with the data of the %s example', async (type) => {
      const [page, cwd] = [await openOn({ ...SMALL, trials: 8 }), newFolder()];
      await choose(page, 'Kind of environment', type);
      const result = await resultOn(page);
      const { file } = (await experimentOn(page))?.environment as { file: string };
      writeFileSync(join(cwd, file), await download(page, file));
      expect(readFileSync(join(cwd, file), 'utf8')).toBe(readFileSync(join('examples', file), 'utf8'));
      expect((await runScript(page, cwd)).policies).toEqual(result.policies);
    });

    test('loses one policy to a double click, and keeps the policy whose trial is shown', async () => {
      const page = await openOn({ ...SMALL, policies: ['ucb', 'exp3', 'thompson', 'uniform'] });
      await choose(page, "The trial's policy", '2');
      await button(page, 'Remove exp3').dblclick();
      expect((await resultOn(page)).policies.map(({ label }) => label)).toEqual(['ucb', 'thompson', 'uniform']);
      await page
        .locator('.trial figure[data-stale=false] figcaption', { hasText: 'as thompson met it' })
        .first()
        .waitFor();
      expect(await page.getByLabel("The trial's policy").inputValue()).toBe('1');
    });

    test('has a slider that comes back to a value beyond its usual range', async () => {
      const page = await openOn(SMALL);
      await choose(page, 'Kind of environment', 'linear');
      await page.getByLabel('rotation slider').press('ArrowLeft');
      expect(await textbox(page, 'rotation').inputValue()).toBe('300');
      await page.getByLabel('rotation slider').press('ArrowRight');
      expect(await textbox(page, 'rotation').inputValue()).toBe('400');
    });
  },
  NEEDS_CHROMIUM,
);

describeFull(
  'on a phone',
  () => {
    const { open } = useChromium();

    test('a button that is in sight while a field is typed in takes a tap', async () => {
      const page = await open(server.url + hashFor(SMALL), PHONE);
      await ends(page);
      await textbox(page, 'alpha').tap();
      await page.keyboard.type('1');
      await ends(page);
      const target = button(page, 'Remove uniform');
      // The button goes as high on the screen as it can be seen.
      await target.evaluate((element) => scrollBy(0, element.getBoundingClientRect().top - 20));
      while (!(await isInSight(target))) await page.evaluate(() => scrollBy(0, -20));
      const box = await target.boundingBox();
      await page.touchscreen.tap((box?.x ?? 0) + 20, (box?.y ?? 0) + 20);
      expect((await experimentOn(page))?.policies).toEqual([{ type: 'ucb', alpha: 1 }]);
    });

    test('a billion trials show every digit, and are refused by their field', async () => {
      const page = await open(server.url + hashFor({ ...SMALL, horizon: 100_000 }), PHONE);
      const trials = textbox(page, 'trials');
      await trials.tap();
      await trials.fill('1000000000');
      await ends(page, 'refused');
      const refusal = page.locator('.field', { has: trials }).getByRole('alert');
      expect(await refusal.innerText()).toMatch(/too long\. It can run [\d,]+ trials/);
      expect([await isInSight(trials), await isInSight(refusal)]).toEqual([true, true]);
      expect(await trials.evaluate((input) => input.scrollWidth <= input.clientWidth)).toBe(true);
      await page.getByRole('button', { name: /trials here$/ }).tap();
      expect(await page.evaluate(() => document.activeElement?.className)).toBe('status');
    });

    test('eleven policies have a whole ranking, and a figure that can be read', async () => {
      const policies = Array.from({ length: 11 }, (_, i) => ({ type: 'sliding-window-ucb', window: 10 * (i + 1) }));
      const page = await open(server.url + hashFor({ ...SMALL, policies }), PHONE);
      await ends(page);
      expect(await page.locator('.table').evaluate((table) => table.scrollWidth <= table.clientWidth)).toBe(true);
      const label = page.locator('.lead figure[aria-busy=false] svg text').first();
      const pixels = await label.evaluate(
        (text: SVGTextElement) => (text.getScreenCTM()?.a ?? 0) * parseFloat(getComputedStyle(text).fontSize),
      );
      expect(pixels).toBeGreaterThan(9.5);
    });
  },
  NEEDS_CHROMIUM,
);
