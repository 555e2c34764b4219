import { describe, expect, test } from '@jest/globals';
import type { Job } from '../../src/runtime/backend.ts';
import { chooseBackend } from '../../src/runtime/choose.ts';
import { axis, iota, loop, ModelError, zeros } from '../../src/tensor/index.ts';
import { input } from '../../src/tensor/input.ts';
import type { InputSource } from '../../src/tensor/input-source.ts';
import { ProgramBuilder, slotCount } from '../../src/tensor/program.ts';

const ROUNDS = 6;

/** Answers each element with what it is shown, plus the trial's number. `calls` notes each block's first trial and round. */
function echo(size: number, blocksAtOnce: 1 | 2, calls: string[] = []): InputSource {
  return {
    blockTrials: 4,
    blocksAtOnce,
    open: ({ firstTrial, trials }) =>
      Promise.resolve({
        answer(round, { value }) {
          calls.push(`${firstTrial}:${round}`);
          const bits = new Int32Array(trials * size);
          value.copyAll(bits);
          return Promise.resolve(
            new Float32Array(bits.buffer).map((one, i) => one + firstTrial + Math.floor(i / size)),
          );
        },
        finish: () => Promise.resolve(),
        close: () => Promise.resolve(),
      }),
  };
}

/** x starts at its index, and each round becomes the answer to 2 x + round. */
function recurrence(source: InputSource, size: number): Job['program'] {
  const [builder, along] = [new ProgramBuilder(), axis('along', size)];
  const { state } = builder.scan(ROUNDS, iota(along).toFloat(), (x, round) =>
    input(source, { dtype: 'float32', axes: [along], round, shown: { value: x.mul(2).add(round.toFloat()) } }),
  );
  return builder.finish({ state }, [2, ROUNDS]);
}

const closedForm = (trial: number, index: number, rounds: number): number =>
  2 ** rounds * index + (2 ** rounds - 1) * (trial + 1) - rounds;

const whole = (program: Job['program'], firstTrial: number, trials: number): Job => ({
  ...{ program, key: [1, 2], firstTrial, trials, lastBlockEnd: 11 },
  keep: { fromSlot: 0, slots: slotCount(program), trials },
});

describe.each(['wasm', 'native'] as const)('a program with inputs, on %s', (name) => {
  test.each([3, 40])('follows its recurrence along an axis of %d, in any range of trials', async (size) => {
    const program = recurrence(echo(size, 2), size);
    const [{ kept, sums }] = await (await chooseBackend({ backend: name })).run([whole(program, 3, 7)]);
    const expected = program.checkpoints.flatMap((rounds) =>
      Array.from({ length: size * 7 }, (_, i) => closedForm(3 + (i % 7), Math.floor(i / 7), rounds)),
    );
    expect([...kept]).toEqual(expected);
    expect(sums.moments(size).mean).toBe(closedForm(6, 0, ROUNDS));
  });
});

test('two blocks take turns in a fixed order, whichever of their trials are wanted', async () => {
  const calls: string[] = [];
  await (await chooseBackend({ backend: 'wasm' })).run([whole(recurrence(echo(1, 2, calls), 1), 5, 1)]);
  expect(calls.join(' ')).toBe('0:0 4:0 0:1 4:1 0:2 4:2 0:3 4:3 0:4 4:4 0:5 4:5');
});

test('an input cannot be asked for in the middle of a round', () => {
  const ask = (value = zeros()) =>
    input(echo(1, 1), { dtype: 'float32', axes: [], round: zeros().toInt(), shown: { value } });
  expect(() => ask(ask())).toThrow(ModelError);
  expect(() => loop({ times: 2, init: zeros(), step: ask })).toThrow(/only at the start of a round/);
});
