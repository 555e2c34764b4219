// Settings run on common trials, whose number doubles. One leaves as soon as it is clearly worse than the leader.
import { total } from '../../common/arrays.ts';
import type { Comparison } from '../../experiment/comparison.ts';
import { objectiveOf } from '../../experiment/objective.ts';
import { judgedCurves, measuredRegrets } from '../../experiment/outline.ts';
import { curvesOf } from '../../experiment/result.ts';
import type { Backend } from '../../runtime/backend.ts';
import { type Progress, Study, type Watch } from '../study.ts';
import { blockStart, type Cell, type PlannedCell } from '../unit.ts';
import type { Chosen } from './plan.ts';

/** How one setting is chosen for all the cells. */
export const ACROSS = ['mean', 'worst'] as const;
export type Across = (typeof ACROSS)[number];

/** The trials of the first heat. Fewer would give too rough a standard deviation to drop a setting on. */
const FIRST_TRIALS = 128;

/** Close races go on to this multiple of the experiment's trials, while the search stays within this share of the grid's steps. */
const MOST = { reach: 4, share: 0.25 };

/** The settings of one policy that are still in, by their places among a cell's runs. */
interface Race {
  readonly policy: string;
  readonly cells: readonly number[];
  settings: number[];
  /** For each of its cells: the highest reward of a setting that has left. It may still be the best there. */
  bestDropped: number[];
  /** The standard errors by which a setting must trail. The normal tail beyond is below 1 / (50 × the settings). */
  readonly margin: number;
}

type Estimate = { mean: number; se: number };

/** What is known of a race in one cell. Settings go by their places in the race. */
interface Standing {
  readonly comparison: Comparison;
  /** How far a setting's reward is below the benchmark, where all settings have the same. Otherwise, below the best's. */
  shortfall(setting: number): Estimate;
  /** Each setting's reward, where the shortfall goes by the best. */
  readonly rewards?: readonly Estimate[];
}

/** Rested arms give each setting a benchmark of its own, so a lower regret there need not mean more reward. */
function standingIn(
  { outline }: Cell,
  { plan }: PlannedCell,
  comparison: Comparison,
  bestDropped = -Infinity,
): Standing {
  const notions = measuredRegrets(outline);
  const finalOf = (setting: number, curve: string): Estimate => {
    const { mean, se } = curvesOf(comparison.tallies[setting], notions)[curve];
    return { mean: mean[mean.length - 1], se: se[se.length - 1] };
  };
  const objective = objectiveOf(outline.experiment);
  if (!objective && notions.length > 0 && !plan.policies[0].rollout.environment.rested)
    return { comparison, shortfall: (setting) => finalOf(setting, judgedCurves(notions)[0]) };
  const { curve, sign } = objective ?? { curve: 'expected-reward', sign: 1 };
  const rewards = comparison.tallies.map((_, setting) => {
    const { mean, se } = comparison.rate?.(setting) ?? finalOf(setting, curve);
    return { mean: sign * mean, se };
  });
  const best = Math.max(bestDropped, ...rewards.map(({ mean }) => mean));
  return { comparison, rewards, shortfall: (setting) => ({ ...rewards[setting], mean: best - rewards[setting].mean }) };
}

/** The settings that stay in, the leader first. One that is the same as the leader in every trial leaves too. */
function survivors({ settings, margin }: Race, standings: readonly Standing[], across?: Across): number[] {
  const places = settings.map((_, place) => place);
  const leads = (place: number, from: number) => standings.map(({ comparison }) => comparison.difference(place, from));
  const losses = places.map((place) => standings.map(({ shortfall }) => shortfall(place)));
  const scores = places.map((place) =>
    across === 'worst'
      ? -Math.max(...losses[place].map(({ mean }) => mean))
      : total(leads(place, 0).map(({ mean }) => mean)),
  );
  const leader = scores.indexOf(Math.max(...scores));
  const isOut = (place: number): boolean => {
    const own = leads(place, leader);
    if (own.every(({ mean, se }) => mean === 0 && se === 0)) return true;
    // Cells share their trials, so the errors of a sum over them may add up.
    if (across !== 'worst') return total(own.map(({ mean, se }) => mean + margin * se)) < 0;
    // Its shortfall in some cell must clearly exceed the leader's in every cell.
    const theirs = losses[leader];
    return own.some(({ mean, se }, at) =>
      theirs.every(
        (other, elsewhere) =>
          theirs[at].mean - mean - other.mean > margin * (se + (at === elsewhere ? 0 : theirs[at].se + other.se)),
      ),
    );
  };
  return [leader, ...places.filter((place) => place !== leader && !isOut(place))].map((place) => settings[place]);
}

/** Some of a cell's runs, at these trials or at `reach` times its own, whichever are fewer. */
function narrowed(cell: Cell, planned: PlannedCell, runs: readonly number[], trials: number, reach: number) {
  const own = <T>(all: readonly T[]): T[] => runs.map((run) => all[run]);
  const experiment = { ...cell.outline.experiment, trials: Math.min(trials, reach * cell.outline.experiment.trials) };
  const outline = { ...cell.outline, experiment, policies: own(cell.outline.policies) };
  return {
    cell: { ...cell, outline, variants: own(cell.variants), units: own(cell.units) },
    planned: { ...planned, plan: { ...planned.plan, policies: own(planned.plan.policies) } },
  };
}

export interface Raced {
  readonly chosen: Chosen[];
  readonly searchSteps: number;
}

/**
 * Races each policy's settings. The outcome depends only on the trials' exact values, so it is the same however the
 * race was stopped and resumed.
 */
export async function race(
  { cells, store, guard }: Study,
  planned: readonly PlannedCell[],
  backend: Backend,
  { across, ...watch }: Watch & { across?: Across },
): Promise<Raced> {
  const [{ variants }] = cells;
  const everyCell = cells.map((_, at) => at);
  const tuned = new Set(variants.filter(({ values }) => Object.keys(values).length > 0).map(({ policy }) => policy));
  const races = [...tuned].flatMap((policy) => {
    const settings = variants.flatMap((variant, run) => (variant.policy === policy ? [run] : []));
    const margin = Math.sqrt(2 * Math.log(20 * settings.length));
    return (across ? [everyCell] : everyCell.map((at) => [at])).map((own): Race => ({
      policy,
      cells: own,
      settings,
      bestDropped: own.map(() => -Infinity),
      margin,
    }));
  });
  const reached = new Map<string, number>();
  let reach = 1;
  const stepsOfRuns = (at: number, runs: number): number =>
    runs * cells[at].units[0].steps * cells[at].outline.experiment.trials;
  const budget = MOST.share * total(everyCell.map((at) => stepsOfRuns(at, variants.length)));
  const spent = (): number => total([...reached.values()]);
  for (
    let [trials, open] = [FIRST_TRIALS, races];
    (open = open.filter(({ settings }) => settings.length > 1)).length > 0;
    trials *= 2
  ) {
    const heats = open.map((one) =>
      one.cells.map((at) => narrowed(cells[at], planned[at], one.settings, trials, reach)),
    );
    const study = new Study(
      heats.flat().map(({ cell }) => cell),
      store,
      undefined,
      guard,
    );
    for (const { unit, to } of study.wanted()) {
      const whole = blockStart(unit, to);
      reached.set(unit.id, Math.max(reached.get(unit.id) ?? 0, unit.steps * whole));
      // A host policy plays a partial block again in each heat.
      if (whole < to) reached.set(`${unit.id} ${to}`, unit.steps * (to - whole));
    }
    const onProgress = ({ steps, totalSteps }: Progress): void =>
      watch.onProgress?.({ steps: spent() - totalSteps + steps, totalSteps: spent() });
    await study.complete(
      heats.flat().map((heat) => heat.planned),
      backend,
      { ...watch, onProgress },
    );
    open.forEach((one, i) => {
      const standings = heats[i].map(({ cell, planned: own }, at) =>
        standingIn(cell, own, store.holding(cell, cell.outline.experiment.trials).comparison, one.bestDropped[at]),
      );
      const staying = guard(() => survivors(one, standings, across));
      one.bestDropped = standings.map(({ rewards = [] }, at) =>
        Math.max(
          one.bestDropped[at],
          ...rewards.filter((_, place) => !staying.includes(one.settings[place])).map(({ mean }) => mean),
        ),
      );
      one.settings = staying;
    });
    const close = open.filter(({ settings }) => settings.length > 1);
    if (close.some((one) => one.cells.some((at) => trials < reach * cells[at].outline.experiment.trials))) continue;
    const more = reach * total(close.flatMap((one) => one.cells.map((at) => stepsOfRuns(at, one.settings.length))));
    if (reach === MOST.reach || spent() + more > budget) break;
    reach *= 2;
  }
  const chosen = cells.map((): Chosen => ({}));
  for (const { policy, cells: own, settings } of races)
    for (const at of own) chosen[at] = { ...chosen[at], [policy]: variants[settings[0]].values };
  return { chosen, searchSteps: spent() };
}
