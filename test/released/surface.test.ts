import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { VERSION } from '../../src/common/version.ts';
import { BUILT_IN } from '../../src/experiment/catalogue.ts';
import * as driftarm from '../../src/index.ts';
import { entriesOf, type Section } from '../../src/report/catalogue.ts';
import { cli, start, temporaryFolders } from '../support/cli.ts';
import { final } from '../support/experiments.ts';
import { expectAgreement } from '../support/statistics.ts';
import { textOf } from '../support/sweeps.ts';

const PLUGINS = ['my-ucb.ts', 'windowed-moss.ts', 'fatigue.ts', 'last-rewards.ts'];
const newFolder = temporaryFolders();

test('the version is that of package.json', () => {
  expect(JSON.parse(textOf('package.json'))).toMatchObject({ version: VERSION });
});

describe.each(['0.1.0', '0.2.0'])('of release %s', (release) => {
  const folder = resolve('test/released', release);
  const surface = JSON.parse(textOf(folder, 'surface.json')) as {
    exports: string[];
    methods: { Tensor: string[] };
    flags: Record<string, string[]>;
    catalogue: Record<Section, Record<string, string[]>>;
  };

  test('every export and method is there', () => {
    expect(surface.exports.filter((name) => !(name in driftarm))).toEqual([]);
    expect(surface.methods.Tensor.filter((name) => !(name in driftarm.Tensor.prototype))).toEqual([]);
  });

  test.each(Object.entries(surface.flags))('%s has every flag', async (command, flags) => {
    const { stdout } = await cli([command, '--help']);
    expect(stdout.match(/(?<=^ +(-h, )?)--[a-z-]+/gm)).toEqual(expect.arrayContaining(flags));
  });

  test('the catalogue has every entry and parameter', () => {
    const entries = entriesOf(BUILT_IN);
    const missing = Object.entries(surface.catalogue).flatMap(([section, released]) =>
      Object.entries(released).flatMap(([name, parameters]) => {
        const entry = entries[section as Section].find((one) => one.name === name);
        const known = entry?.parameters?.map((parameter) => parameter.name) ?? [];
        return entry ? parameters.filter((one) => !known.includes(one)).map((one) => `${name}.${one}`) : [name];
      }),
    );
    expect(missing).toEqual([]);
  });

  test('its plugins run', async () => {
    const plugins = PLUGINS.map((name) => join(folder, name));
    const policies = ['my-ucb', 'ucb', { type: 'windowed-moss', window: 50 }];
    const size = { horizon: 100, trials: 2000 };
    const tiring = await driftarm.simulate({ ...size, environment: 'fatigue', policies }, { plugins });
    expect(tiring.policies[0].curves).toEqual(tiring.policies[1].curves);
    const regret = ['last-rewards', 'past'];
    const watched = await driftarm.simulate(
      { ...size, environment: { type: 'liu-example-3', q: 0.1 }, policies: ['uniform'], regret },
      { plugins },
    );
    // The oracle earns 0.8 in the first round, and then 0.95 or 0.8, each half of the time.
    expectAgreement(final(watched, 'last-rewards-benchmark'), 0.8 + 99 * 0.875);
  });

  test('its plugins pass tsc --strict against the built types', async () => {
    const plugins = readdirSync(folder).filter((name) => name.endsWith('.ts'));
    const cwd = newFolder();
    for (const name of plugins) cpSync(join(folder, name), join(cwd, name));
    writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
    mkdirSync(join(cwd, 'node_modules'));
    symlinkSync(resolve('.'), join(cwd, 'node_modules/driftarm'), 'junction');
    const options = ['--strict', '--noEmit', '--module', 'nodenext', '--target', 'es2022'];
    const checked = start(process.execPath, [resolve('node_modules/typescript/bin/tsc'), ...options, ...plugins], {
      cwd,
    });
    expect(await checked.done).toMatchObject({ status: 0, stdout: '' });
  });
});
