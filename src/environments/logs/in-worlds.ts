// A log as an ordinary environment, in which every event is a round. docs/data.md gives the method.
import { asEnvironment, type Environment } from '../../bandit/environment.ts';
import type { BanditFacts } from '../../bandit/facts.ts';
import { filled } from '../../common/arrays.ts';
import { armsAxis } from '../../inference/per-arm.ts';
import { axis, intZeros, param, table, type Tensor, where, zeros } from '../../tensor/index.ts';
import { type Cells, cellsOf } from './cells.ts';
import type { LogEnvironment } from './facts.ts';
import { logRewardFacts } from './reward-facts.ts';
import { roundsOf } from './rounds.ts';
import type { LogRows } from './rows.ts';
import { requireComparable, summaryOf } from './summary.ts';
import { leastReward, type Worlds, WORLDS, worldsOf } from './worlds.ts';

/** By group: the segment that it shows, and its context with a constant. */
function shownBy({ rows: { segments, context }, groups }: Cells) {
  const example = new Int32Array(groups?.size ?? 0);
  groups?.codes.forEach((group, row) => (example[group] = row));
  return {
    segmentCount: segments?.size,
    segments: segments && example.map((row) => segments.codes[row]),
    contexts:
      context.length > 0
        ? Array.from(example, (row) => [...context.map((column) => column[row]), 1]).flat()
        : undefined,
  };
}

/** All that is worked out once for a log. It holds none of the rows. */
export function prepareWorlds(rows: LogRows, name: string) {
  const cells = cellsOf(rows);
  requireComparable(cells, name);
  const rounds = roundsOf(cells);
  const { notices, ...summary } = summaryOf(cells, rounds);
  const { facts, rewardSd } = logRewardFacts(rows);
  return {
    ...{ rounds, facts, armNames: rows.armNames, ...shownBy(cells), groupCount: cells.groups?.size ?? 1 },
    ...{
      low: leastReward(cells),
      isOpen: cells.isOpen,
      folds: worldsOf(cells, 'folds'),
      halves: worldsOf(cells, 'halves'),
    },
    log: { method: 'worlds' as const, rewardSd, ...summary },
    notices: [...rows.notices, ...notices],
  };
}

type Prepared = ReturnType<typeof prepareWorlds>;

/** For each pair: the stretch in which its urn was last filled, and the balls and the wins drawn since. */
type Urns = Record<'filledIn' | 'drawn' | 'won', Tensor>;
/** A stretch is a period that has rounds. */
type Place = { world: Tensor; stretch: Tensor; urns?: Urns };

function inWorlds(prepared: Prepared, made: Worlds, facts: BanditFacts): Environment {
  const { rounds, groupCount, isOpen, low } = prepared;
  const { arms } = facts;
  const [worlds, groups] = [axis('worlds', WORLDS), axis('log groups', groupCount)];
  const [settings, stretches, events] = [
    axis('log periods and groups', isOpen.length / arms.size, { resizable: true }),
    axis('log stretches', rounds.ends.length, { resizable: true }),
    axis('events', rounds.count, { resizable: true }),
  ];
  const [periods, ends] = [rounds.periods, rounds.ends].map((list) => table([stretches], list, 'int32'));
  const order = rounds.groups && table([events], rounds.groups, 'int32');
  const groupIn = (round: Tensor): Tensor => order?.at(round) ?? intZeros();
  const settingOf = ({ stretch }: Place, round: Tensor) => ({
    [settings.name]: periods.at(stretch).mul(groupCount).add(groupIn(round)),
  });
  const byArm = (values: Float32Array) => {
    const all = table([worlds, settings, arms], values);
    return (place: Place, round: Tensor): Tensor => all.at({ worlds: place.world, ...settingOf(place, round) });
  };
  const [score, prize, wins, balls] = [
    byArm(made.score),
    byArm(made.prize),
    byArm(made.wins),
    made.balls && byArm(made.balls),
  ];

  /** The pulled pair's urn. It is filled when a period starts, and whenever it is empty. */
  function urnOf(place: Place, round: Tensor, arm: Tensor) {
    if (!place.urns || !balls) return undefined;
    const [pair, full] = [{ [groups.name]: groupIn(round), arms: arm }, balls(place, round).at(arm)];
    const { filledIn, drawn, won } = place.urns;
    const isInUse = filledIn.at(pair).equal(place.stretch).and(drawn.at(pair).less(full));
    return { pair, full, drawn: where(isInUse, drawn.at(pair), 0), won: where(isInUse, won.at(pair), 0) };
  }

  const segments = prepared.segments && table([groups], prepared.segments, 'int32');
  const contexts =
    prepared.contexts && table([groups, axis('features', prepared.contexts.length / groupCount)], prepared.contexts);
  const open = facts.availableShares?.some((share) => share < 1) ? table([settings, arms], isOpen) : undefined;
  return asEnvironment<Place>({
    ...facts,
    init: (random) => ({
      world: random.inTurn(WORLDS),
      stretch: intZeros(),
      urns: balls && { filledIn: intZeros(groups, arms), drawn: zeros(groups, arms), won: zeros(groups, arms) },
    }),
    observe:
      (segments ?? contexts ?? open) &&
      ((place, round) => ({
        segment: segments?.at(groupIn(round)),
        context: contexts?.at({ [groups.name]: groupIn(round) }),
        available: open?.at(settingOf(place, round)).greater(0),
      })),
    means: score,
    reward({ state, round, arm, random }) {
      const [urn, winning] = [urnOf(state, round, arm), wins(state, round).at(arm)];
      const chance = urn ? winning.sub(urn.won).div(urn.full.sub(urn.drawn).maximum(1)) : winning;
      return where(random.chance('won', chance), prize(state, round).at(arm), 0).add(param(low));
    },
    advance(place, { round, arm, reward }) {
      const [urn, { stretch, urns }] = [urnOf(place, round, arm), place];
      return {
        ...place,
        stretch: stretch.add(round.add(1).equal(ends.at(stretch)).toInt()),
        urns: urns &&
          urn && {
            filledIn: urns.filledIn.setAt(urn.pair, stretch),
            drawn: urns.drawn.setAt(urn.pair, urn.drawn.add(1)),
            won: urns.won.setAt(urn.pair, urn.won.add(reward.greater(param(low)).toFloat())),
          },
      };
    },
  });
}

export function worldsEnvironment(prepared: Prepared): LogEnvironment {
  const { armNames, log, segmentCount, notices } = prepared;
  const facts: BanditFacts = {
    ...{ arms: armsAxis(armNames.length), armNames, notices, ...prepared.facts, isMeasured: true, hidesMeans: true },
    segments: segmentCount === undefined ? undefined : axis('shown segments', segmentCount),
    availableShares: filled(armNames.length, (arm) => log.arms[arm].available),
  };
  return { ...inWorlds(prepared, prepared.folds, facts), log, halved: inWorlds(prepared, prepared.halves, facts) };
}
