import { gzipSync } from 'node:zlib';
import type { Page } from 'playwright-core';
import { total } from '../../src/common/arrays.ts';
import { servePlayground } from '../../src/index.ts';
import { readSite } from '../../src/node/playground/site.ts';
import { processorName, usableCores } from '../../src/runtime/host/machine.ts';
import { afterChanges, CHROMIUM, hashFor, launchChromium, LONG_RUN, RESTING_WORKERS } from '../browser/chromium.ts';
import { firstCurveTimes } from '../browser/first-curve.ts';
import { type BenchOptions, millions, printTable } from '../measure.ts';

const WARM_UP_CHANGES = 50;
const CHANGES = 200;
/** Compiled code goes on growing a little. The sums of one run, if they were kept, would hold about 2 MB. */
const MOST_GROWTH_BYTES = 4e6;

const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];
const milliseconds = (value: number): string => `${value.toFixed(0)} ms`;
const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(2)} MB`;

/** Runs the page's experiment again. Gives how long each of a train of timers had to wait, and the run's time. */
async function duringRun(page: Page): Promise<{ waits: number[]; seconds: number }> {
  await page.getByRole('button', { name: 'Run again' }).click({ timeout: 120_000 });
  const waits = await page.evaluate(async () => {
    const all: number[] = [];
    while (document.querySelector('.status[data-phase=running]')) {
      const due = performance.now() + 10;
      await new Promise((done) => setTimeout(done, 10));
      all.push(performance.now() - due);
    }
    return all;
  });
  return { waits, seconds: Number(/in ([\d.]+) s/.exec(await page.getByRole('status').innerText())?.[1]) };
}

/** The playground's size, speed and thrift. */
export async function benchBrowser({ repeat }: BenchOptions): Promise<void> {
  if (CHROMIUM === undefined) return console.log('\nThe browser table needs: scripts/toolchains.sh chromium');
  const site = await readSite();
  const files = [...site.values()];
  const loads = await firstCurveTimes(CHROMIUM, site, 2 * repeat + 1);
  const [server, browser] = [await servePlayground(), await launchChromium()];
  try {
    const page = await browser.newPage();
    const timed = { ...LONG_RUN, trials: 100_000 };
    await page.goto(server.url + hashFor(timed));
    const run = await duringRun(page);
    await page.goto(server.url + hashFor(LONG_RUN));
    const before = await afterChanges(browser, page, WARM_UP_CHANGES);
    const after = await afterChanges(browser, page, CHANGES);
    if (after.workers !== RESTING_WORKERS || after.bytes - before.bytes > MOST_GROWTH_BYTES) {
      console.error('The playground leaks workers or memory.');
      process.exitCode = 1;
    }
    const spread = (values: readonly number[]): string =>
      `${milliseconds(median(values))}, ${milliseconds(Math.max(...values))}`;
    const sizes = [files, files.map((bytes) => gzipSync(bytes))].map((all) => total(all.map(({ length }) => length)));
    printTable(
      `The playground in Chromium ${browser.version()}, on ${usableCores()} cores of ${processorName()}`,
      ['measure', 'value'],
      [
        ['the site: whole, gzipped', sizes.map(megabytes).join(', ')],
        [`first curve in ${loads.length} loads: median, longest`, spread(loads)],
        ['millions of trial-steps a second', millions((timed.trials * timed.horizon) / run.seconds)],
        ["the page's delay during a run: median, longest", spread(run.waits)],
        ["from a change to the new run's first trials: median, longest", spread(after.waits)],
        [
          `workers before, during and after ${CHANGES} changes`,
          `${before.workers}, ${after.mostWorkers}, ${after.workers}`,
        ],
        ['memory before and after them', `${megabytes(before.bytes)}, ${megabytes(after.bytes)}`],
      ],
    );
  } finally {
    await browser.close();
    await server.close();
  }
}
