import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { CHROMIUM, launchChromium } from '../../scripts/browser/chromium.ts';
import type { Result } from '../../src/index.ts';
import { CLI, start } from './cli.ts';

export const NEEDS_CHROMIUM = { present: CHROMIUM !== undefined, remedy: 'scripts/toolchains.sh chromium' };

/** A Chromium for a suite. A test fails if any of its pages logs anything, throws, or asks another host for anything. */
export function useChromium() {
  let browser: Browser;
  let complaints: string[] = [];
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser.close());
  afterEach(async () => {
    for (const context of browser.contexts()) await context.close();
    const found = complaints;
    complaints = [];
    expect(found).toEqual([]);
  });
  async function open(url: string, options?: BrowserContextOptions): Promise<Page> {
    const context = await browser.newContext({ permissions: ['clipboard-read', 'clipboard-write'], ...options });
    context.setDefaultTimeout(60_000);
    context.on('console', (message) => void (message.type() !== 'debug' && complaints.push(message.text())));
    context.on('weberror', (error) => complaints.push(error.error().message));
    context.on('dialog', (dialog) => complaints.push(dialog.message()));
    context.on('request', (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) complaints.push(request.url());
    });
    const page = await context.newPage();
    await page.goto(url);
    return page;
  }
  return { open, browser: () => browser };
}

/** Waits for the playground's run to end this way. */
export async function ends(page: Page, phase: 'done' | 'stopped' | 'failed' | 'refused' = 'done'): Promise<void> {
  const status = page.locator('.status:not([data-phase=running])');
  await status.waitFor();
  const actual = await status.getAttribute('data-phase');
  expect(actual === phase ? phase : await status.innerText()).toBe(phase);
}

export async function download(page: Page, name: string): Promise<string> {
  const [file] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: `Download ${name}` }).click(),
  ]);
  return readFileSync(await file.path(), 'utf8');
}

export async function resultOn(page: Page): Promise<Result> {
  await ends(page);
  return JSON.parse(await download(page, 'result.json')) as Result;
}

/** All that does not depend on where and when a result was made, as JSON carries it. */
export const bitsOf = ({ backend, timing, ...rest }: Result): unknown => JSON.parse(JSON.stringify(rest));

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const choose = (page: Page, name: string, value: string) =>
  page.getByRole('combobox', { name, exact: true }).selectOption(value);

/** Drops files on the page, and waits for what it says of them. */
export async function drop(page: Page, files: Record<string, string>): Promise<void> {
  await page.evaluate(async (texts) => {
    document.querySelector<HTMLElement>('.message .remove')?.click();
    await new Promise((done) => setTimeout(done));
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(texts)) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
    while (!document.querySelector('.message')) await new Promise((done) => setTimeout(done));
  }, files);
}

/** Runs the page's own script in a folder. */
export async function runScript(page: Page, cwd: string): Promise<Result> {
  writeFileSync(join(cwd, 'driftarm'), '#!/bin/sh\nexec "$NODE" "$CLI" "$@"\n', { mode: 0o755 });
  writeFileSync(join(cwd, 'run.sh'), await download(page, 'run.sh'));
  const env = { NODE: process.execPath, CLI, PATH: `${cwd}${delimiter}${process.env.PATH}` };
  const { status, stdout, stderr } = await start('sh', ['run.sh', '--json', '--quiet'], { cwd, env }).done;
  expect([status, stderr]).toEqual([0, '']);
  return JSON.parse(stdout) as Result;
}
