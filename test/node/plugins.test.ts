import { describe, expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { fatigue } from '../../examples/plugins/fatigue.ts';
import { myUcb } from '../../examples/plugins/my-ucb.ts';
import { windowedMoss } from '../../examples/plugins/windowed-moss.ts';
import { asPolicy, definePolicy } from '../../src/bandit/policy.ts';
import type { Decision } from '../../src/bandit/round.ts';
import { kernelFor } from '../../src/compiler/kernel.ts';
import { type Experiment, type Result, simulate } from '../../src/index.ts';
import { catalogueWith } from '../../src/node/plugins.ts';
import { Tensor, where, zeros } from '../../src/tensor/index.ts';
import { cli, cliJson, start, temporaryFolders } from '../support/cli.ts';
import { curvesOf, final, scripted, simulateWith } from '../support/experiments.ts';
import { planned, traced } from '../support/plans.ts';
import { describeFull, testFirst } from '../support/tiers.ts';
import { eachArm, rewardScript, sum, weighted } from '../support/twins.ts';

const newFolder = temporaryFolders();
const MY_UCB = readFileSync('examples/plugins/my-ucb.ts', 'utf8');
const FATIGUE = readFileSync('examples/plugins/fatigue.ts', 'utf8');
const COINS = ['--env', 'bernoulli:means=[0.3,0.5,0.6]', '--horizon', '50', '--trials', '40'];
const TWINS: Experiment = {
  environment: { type: 'bernoulli', means: [0.3, 0.5, 0.6] },
  policies: ['my-ucb', 'ucb'],
  horizon: 50,
  trials: 40,
};

/** A file in a folder that has no node_modules above it. */
function outside(source: string, name = 'mine.ts'): string {
  const file = join(newFolder(), name);
  writeFileSync(file, source);
  return file;
}

const lineOf = (source: string, text: string): number =>
  source.split('\n').findIndex((line) => line.includes(text)) + 1;

describe('a policy in a file outside the repository', () => {
  testFirst(1).each(['mine.ts', 'mine.js'])('gives the curves of its built-in twin: %s', async (name) => {
    const flags = ['--plugin', outside(MY_UCB, name), '--policy', 'my-ucb', '--policy', 'ucb'];
    const [mine, builtIn] = curvesOf(await cliJson<Result>(['run', ...COINS, ...flags]));
    expect(mine).toEqual(builtIn);
  });

  test('runs on tfjs too', async () => {
    const [mine, builtIn] = curvesOf(await simulate(TWINS, { plugins: [myUcb], backend: 'tfjs' }));
    expect(mine).toEqual(builtIn);
  });

  test.each([3, 150])('is fused into as little work as its twin, with %d arms', async (arms) => {
    const experiment = { ...TWINS, environment: { type: 'bernoulli', arms, means: 'ramp' } };
    const { policies } = planned(experiment, await catalogueWith([myUcb]));
    const [mine, builtIn] = policies.map(({ program }) => kernelFor(program));
    expect(mine.stateRows).toBe(builtIn.stateRows);
    expect(mine.roundCost).toBeLessThanOrEqual(builtIn.roundCost);
  });

  testFirst(1).each([
    ['a wrong shape', 'count.reciprocal()', 'count.add(zeros({ ...arms, size: 7 }))', /two different axes/],
    ['a wrong result', 'return mean.add(time', 'return mean.max().add(width.max()); (time', /a value for each arm/],
    ['a wrong type', 'count.addAt(arm, 1)', 'count.addAt(reward, 1)', /int32/],
    ['a method that does not exist', 'inverse.sqrt()', 'inverse.root()', /root is not a function/],
    ['a syntax error', 'const inverse =', 'const = inverse', /did not load/],
  ] as const)('with %s is refused at its line', async (_, right, wrong, message) => {
    const file = outside(MY_UCB.replace(right, wrong));
    const { status, stderr } = await cli(['run', ...COINS, '--plugin', file, '--policy', 'my-ucb']);
    expect(status).toBe(2);
    expect(stderr).toMatch(message);
    expect(stderr).toContain(`${file}:${lineOf(MY_UCB, right)}`);
  });
});

describeFull('tsc, on plugins beside an installed package', () => {
  test('passes the examples, and points at each type error', async () => {
    const mistakes = [
      ['state.ts', MY_UCB, 'score({ count, total }', 'score({ count, total, totl }'],
      ['operator.ts', MY_UCB, 'total.mul(inverse)', 'total * inverse'],
      ['parameter.ts', MY_UCB, 'param(alpha)', 'param(alpha.length)'],
      ['advance.ts', FATIGUE, 'tiredness.mul(param(1 - recovery))', 'tiredness.times(2)'],
    ];
    const folder = dirname(outside('{"type": "module"}', 'package.json'));
    mkdirSync(join(folder, 'node_modules'));
    symlinkSync(resolve('.'), join(folder, 'node_modules/driftarm'));
    const files = [
      ['policy.ts', MY_UCB],
      ['environment.ts', FATIGUE],
      ...mistakes.map(([name, source, right, wrong]) => [name, source.replace(right, wrong)]),
    ];
    for (const [name, source] of files) writeFileSync(join(folder, name), source);
    const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', ...files.map(([name]) => name)];
    const { stdout } = await start(process.execPath, [resolve('node_modules/typescript/bin/tsc'), ...flags], {
      cwd: folder,
    }).done;
    expect(new Set(stdout.match(/^\S+\(\d+/gm))).toEqual(
      new Set(mistakes.map(([name, source, right]) => `${name}(${lineOf(source, right)}`)),
    );
  });
});

describeFull('without a type check', () => {
  test.each([
    ['no definitions', 'export const answer = 42;', /exports nothing made with definePolicy/],
    ['no init', MY_UCB.replace('init:', 'start:'), /must return an object that has init\(\)/],
    ['no next state', MY_UCB.replace(/learn: .*/, 'learn() {},'), /learn\(\) must return the next state/],
    [
      'a look at the means',
      MY_UCB.replace('{ time }', '{ time, truth: { means } }'),
      /must have knows: \['true means'\]/,
    ],
  ])('a plugin with %s is refused', async (_, source, message) => {
    const { status, stderr } = await cli(['run', ...COINS, '--plugin', outside(source), '--policy', 'my-ucb']);
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(message) });
  });
});

test('a missing file, two plugins of one name and a stray value are refused', async () => {
  await expect(catalogueWith(['absent.ts'])).rejects.toThrow('There is no plugin file absent.ts');
  await expect(catalogueWith([myUcb, { ...myUcb }])).rejects.toThrow('"my-ucb" is defined twice');
  await expect(catalogueWith([{} as typeof myUcb])).rejects.toThrow('each must be a path');
});

describe('the examples', () => {
  test.each(readdirSync('examples/plugins').filter((name) => name !== 'parts.ts'))(
    '%s is in the guide as it is',
    (name) =>
      expect(readFileSync('docs/own-models.md', 'utf8')).toContain(
        readFileSync(join('examples/plugins', name), 'utf8'),
      ),
  );

  test('fatigue follows its formula, and a built-in policy runs in it', async () => {
    const experiment = { environment: 'fatigue', policies: ['ucb'], horizon: 100 };
    const columns = await traced(experiment, 1, await catalogueWith([fatigue]));
    let tiredness = [0, 0, 0];
    columns.arm.forEach((pulled, round) => {
      [0.9, 0.6, 0.5].forEach((fresh, arm) =>
        expect(columns[`mean-${arm + 1}`][round]).toBeCloseTo(fresh * (1 - tiredness[arm]), 5),
      );
      tiredness = tiredness.map((f, arm) => 0.98 * f + (arm + 1 === pulled ? 0.05 * (1 - 0.98 * f) : 0));
    });
    expect(new Set(columns.arm).size).toBe(3);
  });

  test('windowed-moss pulls the arm with the highest index', async () => {
    const rewards = rewardScript(3, 150, 'real');
    const { arm: pulls } = await traced(
      { environment: 'scripted', policies: [{ type: 'windowed-moss', window: 30 }], horizon: 150 },
      1,
      await catalogueWith([windowedMoss, scripted(rewards)]),
    );
    const history = [...pulls].map((arm, round) => ({ round, arm: arm - 1, reward: rewards[round][arm - 1] }));
    for (const { round, arm: pulled } of history) {
      const indexes = eachArm(3, (arm) => {
        const { count, total } = weighted(history.slice(0, round), arm, (age) => Number(age < 30));
        const surprise = Math.max(0, Math.log(Math.min(round, 30) / (3 * count)));
        return count === 0 ? Infinity : total / count + Math.sqrt(surprise / count);
      });
      expect(indexes[pulled]).toBeGreaterThanOrEqual(Math.max(...indexes) - 1e-5);
    }
  });

  test('a plugin can be the base of a restart rule, and take updateEvery', async () => {
    const policies = ['my-ucb', 'ucb'].map((base) => ({ type: 'periodic-restart', period: 20, updateEvery: 3, base }));
    const result = await simulateWith([myUcb], { ...TWINS, policies, curves: ['restarts'] });
    expect(curvesOf(result)[0]).toEqual(curvesOf(result)[1]);
    expect(final(result, 'restarts').mean).toBe(2);
  });
});

describe('run --trace', () => {
  const flags = ['run', ...COINS, '--policy', 'ucb', '--trace'];
  const rowsOf = (text: string) => parse<Record<string, number>>(text, { columns: true, cast: true });

  test("writes that very trial round by round, with the policy's state after learning", async () => {
    const out = newFolder();
    expect((await cli([...flags, '37', '--out', out, '--per-trial'])).status).toBe(0);
    const [rows, trials] = ['trace.csv', 'trials.csv'].map((name) => rowsOf(readFileSync(join(out, name), 'utf8')));
    expect(rows.map(({ round }) => round)).toEqual(eachArm(50, (round) => round + 1));
    expect(sum(rows.map(({ reward }) => reward))).toBe(trials[36].reward);
    expect(sum(rows.map((row) => row[`mean-${row.arm}`]))).toBeCloseTo(trials[36]['expected-reward'], 4);
    rows.forEach((row, i) => {
      const own = rows.slice(0, i + 1).filter(({ arm }) => arm === row.arm);
      expect(row[`state.count-${row.arm}`]).toBe(own.length);
      expect(row[`state.total.value-${row.arm}`]).toBe(sum(own.map(({ reward }) => reward)));
    });
    expect(rowsOf((await cli([...flags, '37'])).stdout)).toEqual(rows);
  });

  test('refuses a trial that is not run', async () =>
    expect(await cli([...flags, '41'])).toMatchObject({ status: 2, stderr: expect.stringMatching(/from 1 to 40/) }));
});

describe('a choice that is made from a NaN', () => {
  const choosing = (choose: (ratios: Tensor, decision: Decision) => Tensor) => {
    const mine = definePolicy({
      type: 'mine',
      summary: '',
      params: z.object({}),
      create: (_, { arms }) =>
        asPolicy({
          init: () => zeros(arms),
          choose: (pulls, decision) => choose(pulls.div(pulls), decision),
          learn: (pulls, { arm }) => pulls.addAt(arm, 1),
        }),
    });
    return simulate(
      { environment: { type: 'bernoulli', means: [0, 1] }, policies: ['mine'], horizon: 5, trials: 2 },
      { plugins: [mine] },
    );
  };

  test.each<[string, Parameters<typeof choosing>[0]]>([
    ['argMax', (ratios) => ratios.argMax()],
    ['toInt', (ratios) => ratios.at(0).toInt().maximum(0)],
    ['categorical', (ratios, { random }) => random.categorical('arm', ratios, ratios.axes[0])],
  ])('by %s is the error that a NaN score is', async (_, choose) => {
    await expect(choosing(choose)).rejects.toThrow('Policy "mine" gave a score that is NaN in trial 1, round 1.');
  });

  test('is no error where it is not taken', async () => {
    const result = await choosing((ratios, { round }) => where(round.less(2), round, ratios.argMax()));
    expect(final(result, 'dynamic-regret').mean).toBe(4);
  });
});
