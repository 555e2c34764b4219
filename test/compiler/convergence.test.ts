import { expect, test } from '@jest/globals';
import { checkConvergence } from '../../src/compiler/ir/convergence.ts';
import type { Op, Operand, Statement } from '../../src/compiler/ir/ir.ts';

const scalar = (name: string): Operand => ({ name, dtype: 'int32', scalar: true });
const vector = (name: string): Operand => ({ name, dtype: 'int32', scalar: false });
const define = (target: Operand, op: Op, ...operands: Operand[]): Statement => ({
  kind: 'define',
  target,
  op,
  operands,
});
const loop = (end: Operand, ...body: Statement[]): Statement => ({
  kind: 'loop',
  counter: scalar('i'),
  first: ONE,
  end,
  body,
});

const [ONE, TO, RANK, TRIAL] = [scalar('1'), scalar('to'), scalar('rank'), vector('trial')];
const IN_SOME_TRIALS = scalar('some');
const READ_LANE = define(vector('read'), 'readLane', TRIAL, ONE);
const EXCHANGE = define(vector('other'), 'exchange', TRIAL, ONE, scalar('ranks'));
const store = (value: Operand): Statement => ({
  kind: 'store',
  address: { place: { area: 'state' }, firstRow: ONE, row: ONE, shift: 0 },
  value,
});
const check = (body: Statement[]) => () =>
  checkConvergence({ body: [define(IN_SOME_TRIALS, 'anyLane', TRIAL), ...body] });

test.each<[string, Statement[]]>([
  ['a lane is read in a loop that all trials share', [loop(TO, READ_LANE)]],
  [
    'threads exchange in a branch that their trial takes',
    [{ kind: 'if', condition: IN_SOME_TRIALS, body: [EXCHANGE] }],
  ],
  ['a joined value is stored', [EXCHANGE, define(vector('all'), 'joined', vector('other')), store(vector('all'))]],
])('it is in order that %s', (_, body) => expect(check(body)).not.toThrow());

test.each<[string, Statement[], RegExp]>([
  ['a lane is read in a branch', [{ kind: 'if', condition: IN_SOME_TRIALS, body: [READ_LANE] }], /shuffle for a warp/],
  [
    'a lane is read before a break',
    [loop(TO, READ_LANE, { kind: 'break', unless: IN_SOME_TRIALS })],
    /shuffle for a warp/,
  ],
  [
    "threads exchange inside one thread's share",
    [loop(RANK, EXCHANGE)],
    /shuffle for a trial's threads, where only one thread/,
  ],
  ["a thread's own value is stored", [EXCHANGE, store(vector('other'))], /a store/],
  [
    "a total over a thread's share is stored",
    [
      define(vector('sum'), 'copy', ONE),
      loop(RANK, { kind: 'assign', target: vector('sum'), value: TRIAL }),
      store(vector('sum')),
    ],
    /a store/,
  ],
])('it is refused that %s', (_, body, message) => expect(check(body)).toThrow(message));
