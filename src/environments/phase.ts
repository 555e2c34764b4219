import { filled } from '../common/arrays.ts';
import { axis, param, table, Tensor } from '../tensor/index.ts';

const BLOCK = 4096;

/** The fraction of `frequency` (t + ahead). It comes from two float64 tables, since a float32 product would lose it as t grows. */
export function phaseOf(frequency: number, horizon: number, ahead = 0): (round: Tensor) => Tensor {
  const phases = (name: string, count: number, rounds: number): Tensor =>
    table(
      [axis(name, count, { resizable: true })],
      filled(count, (i) => (frequency * rounds * i) % 1),
    );
  const coarse = phases('blocks', Math.floor(horizon / BLOCK) + 2, BLOCK);
  const fine = phases('offsets', Math.min(BLOCK, horizon + 2), 1);
  return (round) => coarse.at(round.floorDiv(BLOCK)).add(fine.at(round.mod(BLOCK)).add(param((ahead * frequency) % 1)));
}
