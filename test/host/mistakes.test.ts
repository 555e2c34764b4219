import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { type HostPolicy, InputError, RunError, simulate, sweep } from '../../src/index.ts';
import { cli, temporaryFolders } from '../support/cli.ts';
import { hostPolicy, onArm } from '../support/host-policies.ts';

const newFolder = temporaryFolders();

const EXPERIMENT = {
  environment: { type: 'bernoulli', means: [0.2, 0.5, 0.8] },
  policies: [{ type: 'mine', label: 'net' }],
  ...{ horizon: 9, trials: 4 },
};

const failureOf = (policy: object, changes: object = {}): Promise<Error> =>
  simulate({ ...EXPERIMENT, ...changes }, { plugins: [hostPolicy(() => policy as HostPolicy)] }).then(
    () => new Error('it ran'),
    (error: Error) => error,
  );

test.each<[unknown, string]>([
  [[0, 1, 2], "choose() returned 3 arms, but it must return one for each of the block's 4 trials."],
  [undefined, 'choose() returned nothing, but it must return an array of arms.'],
  [1, 'choose() returned 1, but it must return an array of arms.'],
  [Int32Array.of(0, 1, 3, 0), 'it chose arm 3 for trial 2, but the arms are the numbers 0 to 2.'],
  [[0, -1, 0, 0], 'it chose arm -1 for trial 1, but the arms are the numbers 0 to 2.'],
  [Float32Array.of(0.5, 0, 0, 0), 'it chose arm 0.5 for trial 0, but the arms are the numbers 0 to 2.'],
  [[0, 0, 0, NaN], 'it chose arm NaN for trial 3, but the arms are the numbers 0 to 2.'],
  [[0, 0, 2 ** 32, 0], 'it chose arm 4294967296 for trial 2, but the arms are the numbers 0 to 2.'],
  [[0, '1', 0, 0], 'it chose arm "1" for trial 1, but the arms are the numbers 0 to 2.'],
])('the answer %p is refused, with the policy and the round', async (answer, reason) => {
  const error = await failureOf({ choose: ({ round }: { round: number }) => (round < 5 ? [0, 0, 0, 0] : answer) });
  expect(error).toBeInstanceOf(RunError);
  expect(error.message).toBe(`Policy "net" failed in round 5, counting from 0: ${reason}`);
});

test('one arm cannot be two plays of a trial', async () => {
  const { message } = await failureOf({ choose: () => [0, 1, 1, 0, 2, 2, 0, 1] }, { plays: 2 });
  expect(message).toMatch(/round 0, counting from 0: it chose arm 2 twice for trial 2\.$/);
});

test.each([false, true])('an exception is the cause, and the policy is disposed of (async: %p)', async (isAsync) => {
  const [thrown, calls] = [new TypeError('no weights'), [] as string[]];
  const fail = (): Promise<never> => {
    if (isAsync) return Promise.reject(thrown);
    throw thrown;
  };
  const learn = ({ round }: { round: Int32Array }) => (round[0] === 8 ? fail() : undefined);
  const inLearning = await failureOf({ choose: () => [0, 0, 0, 0], learn, dispose: () => calls.push('dispose') });
  expect(inLearning.message).toBe('Policy "net" failed to learn in round 8, counting from 0: no weights.');
  expect([inLearning.cause, calls]).toEqual([thrown, ['dispose']]);
  const inChoosing = await failureOf({ choose: fail, dispose: () => Promise.reject(new Error('a later failure')) });
  expect(inChoosing.message).toBe('Policy "net" failed in round 0, counting from 0: no weights.');
});

test('create must give something that chooses, and in a sweep the error names the cell', async () => {
  const grid = { ...EXPERIMENT, sweep: { horizon: [3, 4] } };
  await expect(sweep(grid, { plugins: [hostPolicy(() => ({}) as HostPolicy)] })).rejects.toThrow(
    'Cell horizon=3: Policy "net" failed to start: create() must return an object that has choose().',
  );
});

test.each([{ type: 'glr' }, { type: 'periodic-restart', period: 3 }, { type: 'per-segment' }])(
  'it cannot be the base of $type, and is told why',
  async (outer) => {
    const environment = { type: 'segmented', environments: [EXPERIMENT.environment] };
    const run = simulate({ environment, policies: [{ ...outer, base: 'mine' }] }, { plugins: [onArm(0)] });
    await expect(run).rejects.toThrow(InputError);
    await expect(run).rejects.toThrow(/is a host policy, so it cannot be another policy's base\. That policy would/);
  },
);

test.each([0, 0.5, 100, 2 ** 17])('blocks cannot have %p trials', (blockTrials) => {
  expect(() => hostPolicy(() => ({ choose: () => [] }), { blockTrials })).toThrow(/power of two, from 1 to 65536/);
});

test('a block that would not fit in memory is refused before the policy starts', async () => {
  const { message } = await failureOf({}, { trials: 4096, horizon: 1e6, delay: 1e6 });
  expect(message).toMatch(/^A block of 4096 trials in step needs [\d.]+ GiB.* Lower the host policy's blockTrials/);
});

test.each([
  ['never waits', () => [0, 0, 0, 0]],
  ['never answers', () => new Promise<number[]>(() => undefined)],
])('a run can be stopped while a policy %s', async (_, choose) => {
  const [stop, reason] = [new AbortController(), new Error('enough')];
  const plugin = hostPolicy(() => (setTimeout(() => stop.abort(reason), 10), { choose }));
  const run = simulate({ ...EXPERIMENT, horizon: 2 ** 24 }, { plugins: [plugin], signal: stop.signal });
  await expect(run).rejects.toBe(reason);
});

test.each([
  ["throw new Error('no weights')", 'Policy "mine" failed in round 0, counting from 0: no weights.\n  at FILE:3'],
  ['return new Promise(() => {})', "The run stopped, since a plugin's promise can never settle."],
])('the command line explains %s, and keeps what a plugin prints out of its results', async (code, message) => {
  const file = join(newFolder(), 'mine.ts');
  const lines = [
    "import { defineHostPolicy, z } from 'driftarm';",
    "export default defineHostPolicy({ type: 'mine', summary: '', params: z.object({}), create: () => ({",
    `  choose() { console.log('choosing'); ${code}; } }) });`,
  ];
  writeFileSync(file, lines.join('\n'));
  expect(await cli(['run', 'garivier-moulines', '--plugin', file, '--policy', 'mine', '--quiet'])).toEqual({
    status: 1,
    stdout: '',
    stderr: `choosing\ndriftarm: ${message.replace('FILE', file)}\n`,
  });
});
