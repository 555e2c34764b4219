import { expect, test } from '@jest/globals';
import { axis, constant, iota, loop, param, table, when, where, zeros } from '../../src/tensor/index.ts';
import { ProgramBuilder } from '../../src/tensor/program.ts';
import { runProgram, valuesOf } from '../support/programs.ts';

test('an inner loop can read and write a long tensor at its own counter', async () => {
  const builder = new ProgramBuilder();
  const cells = axis('cells', 5, { resizable: true });
  const { state } = builder.scan(3, zeros(cells), (first) =>
    loop({ times: 4, init: first, step: (own, pass) => own.setAt(pass.add(1), own.at(pass).add(1)) }),
  );
  const values = await runProgram('wasm', builder.finish({ state }, [3]));
  expect(values.map(([value]) => value)).toEqual([0, 1, 2, 3, 4]);
});

test('a draw inside a branch is the same as outside it, in whichever of four rounds the branch is taken', async () => {
  const totals = [false, true].map((isInside) => {
    const builder = new ProgramBuilder();
    const { state } = builder.scan(40, zeros(), (total, round) => {
      const isTaken = round.mod(param(7, 'int32')).greater(4);
      const added = () => total.add(builder.random('test', round).uniform('step'));
      return isInside ? when(isTaken, added, total) : where(isTaken, added(), total);
    });
    return runProgram('wasm', builder.finish({ state }, [13, 40]), 5);
  });
  const [outside, inside] = await Promise.all(totals);
  expect(inside).toEqual(outside);
  expect(new Set(inside[1]).size).toBe(5);
});

test('the maximum of state that is written at random places is that of a search', async () => {
  const [builder, cells] = [new ProgramBuilder(), axis('cells', 21)];
  const first = { values: zeros(cells), wrong: zeros(), seen: zeros() };
  const { state } = builder.scan(500, first, ({ values, wrong, seen }, round) => {
    const random = builder.random('test', round);
    const written = ['a', 'b'].reduce(
      (all, name) => all.setAt(random.integer(name, cells.size), random.integer(`${name} value`, 30).sub(9)),
      values,
    );
    return {
      values: when(random.chance('all', 0.01), () => iota(cells).mod(5).toFloat(), written),
      wrong: wrong.add(values.max().notEqual(values.neg().min().neg()).toFloat()),
      seen: seen.add(values.max()),
    };
  });
  const [wrong, seen] = await runProgram('wasm', builder.finish({ wrong: state.wrong, seen: state.seen }, [500]), 64);
  expect(Math.max(...wrong)).toBe(0);
  expect(Math.min(...seen)).toBeGreaterThan(500);
});

test.each(['wasm', 'tfjs'] as const)('secondMax counts a tie twice, on %s', async (backend) => {
  const lists = [[1, 5, 3], [5, 1, 5], [2], Array.from({ length: 23 }, (_, i) => (i * 7) % 23)];
  const seconds = lists.map((list, i) => table([axis(`list ${i}`, list.length)], list).secondMax());
  expect(
    await valuesOf(
      backend,
      seconds.map((second) => second.maximum(constant(-99))),
    ),
  ).toEqual([3, 5, -99, 21]);
});
