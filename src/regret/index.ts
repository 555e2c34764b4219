import type { RegretNotion } from '../bandit/regret.ts';
import { clairvoyant, dynamic } from './dynamic.ts';
import { conventional, weak } from './long-run.ts';
import { future, infinitePast, past } from './observed.ts';
import { alwaysPlay, pseudo, staticRegret } from './static.ts';

export const REGRETS: readonly RegretNotion[] = [
  dynamic,
  staticRegret,
  pseudo,
  alwaysPlay,
  weak,
  conventional,
  past,
  infinitePast,
  future,
  clairvoyant,
];
