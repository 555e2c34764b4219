import { filled, total } from '../common/arrays.ts';
import { type Chain, isFrozen } from '../inference/chain.ts';
import { dot, rowTimes, timesColumn, type Vector } from '../inference/matrix.ts';
import { differ } from './probability.ts';
import type { Comparison, Event, Property } from './verdict.ts';

// A letter is a set of arms that all pay 1 in one round, and acts as the matrix M = diag(P(they pay | state)) P. A
// word's probability is initial M_1 ... M_n 1. Prefixes span at most as many dimensions as there are states, and so do
// suffixes, so finitely many words decide a property for every order at once.

/** Positions in the chain's `arms`. */
type Letter = readonly number[];
type Word = readonly Letter[];

interface Spanned<Name> {
  readonly name: Name;
  readonly vector: Vector;
}

/** Returns a test of whether a vector is independent of those that passed before it. */
function independence(): (vector: Vector) => boolean {
  const basis: Vector[] = [];
  const rest = (vector: Vector): Vector =>
    basis.reduce((left, unit) => {
      const along = dot(left, unit);
      return left.map((value, i) => value - along * unit[i]);
    }, vector);
  return (vector) => {
    const left = rest(rest(vector));
    const length = Math.hypot(...left);
    if (!(length > 1e-12 * Math.hypot(...vector)) || basis.length === vector.length) return false;
    basis.push(left.map((value) => value / length));
    return true;
  };
}

/** Breadth first, so that witnesses are short. */
function span<Name>(first: Spanned<Name>, extend: (known: Spanned<Name>) => Spanned<Name>[]): Spanned<Name>[] {
  const isNew = independence();
  const found = [first].filter(({ vector }) => isNew(vector));
  for (const known of found) found.push(...extend(known).filter(({ vector }) => isNew(vector)));
  return found;
}

const paying = ({ means }: Chain, letter: Letter, vector: Vector): Vector =>
  vector.map((value, state) => letter.reduce((all, arm) => all * means[state][arm], value));
const forward = (chain: Chain, row: Vector, letter: Letter): Vector =>
  rowTimes(paying(chain, letter, row), chain.transition);
const backward = (chain: Chain, letter: Letter, column: Vector): Vector =>
  paying(chain, letter, timesColumn(chain.transition, column));
const ones = ({ initial }: Chain): Vector => initial.map(() => 1);

const eventOf = ({ arms }: Chain, word: Word): Event =>
  word.flatMap((letter, t) => letter.map((position) => ({ arm: arms[position] + 1, round: t + 1 })));

/** Letters whose matrices span those of all sets of arms, or of all single arms; and each way tried of adding an arm. */
function alphabet(chain: Chain, sets: boolean): { letters: Letter[]; unions: Letter[] } {
  const isNew = independence();
  const letters = [[] as Letter].filter(() => isNew(ones(chain)));
  const unions: Letter[] = [];
  chain.arms.forEach((_, arm) => {
    const tried = (sets ? letters : [[]]).map((letter) => [...letter, arm]);
    unions.push(...tried.filter((letter) => letter.length > 1));
    letters.push(...tried.filter((letter) => isNew(paying(chain, letter, ones(chain)))));
  });
  return { letters, unions };
}

/** Two events that show that a chain lacks a property, if it does. */
export function chainViolation(chain: Chain, property: Property): Comparison | undefined {
  if (isFrozen(chain)) return undefined;
  const { letters, unions } = alphabet(chain, property !== 'stationary');
  const prefixes = span<Word>({ name: [], vector: chain.initial }, ({ name, vector }) =>
    letters.map((letter) => ({ name: [...name, letter], vector: forward(chain, vector, letter) })),
  );
  const suffixes = span<Word>({ name: [], vector: ones(chain) }, ({ name, vector }) =>
    letters.map((letter) => ({ name: [letter, ...name], vector: backward(chain, letter, vector) })),
  );
  const named = letters.slice(1);
  const rules: [Word, Word][] = [
    [[], [[]]],
    ...named.flatMap((a, i) =>
      named.slice(i + 1).map((b): [Word, Word] => [
        [a, b],
        [b, a],
      ]),
    ),
    ...(property === 'stronglyStationary' ? unions : []).map((set): [Word, Word] => [
      [set],
      [set.slice(0, -1), set.slice(-1)],
    ]),
  ];
  for (const rule of rules) {
    for (const prefix of prefixes) {
      const [left, right] = rule.map((word) =>
        word.reduce((row, letter) => forward(chain, row, letter), prefix.vector),
      );
      const suffix = suffixes.find(({ vector }) => differ(dot(left, vector), dot(right, vector)));
      if (!suffix) continue;
      const [first, second] = rule.map((word) => eventOf(chain, [...prefix.name, ...word, ...suffix.name]));
      return [first, second];
    }
  }
  return undefined;
}

/** An event, with one reward a round at most, whose probability differs between two chains over the same arms. */
export function chainDifference(a: Chain, b: Chain): Event | undefined {
  const letters: Letter[] = [[], ...filled(a.arms.length, (arm) => [arm])];
  const halves = (vector: Vector): Vector[] => [vector.slice(0, a.initial.length), vector.slice(a.initial.length)];
  const words = span<Word>({ name: [], vector: [...a.initial, ...b.initial] }, ({ name, vector }) =>
    letters.map((letter) => ({
      name: [...name, letter],
      vector: halves(vector).flatMap((row, i) => forward([a, b][i], row, letter)),
    })),
  );
  const word = words.find(({ vector }) => differ(total(halves(vector)[0]), total(halves(vector)[1])));
  return word && eventOf(a, word.name);
}
