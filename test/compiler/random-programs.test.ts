import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { runProgram } from '../support/programs.ts';
import { campaign, programChoices, programFrom } from '../support/random-programs.ts';

const runs = campaign(20);

const listed = (slots: Float32Array[]): number[][] => slots.map((values) => [...values]);

// Adding 0 makes -0 equal 0: max and sum may give either.
const plain = (slots: Float32Array[]): number[][] => slots.map((values) => Array.from(values, (value) => value + 0));

test(
  "random programs give the same values on native and on tfjs, and native's bits in wasm",
  () =>
    fc.assert(
      fc.asyncProperty(programChoices, async (choices) => {
        const program = programFrom(choices);
        const backends = ['native', 'wasm', 'tfjs'] as const;
        const [native, wasm, stepwise] = await Promise.all(backends.map((backend) => runProgram(backend, program, 19)));
        expect(plain(native)).toEqual(plain(stepwise));
        expect(listed(wasm)).toEqual(listed(native));
      }),
      runs,
    ),
  runs.numRuns * 20_000,
);
