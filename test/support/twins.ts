import { expect } from '@jest/globals';
import seedrandom from 'seedrandom';
import type { BanditFacts } from '../../src/bandit/facts.ts';
import type { BackendName, Spec } from '../../src/index.ts';
import { armsPulled, scripted, simulateWith, textbook } from './experiments.ts';

export interface Sample {
  readonly round: number;
  readonly arm: number;
  readonly reward: number;
}

/** A policy in plain float64: each arm's score, given all that has happened. */
export type Twin = (history: readonly Sample[], arms: number) => number[];

export const eachArm = <T>(arms: number, f: (arm: number) => T): T[] =>
  Array.from({ length: arms }, (_, arm) => f(arm));
export const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

/** Rewards for every round and arm, whose means change halfway. */
export function rewardScript(arms: number, rounds: number, kind: 'binary' | 'real'): number[][] {
  const random = seedrandom(`script ${arms}`);
  const means = [0, 1].map(() => eachArm(arms, () => random()));
  return eachArm(rounds, (round) =>
    means[Number(round >= rounds / 2)].map((mean) =>
      kind === 'binary' ? Number(random() < mean) : Math.fround(mean + 2 * random() - 1),
    ),
  );
}

/** Scores that put first the arm which a uniform draw picks from these probabilities. */
export function drawnFrom(probabilities: number[], u: number): number[] {
  return probabilities.map((p, arm) => {
    const before = sum(probabilities.slice(0, arm));
    return Math.min(0, u - before, before + p - u);
  });
}

/** Float32 may split a near tie the other way, so a pull need only be this close to the twin's top score. */
const NEAR_TIE = 2e-5;

/** Feeds a policy and its twin the same rewards. Every pull must be one that the twin ranks top. */
export async function expectTwin(
  policy: Spec,
  twin: Twin,
  rewards: number[][],
  {
    backend = 'wasm',
    facts,
    tolerance = NEAR_TIE,
  }: { backend?: BackendName; facts?: Partial<BanditFacts>; tolerance?: number } = {},
): Promise<Sample[]> {
  const horizon = rewards.length;
  const result = await simulateWith(
    [scripted(rewards, facts)],
    {
      environment: 'scripted',
      policies: [facts?.scale ? policy : textbook(policy)],
      horizon,
      trials: 1,
      checkpoints: horizon,
      curves: ['pulls'],
      ties: 'first',
    },
    { backend },
  );
  const history = armsPulled(result).map((arm, round) => ({ round, arm, reward: rewards[round][arm] }));
  const wrong = history.flatMap(({ round, arm }) => {
    const scores = twin(history.slice(0, round), rewards[0].length);
    const top = Math.max(...scores);
    const right =
      top === Infinity ? arm === scores.indexOf(top) : scores[arm] >= top - tolerance * Math.max(1, Math.abs(top));
    return right ? [] : [{ round, arm, scores }];
  });
  expect(wrong.slice(0, 1)).toEqual([]);
  expect(new Set(history.map(({ arm }) => arm)).size).toBeGreaterThan(1);
  return history;
}

/** An arm's weighted count and weighted total. */
export function weighted(
  history: readonly Sample[],
  arm: number,
  weight: (age: number) => number,
): { count: number; total: number } {
  const own = history
    .filter((sample) => sample.arm === arm)
    .map(({ round, reward }) => ({ reward, w: weight(history.length - 1 - round) }));
  return { count: sum(own.map(({ w }) => w)), total: sum(own.map(({ w, reward }) => w * reward)) };
}
