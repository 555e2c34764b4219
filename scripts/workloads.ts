import { fileURLToPath } from 'node:url';
import type { Experiment } from '../src/index.ts';
import { loadExperiment } from '../src/node/load.ts';

/** The benchmark's workloads, each with its final dynamic regret as the programs in peers/ measure it. */
export const WORKLOADS = [
  { name: 'ucb-iid', regret: 1475.49, regretSe: 0.03 },
  { name: 'ts-ar1', regret: 1201.27, regretSe: 0.11 },
  { name: 'ducb-modulated', regret: 506.11, regretSe: 0.03 },
  { name: 'swucb-piecewise', regret: 326.03, regretSe: 0.08 },
];

/** The costlier policies that are in most use. Their peers are in JAX and Numba alone, and Numba gave these regrets. */
export const EVERYDAY_WORKLOADS = [
  { name: 'ts-many', regret: 214.064, regretSe: 4.643, peerTrials: { jax: 8, numba: 64 } },
  { name: 'klucb-iid', regret: 65.334, regretSe: 0.821, peerTrials: { jax: 256, numba: 1024 } },
  { name: 'glr-piecewise', regret: 187.334, regretSe: 3.843, peerTrials: { jax: 128, numba: 1024 } },
];

/** Linear UCB in 8 dimensions on 20 arms, plain and discounted. Numba gave these regrets too. */
export const LINEAR_WORKLOADS = [
  { name: 'linucb-turning', regret: 360.629, regretSe: 1.776, peerTrials: { numpy: 512, jax: 1024, numba: 512 } },
  { name: 'dlinucb-turning', regret: 84.087, regretSe: 0.611, peerTrials: { numpy: 512, jax: 512, numba: 512 } },
];

/** Thousands of arms. The peers score every arm in every round, and Numba gave these regrets. */
export const MANY_ARM_WORKLOADS = [
  { name: 'ucb-many', regret: 43326.122, regretSe: 73.06, peerTrials: { jax: 8, numba: 16 } },
  { name: 'dklucb-many', regret: 1734.329, regretSe: 39.941, peerTrials: { jax: 32, numba: 16 } },
];

export const ALL_WORKLOADS = [...WORKLOADS, ...EVERYDAY_WORKLOADS, ...LINEAR_WORKLOADS, ...MANY_ARM_WORKLOADS];

export const scriptFile = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export const loadWorkload = (name: string) =>
  loadExperiment(scriptFile(`workloads/${name}.yaml`)) as Experiment & { horizon: number; trials: number };
