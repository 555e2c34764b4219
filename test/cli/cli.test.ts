import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { type Result, simulate } from '../../src/index.ts';
import { cli, cliJson, startCli, temporaryFolders } from '../support/cli.ts';
import { final } from '../support/experiments.ts';

const newFolder = temporaryFolders();
const SMALL = [
  'run',
  '--env',
  'bernoulli:means=[0.3,0.5,0.4]',
  '--policy',
  'uniform',
  '--policy',
  'ucb',
  '--horizon',
  '50',
  '--trials',
  '1e2',
];

test('run ranks the policies by expected reward, with intervals', async () => {
  const { status, stdout, stderr } = await cli(SMALL);
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/expected reward +dynamic regret.*\n1 +ucb +[\d.]+ ± [\d.]+ .*\n2 +uniform .* -[\d.]+ ± /);
});

test('a result repeats from its own folder, and trials.csv keeps in step with it', async () => {
  const out = newFolder();
  const first = ['run', 'examples/click-rates.yaml', '--trials', '16', '--out', out, '--per-trial', '--json'];
  const { policies } = JSON.parse((await cli(first)).stdout) as Result;
  const again = await cli(['run', join(out, 'result.json'), '--json']);
  expect((JSON.parse(again.stdout) as Result).policies).toEqual(policies);
  await cli(['run', 'examples/click-rates.yaml', '--trials', '20', '--out', out]);
  expect(readFileSync(join(out, 'trials.csv'), 'utf8').trim().split('\n')).toHaveLength(1 + 20 * policies.length);
});

test('--regret adds up when it is repeated', async () => {
  const { stdout } = await cli([...SMALL, '--regret', 'static, weak', '--regret', 'dynamic']);
  expect(stdout).toMatch(/static regret +weak regret +dynamic regret/);
});

test("--json prints the library's result, and flags override the file", async () => {
  const file = join(newFolder(), 'experiment.yaml');
  writeFileSync(
    file,
    'environment: { type: bernoulli, means: [0.3, 0.9, 0.4] }\npolicies: [ucb]\nhorizon: 7\nseed: 3\n',
  );
  const overrides = [
    '--horizon',
    '50',
    '--policy',
    'uniform',
    '--set',
    'environment.means.2=0.5',
    '--set',
    'policies.ucb.alpha=1',
  ];
  const printed = await cliJson<Result>(['run', file, ...overrides]);
  const environment = { type: 'bernoulli', means: [0.3, 0.5, 0.4] };
  const expected = await simulate({
    environment,
    policies: [{ type: 'ucb', alpha: 1 }, 'uniform'],
    horizon: 50,
    seed: '3',
  });
  expect(printed).toMatchObject({ format: 1, trials: 1000, backend: { name: 'native', gpu: false } });
  expect(printed.policies).toEqual(expected.policies);
});

test('--out writes the result, long-form curves and every trial, and keeps labels from being formulas', async () => {
  const out = join(newFolder(), 'new/folder');
  const result = await cliJson<Result>([...SMALL, '--policy', 'fixed:label="=1+1, x"', '--out', out, '--per-trial']);
  const lines = (name: string): string[] => readFileSync(join(out, name), 'utf8').trimEnd().split('\n');
  expect(JSON.parse(lines('result.json').join(''))).toEqual(result);
  const regret = final(result, 'dynamic-regret', 'ucb');
  expect(lines('curves.csv')).toHaveLength(1 + 3 * 5 * 50);
  expect(lines('curves.csv')).toContain(`ucb,dynamic-regret,50,${regret.mean},${regret.sd},${regret.se}`);
  expect(lines('curves.csv').at(-1)).toMatch(/^"'=1\+1, x",dynamic-regret,50,/);
  const [header, ...rows] = lines('trials.csv');
  expect(header).toBe('policy,trial,reward,expected-reward,best-arm-pulls,dynamic-benchmark,dynamic-regret');
  const own = rows.filter((row) => row.startsWith('ucb,')).map((row) => Number(row.split(',')[6]));
  expect(own.reduce((a, b) => a + b) / 100).toBeCloseTo(regret.mean, 5);
  expect(readdirSync(out).filter((name) => name.endsWith('.draft'))).toEqual([]);
});

test("--out does not overwrite another experiment's results without --force", async () => {
  const out = newFolder();
  await cliJson([...SMALL, '--out', out]);
  const before = readFileSync(join(out, 'result.json'), 'utf8');
  expect(await cli([...SMALL, '--seed', '2', '--out', out])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--force'),
  });
  expect(readFileSync(join(out, 'result.json'), 'utf8')).toBe(before);
  expect((await cli([...SMALL, '--seed', '2', '--out', out, '--force'])).status).toBe(0);
});

test.each([
  [['rnu'], /Did you mean "run"/],
  [[...SMALL, '--trails', '5'], /Did you mean "trials"/],
  [[...SMALL, '--trials', 'many'], /trials: got "many"/],
  [[...SMALL, '--backend', 'nativ'], /Did you mean "native"/],
  [[...SMALL, '--baseline', 'ubc'], /baseline: unknown label "ubc"/],
  [[...SMALL, '--per-trial'], /needs --out/],
  [['run', '--env', 'bernoulli:means=0.3,0.5'], /a list goes in brackets/],
  [['run', 'missing.yaml'], /no file or preset named "missing.yaml"/],
  [['list', 'discounted_ucb'], /Did you mean "discounted-ucb"/],
])('bad input exits with 2 and no stack trace: %j', async (args, message) => {
  const { status, stdout, stderr } = await cli(args);
  expect([status, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at /);
});

test('list shows parameters, defaults and the formula', async () => {
  expect((await cli(['list', 'policies'])).stdout).toMatch(/sliding-window-ucb +UCB from/);
  expect((await cli(['list', 'ucb'])).stdout).toMatch(/Formula: mean \+ sqrt[^]*alpha \(default auto\)/);
});

test('doctor checks each backend, and says why one is missing', async () => {
  const { status, stdout } = await cli(['doctor'], { env: { PATH: newFolder() } });
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /native: unavailable\n +no C compiler was found; install gcc or clang[^]*wasm: ok[^]*tfjs: ok[^]*auto takes wasm/,
  );
});

test('Ctrl-C exits with 130', async () => {
  const { child, done } = startCli([
    'run',
    '--env',
    'sinusoid:budget=1e7',
    '--policy',
    'exp3',
    '--horizon',
    '1e7',
    '--trials',
    '1e6',
  ]);
  // The notice about the sinusoid's short cycle shows that the run has begun.
  child.stderr?.once('data', () => child.kill('SIGINT'));
  expect(await done).toMatchObject({ status: 130, stdout: '' });
});
