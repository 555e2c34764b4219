import { z } from 'zod';
import { asPolicy } from '../bandit/policy.ts';
import type { Feedback } from '../bandit/round.ts';
import { ln } from '../common/portable-log.ts';
import { roundCount } from '../params/schemas.ts';
import { intZeros, iota, param, type Tensor, where, whereState, zeros } from '../tensor/index.ts';
import { episodes, type History } from './parts/episode.ts';
import { armTests, type Beliefs, isGood, randomChecks } from './parts/good-arms.ts';
import { requireFewEnoughSteps, requireOnePlay } from './parts/refusals.ts';
import { assumingUnitRewards } from './parts/reward-views.ts';
import { defineUnitPolicy } from './wrappers/reward-range.ts';

/**
 * The eligible arm with the least `usage` is pulled. Usage is the arm's pulls, or the round of its latest pull, as
 * `order` says.
 */
type Arms = { beliefs: Beliefs; owed: Tensor; usage: Tensor };
type Episodes = { own: Arms; history: History; since: Tensor; restarts: Tensor };

export const adSwitch = defineUnitPolicy({
  type: 'adswitch',
  summary:
    'The good arms in turn, with beaten ones checked at random, and a restart when any arm changes. Poor at practical horizons, where it can be close to uniform play.',
  formula:
    "an arm is beaten if, since some round, a good arm's mean leads its own by more than sqrt(eviction ln T / (n - 1)); it has changed if its means over two stretches differ by more than their radii sqrt(2 ln T / n). The defaults are those of Kaufmann's code; the paper's policy is eviction: 16.1, order: oldest, every: 1, grid: 1",
  exceptions: { learning: 'One check of a beaten arm can owe it more pulls than a short run has rounds.' },
  source: 'Auer, Gajane and Ortner, 2019; checked against two other implementations, not the paper',
  params: z.object({
    eviction: z.number().min(1e-6).max(1e12).default(1).describe('the higher, the more it takes to beat an arm'),
    order: z
      .enum(['fewest', 'oldest'])
      .default('fewest')
      .describe('which arm is next: the one least pulled in the episode, or least recently'),
    every: roundCount.default(50).describe('the rounds between tests for a change'),
    grid: roundCount.default(20).describe('the rounds between the ends of the earlier stretches that a test goes by'),
  }),
  create({ eviction, order, ...params }, setting) {
    const { arms, horizon } = setting;
    requireOnePlay(setting, 'it may be left with only one good arm');
    requireFewEnoughSteps((arms.size * horizon ** 2) / 2, 'Lower the horizon or the arms.');
    const level = ln(Math.max(2, horizon));
    const past = episodes(setting);
    const tests = armTests(setting, past, level, eviction);
    const newlyOwed = randomChecks(setting, level, eviction);
    const [every, grid] = [param(params.every, 'int32'), param(params.grid, 'int32')];
    const fresh: Arms = { beliefs: tests.first, owed: intZeros(arms), usage: intZeros(arms) };

    function movedOn({ own, history, since, restarts }: Episodes, feedback: Feedback, arm: Tensor): Episodes {
      const { round, reward } = feedback;
      const episode = { history: past.sampled(history, arm, reward), since, round };
      const isDue = (period: Tensor): Tensor => round.sub(since).mod(period).equal(0);
      const beliefs = tests.narrowed(episode, tests.evicted(episode, own.beliefs), grid, isDue(grid));
      const hasChanged = tests.hasChanged(episode, beliefs, isDue(every));
      const isPulled = iota(arms).equal(arm);
      const next = {
        beliefs,
        owed: own.owed.sub(isPulled.toInt()).maximum(newlyOwed(beliefs, restarts.add(1), feedback.random)),
        usage: where(isPulled, order === 'fewest' ? own.usage.add(1) : round.sub(since).add(1), own.usage),
      };
      return {
        own: whereState(hasChanged, fresh, next),
        history: past.filed(episode),
        since: where(hasChanged, round.add(1), since),
        restarts: restarts.add(hasChanged.toFloat()),
      };
    }

    const policy = asPolicy<Episodes>({
      init: () => ({ own: fresh, history: past.empty(), since: intZeros(), restarts: zeros() }),
      // Good arms and arms that are owed pulls score highest. The rest are pulled only when none of those is available.
      score: ({ own: { beliefs, owed, usage } }) =>
        where(isGood(beliefs).or(owed.greater(0)), param(horizon), 0).sub(usage),
      learn: (state, feedback) => movedOn(state, feedback, feedback.arm),
      skip: (state, feedback) => movedOn(state, feedback, intZeros().sub(1)),
      events: ({ since }, { round }) => ({ restarted: since.greater(round).broadcast(arms) }),
      curves: ({ restarts }) => ({ restarts }),
    });
    return assumingUnitRewards(setting, policy);
  },
});
