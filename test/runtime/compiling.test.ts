import { chmodSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from '@jest/globals';
import type { Result } from '../../src/index.ts';
import { cli, cliJson, start, temporaryFolders } from '../support/cli.ts';
import { final } from '../support/experiments.ts';
import { describeFull, testFirst } from '../support/tiers.ts';

const newFolder = temporaryFolders();
const RUN = 'run --env bernoulli:means=[0.25,0.75] --policy fixed --horizon 10 --trials 20'.split(' ');
const NATIVE = [...RUN, '--backend', 'native'];

async function rightResult(env: Record<string, string>, args = NATIVE): Promise<Result> {
  const result = await cliJson<Result>(args, { env });
  expect(final(result, 'dynamic-regret').mean).toBe(5);
  return result;
}

const filesIn = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

function aFile(content = '', mode = 0o600): string {
  const file = join(newFolder(), 'file');
  writeFileSync(file, content, { mode });
  return file;
}

describe('the kernel cache', () => {
  test('is filled by processes that compile at once, and damage to it is mended', async () => {
    const env = { DRIFTARM_CACHE: newFolder() };
    await Promise.all([rightResult(env), rightResult(env)]);
    const files = filesIn(env.DRIFTARM_CACHE);
    expect(files.filter((file) => file.includes('draft'))).toEqual([]);
    const [first, ...others] = files;
    expect(others).not.toHaveLength(0);
    truncateSync(first, 100);
    for (const file of others) writeFileSync(file, readFileSync(file).fill(0xcc, 4096));
    await rightResult(env);
  });
});

describeFull('a kernel cache that', () => {
  test('has a file where a folder should be gives an error that says to clear it', async () => {
    const env = { DRIFTARM_CACHE: newFolder() };
    await rightResult(env);
    for (const folder of filesIn(env.DRIFTARM_CACHE).map(dirname)) {
      rmSync(folder, { recursive: true });
      writeFileSync(folder, '');
    }
    expect(await cli(NATIVE, { env })).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/Cannot store a kernel .* Clear it/),
    });
  });

  test('cannot be made, or is open to other users, is passed over with a notice', async () => {
    const shared = newFolder();
    chmodSync(shared, 0o777);
    for (const folder of [join(aFile(), 'cache'), shared]) {
      const TMPDIR = newFolder();
      const { notices } = await rightResult({ DRIFTARM_CACHE: folder, TMPDIR });
      expect(notices).toEqual([expect.stringContaining(`not being cached in ${folder}`)]);
      expect([...filesIn(shared), ...filesIn(TMPDIR)]).toEqual([]);
    }
  });

  test('is read-only is passed over with a notice', async () => {
    // Root may write anywhere, so the process gives that up once it has loaded the code.
    const script = `
      import { mkdtempSync, chmodSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
      import { tmpdir } from 'node:os';
      import { KernelCache } from '${pathToFileURL(resolve('dist/runtime/host/kernel-cache.js')).href}';
      if (process.getuid() === 0) process.setuid(65534);
      chmodSync((process.env.DRIFTARM_CACHE = mkdtempSync(tmpdir() + '/read-only-')), 0o500);
      const cache = await KernelCache.open();
      const path = await cache.obtain('identity', 'so', async (draft) => writeFileSync(draft, 'built'));
      rmdirSync(process.env.DRIFTARM_CACHE);
      console.log(readFileSync(path, 'utf8'), ...cache.notices);`;
    const { stdout } = await start(process.execPath, ['--input-type=module', '-e', script]).done;
    expect(stdout).toMatch(/^built Kernels are not being cached in .*read-only-.*EACCES/);
  });

  test('is read-only and belongs to another user is not called writable', async () => {
    // The root folder is such a one for everybody but root, who gives up being root.
    const script = `
      import { KernelCache } from '${pathToFileURL(resolve('dist/runtime/host/kernel-cache.js')).href}';
      if (process.getuid() === 0) process.setuid(65534);
      console.log(...(await KernelCache.open()).notices);`;
    const env = { DRIFTARM_CACHE: '/' };
    const { stdout } = await start(process.execPath, ['--input-type=module', '-e', script], { env }).done;
    expect(stdout).toContain('not being cached in / (another user owns it)');
  });

  test('cannot be made, with no temporary folder either, leaves wasm', async () => {
    const { backend, notices } = await rightResult({ DRIFTARM_CACHE: join(aFile(), 'cache'), TMPDIR: aFile() }, RUN);
    expect(backend.name).toBe('wasm');
    expect(notices).toContainEqual(expect.stringMatching(/kernels can be written neither to .* set DRIFTARM_CACHE/));
  });
});

describe('a compiler', () => {
  /** A script that runs the real compiler, except that it does `instead` for a source that holds `text`. */
  const scriptThat = (text: string, instead: string): string =>
    `#!/bin/sh\nPATH='${process.env.PATH}'\nsource=$(cat)\ncase "$source" in *${text}*) ${instead};; esac\nprintf '%s\\n' "$source" | exec cc "$@"\n`;
  const compilerThat = (text: string, instead: string) => ({
    DRIFTARM_CACHE: newFolder(),
    DRIFTARM_CC: aFile(scriptThat(text, instead), 0o700),
  });
  /** What gcc 8 does: it has threads and the preprocessor, but lacks one builtin. */
  const TOO_OLD = ['__builtin_convertvector', 'echo "no such builtin" >&2; exit 1'] as const;

  testFirst(1).each([
    ['fails', 'echo "internal compiler error" >&2; exit 1', /internal compiler error/],
    ['is killed', 'kill -9 $$', /Command failed/],
    ['writes nothing', 'exit 0', /reported success, but wrote no file/],
  ] as const)(
    'that %s on a kernel gives an error with the cause and the way out, and spoils nothing',
    async (_, instead, cause) => {
      // Only a kernel that takes a logarithm has this, so the compiler passes its trial.
      const env = compilerThat('splat_f?NOT_A_NUMBER', instead);
      const { status, stdout, stderr } = await cli([...RUN, '--policy', 'ucb'], { env });
      expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
      expect(stderr).toMatch(/could not compile a kernel\. Set DRIFTARM_CC .* --backend wasm/);
      expect(stderr).toMatch(cause);
      await rightResult({ DRIFTARM_CACHE: env.DRIFTARM_CACHE });
    },
  );

  test('that is too old is passed over for the next', async () => {
    const PATH = newFolder();
    writeFileSync(join(PATH, 'cc'), scriptThat(...TOO_OLD).replace('exec cc', 'exec cc -DOLD'), { mode: 0o700 });
    writeFileSync(join(PATH, 'clang'), scriptThat('never', ''), { mode: 0o700 });
    const { backend, notices } = await rightResult({ PATH }, RUN);
    expect([backend.name, notices]).toEqual(['native', []]);
  });

  testFirst(1).each([
    ['is too old', ...TOO_OLD, /no such builtin/],
    ['compiles nothing at all', 'include', 'echo "no headers" >&2; exit 1', /no headers/],
    ['miscompiles', 'sqrt_f', 'source=$(printf %s "$source" | sed "s/= sqrt_f/= /")', /known-answer check/],
  ] as const)('that %s makes auto take wasm and say why, as doctor foretells', async (_, text, instead, cause) => {
    const env = compilerThat(text, instead);
    const { backend, notices } = await rightResult(env, RUN);
    expect([backend.name, notices]).toEqual(['wasm', [expect.stringMatching(cause)]]);
    expect((await cli(['doctor'], { env })).stdout).toMatch(/native: unavailable[^]*auto takes wasm/);
  });
});

describeFull('1000 calls of simulate', () => {
  test.each(['native', 'wasm', 'tfjs'])('leak nothing on %s', async (backend) => {
    // With the just-in-time compilers on, their code would grow by as much as a small leak.
    const args = [
      '--expose-gc',
      '--no-opt',
      '--no-sparkplug',
      '--import',
      'tsx',
      'test/support/leak-probe.ts',
      backend,
    ];
    const { stdout, stderr } = await start(process.execPath, args).done;
    expect(stderr).toBe('');
    const [before, after] = JSON.parse(stdout) as { bytes: number; counts: object }[];
    expect(after.counts).toEqual(before.counts);
    // Bytes a call. Its traced program alone is a few hundred objects.
    expect((after.bytes - before.bytes) / 1000).toBeLessThan(1000);
  });
});
