import { readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import type { Diagnosis, Result } from '../../src/index.ts';
import { catalogueCases } from '../../src/node/catalogue-cases.ts';
import { cliJson, type Launch, start, temporaryFolders } from '../support/cli.ts';
import { final } from '../support/experiments.ts';
import { filesOf } from '../support/manual.ts';
import { describeFull } from '../support/tiers.ts';

const newFolder = temporaryFolders();

const PLUGIN = `import { asPolicy, constant, definePolicy, z } from 'driftarm';
export default definePolicy({
  type: 'second-arm',
  summary: 'Always arm 2.',
  params: z.object({}),
  create: () => asPolicy({ init: () => undefined, choose: () => constant(1, 'int32') }),
});
`;

describeFull('the package, installed from its tarball in an empty folder', () => {
  const cwd = newFolder();
  const installed = join(cwd, 'node_modules/driftarm');
  const driftarm = join(cwd, 'node_modules/.bin/driftarm');
  const succeed = async (command: string, args: string[], launch?: Launch): Promise<string> => {
    const env = { DRIFTARM_CACHE: join(cwd, 'cache'), ...launch?.env };
    const { status, stdout, stderr } = await start(command, args, { cwd, ...launch, env }).done;
    if (status !== 0) throw new Error(`${command} gave exit status ${status}:\n${stdout}${stderr}`);
    return stdout;
  };
  const run = async (args: string[], launch?: Launch): Promise<Result> =>
    JSON.parse(await succeed(driftarm, ['run', ...args, '--json'], launch)) as Result;
  const TWO_ARMS = ['--env', 'bernoulli:means=[0.75,0.25]', '--horizon', '10', '--trials', '4'];

  beforeAll(async () => {
    const packed = await succeed('npm', ['pack', '--ignore-scripts', '--silent', '--pack-destination', cwd], {
      cwd: '.',
    });
    writeFileSync(join(cwd, 'package.json'), '{ "private": true, "type": "module" }');
    writeFileSync(join(cwd, 'plugin.ts'), PLUGIN);
    await succeed('npm', ['install', '--ignore-scripts', '--prefer-offline', '--no-audit', `./${packed.trim()}`]);
  }, 600_000);

  test('holds what it needs and no more', () => {
    expect(
      readdirSync(installed)
        .filter((name) => name !== 'node_modules')
        .sort(),
    ).toEqual([
      'CHANGELOG.md',
      'LICENSE',
      'README.md',
      'dist',
      'docs',
      'examples',
      'experiment.schema.json',
      'kernels',
      'package.json',
    ]);
  });

  test('runs the main job on native, with its figures', async () => {
    const result = await run([join(installed, 'examples/changing-arms.yaml'), '--out', 'out']);
    expect(result.backend.name).toBe('native');
    expect(result.policies).toEqual((await cliJson<Result>(['run', 'examples/changing-arms.yaml'])).policies);
    expect(readdirSync(join(cwd, 'out/figures'))).toContain('dynamic-regret.png');
  });

  test('doctor --full finds the whole catalogue the same on native and on wasm', async () => {
    const { catalogue } = JSON.parse(
      await succeed(driftarm, ['doctor', '--full', '--json'], { env: { DRIFTARM_CACHE: process.env.DRIFTARM_CACHE } }),
    ) as Diagnosis;
    expect(catalogue).toEqual({
      backend: 'native',
      cases: catalogueCases({ horizon: 45, trials: 35 }).length,
      different: [],
    });
  }, 900_000);

  test("type-checks and runs the manual's program, and its types catch a mistake", async () => {
    const mistake = `import { simulate } from 'driftarm';
      // @ts-expect-error: a horizon is a number
      export const wrong = () => simulate({ environment: 'bernoulli', policies: [], horizon: 'long' });`;
    writeFileSync(join(cwd, 'compare.ts'), filesOf('docs/getting-started.md')['compare.ts']);
    writeFileSync(join(cwd, 'mistake.ts'), mistake);
    const options = ['--strict', '--module', 'nodenext', '--target', 'es2022', '--outDir', 'built'];
    await succeed(resolve('node_modules/.bin/tsc'), [...options, 'compare.ts', 'mistake.ts', 'plugin.ts']);
    const printed = await succeed(process.execPath, ['built/compare.js']);
    // Uniform play loses 0.2 in half of 1000 rounds; the standard error is 0.032.
    expect(Math.abs(Number(/^uniform (.*)$/m.exec(printed)?.[1]) - 100)).toBeLessThan(0.16);
  });

  test('loads a plugin', async () => {
    const result = await run([...TWO_ARMS, '--plugin', 'plugin.ts', '--policy', 'second-arm']);
    expect(final(result, 'dynamic-regret').mean).toBe(5);
  });

  test('runs on wasm with no C compiler on PATH', async () => {
    const bin = newFolder();
    symlinkSync(process.execPath, join(bin, 'node'));
    const result = await run([...TWO_ARMS, '--policy', 'fixed:arm=2'], { env: { PATH: bin } });
    expect([result.backend.name, final(result, 'dynamic-regret').mean]).toEqual(['wasm', 5]);
  });
});
