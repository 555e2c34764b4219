import { copyFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { type Browser, chromium } from 'playwright-core';
import { cliJson, temporaryFolders } from '../support/cli.ts';
import { writeHostile } from '../support/hostile.ts';
import { textOf } from '../support/sweeps.ts';
import { describeFull } from '../support/tiers.ts';
import { findOnPath } from '../support/toolchains.ts';

const newFolder = temporaryFolders();
const executablePath = findOnPath('chromium');

/** Runs in the page. Finds the texts that leave their figure, or that are upright and run into one another. */
function misplacedTexts(): string[] {
  const SLACK = 1.5;
  return [...document.querySelectorAll('figure > svg')].flatMap((svg) => {
    const frame = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll('text')]
      .filter(({ textContent }) => textContent.trim() !== '')
      .map((text) => ({
        words: text.textContent,
        box: text.getBoundingClientRect(),
        isTurned: text.getCTM()?.b !== 0,
      }));
    const outside = texts.filter(
      ({ box }) =>
        Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom) >
        SLACK,
    );
    const overlap = (a: DOMRect, b: DOMRect): number =>
      Math.min(a.right - b.left, b.right - a.left, a.bottom - b.top, b.bottom - a.top);
    const upright = texts.filter(({ isTurned }) => !isTurned);
    const crowded = upright.filter((one) =>
      upright.some((other) => other !== one && overlap(one.box, other.box) > SLACK),
    );
    return [...outside, ...crowded].map(({ words }) => `${svg.querySelector('title')?.textContent}: ${words}`);
  });
}

describeFull(
  'a report in Chromium',
  () => {
    let browser: Browser;
    beforeAll(async () => void (browser = await chromium.launch({ executablePath })));
    afterAll(() => browser.close());

    const dozen = Array.from(
      { length: 12 },
      (_, i) => `--policy=ucb:alpha=${(i + 1) / 10},label=WIDE UCB${' m'.repeat(2 * i)} ${i}`,
    );
    test.each([
      ['a run', ['run', 'run.json']],
      ['a sweep', ['sweep', 'sweep.json']],
      [
        'a dozen policies',
        ['run', '--env=liu-example-3', '--regret=dynamic,past', '--bounds', '--trials=100', ...dozen],
      ],
    ])('of %s opens alone, with no error, no request and no misplaced text', async (_, command) => {
      const cwd = newFolder();
      writeHostile(cwd);
      await cliJson([...command, '--out', 'out'], { cwd });
      const alone = join(newFolder(), 'report.html');
      copyFileSync(join(cwd, 'out/report.html'), alone);

      const page = await browser.newPage({ offline: true });
      const events: string[] = [];
      page.on('console', (message) => events.push(message.text()));
      page.on('pageerror', (error) => events.push(error.message));
      page.on('request', (request) => events.push(request.url()));
      await page.goto(pathToFileURL(alone).href, { waitUntil: 'networkidle' });
      expect(events).toEqual([pathToFileURL(alone).href]);
      expect(await page.evaluate(misplacedTexts)).toEqual([]);

      const pictures = readdirSync(join(cwd, 'out/figures')).filter((name) => name.endsWith('.svg'));
      expect(pictures.length).toBeGreaterThan(4);
      expect(await page.locator('figure > svg:visible').count()).toBe(pictures.length);
      const isWellFormed = (svg: string): boolean =>
        !new DOMParser().parseFromString(svg, 'image/svg+xml').querySelector('parsererror');
      for (const name of pictures)
        expect([name, await page.evaluate(isWellFormed, textOf(cwd, 'out/figures', name))]).toEqual([name, true]);
    });
  },
  { present: executablePath !== undefined, remedy: 'scripts/toolchains.sh chromium' },
);
