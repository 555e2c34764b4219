import { regretCurves } from '../bandit/regret.ts';
import type { Knowledge } from '../bandit/round.ts';
import { VERSION } from '../common/version.ts';
import type { LoggedArm } from '../environments/logs/facts.ts';
import type { BackendInfo } from '../runtime/backend.ts';
import { quantiles } from '../statistics/samples.ts';
import { columnNames } from '../tensor/program.ts';
import type { Bound } from '../theory/bound.ts';
import type { Information } from '../theory/information.ts';
import type { Comparison } from './comparison.ts';
import { signOf } from './objective.ts';
import { measuredRegrets, type Outline, scalarCurves, shownOf } from './outline.ts';
import { checkpointRounds, type FullExperiment } from './schema.ts';
import { type Point, SAMPLED_TRIALS, type Tally } from './tally.ts';

export const RESULT_FORMAT = 1;

const QUANTILE_LEVELS = [0, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 1];
const BAND_LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95];

/** A cumulative quantity, with one entry for each of the result's `rounds`. */
export interface Curve {
  mean: number[];
  /** Across trials; 0 for a single trial. */
  sd: number[];
  se: number[];
  /** With `keepCurves`: over the trials that were kept, by level. "0.5" is the median. */
  quantiles?: Record<string, number[]>;
}

/** One policy's part of a result. */
export interface PolicyResult {
  label: string;
  /** The policy's parameters, with `auto` worked out. */
  resolved: Record<string, unknown>;
  knows: Knowledge[];
  /** What its `auto` tunings go by that is not true, such as "1 change". */
  assumes?: string[];
  curves: Record<string, Curve>;
  final: {
    /** By curve, then by level: "0.5" is the median. */
    quantiles: Record<string, Record<string, number>>;
    /** On a log: the reward for each event that it played. Its standard error includes the log's own noise. */
    rate?: { mean: number; se: number };
    /** This policy's expected reward, or its objective, or on a log its rate, less that of `from`, paired trial by trial. */
    difference: { from: string; mean: number; se: number };
    /** The number of trials behind the quantiles. */
    sampledTrials: number;
  };
  /** With the `bounds` option. */
  bounds?: Bound[];
}

export interface Timing {
  compileSeconds: number;
  /** Wall time from the first launch to the last reduction. */
  simulateSeconds: number;
}

/** What `simulate` gives, and `run --json` prints. */
export interface Result {
  format: typeof RESULT_FORMAT;
  version: string;
  /** No correction up to this revision of the models is outstanding. Absent in results of 0.1.0, where it is 1. */
  revision?: number;
  /** A simulation has regrets. A log, in its worlds or by replay, has rates. Absent in results of 0.2.0 and earlier. */
  kind?: 'simulation' | 'worlds' | 'replay';
  experiment: FullExperiment;
  backend: BackendInfo;
  timing: Timing;
  trials: number;
  rounds: number[];
  /** Where the environment names its arms, as a table does. */
  armNames?: string[];
  /** Where a schedule has a few jumps: the first round after each. */
  changeRounds?: number[];
  /** In a log's worlds: each arm's part in the log. */
  loggedArms?: LoggedArm[];
  /** The log has too few rewards of some arms to say which policy is best. */
  hasNoWinner?: true;
  notices: string[];
  /** With the `bounds` option. */
  information?: Information;
  policies: PolicyResult[];
}

/** Pseudo-regret takes the best arm after averaging over trials, so every arm's curves are recorded and one is picked. */
function pickBestArm(columns: Map<string, Point[]>, notion: string, arms: number): void {
  const { benchmark, regret } = regretCurves(notion);
  const take = (curve: string): Point[][] =>
    columnNames([{ name: curve, shape: [arms] }]).map((name) => {
      const points = columns.get(name) ?? [];
      columns.delete(name);
      return points;
    });
  const [benchmarks, regrets] = [take(benchmark), take(regret)];
  const best = benchmarks[0].map((_, at) =>
    benchmarks.reduce((leader, own, arm) => (own[at].mean > benchmarks[leader][at].mean ? arm : leader), 0),
  );
  const ofBest = (byArm: Point[][]): Point[] => best.map((arm, at) => byArm[arm][at]);
  columns.set(benchmark, ofBest(benchmarks)).set(regret, ofBest(regrets));
}

/** Each curve's points, with the best arm picked for the notions that record every arm. */
export function pointsOf(tally: Tally, notions: readonly string[]): Record<string, Point[]> {
  const columns = tally.columns();
  for (const notion of notions) {
    const [arms] = tally.curves.find(({ name }) => name === regretCurves(notion).benchmark)?.shape ?? [];
    if (arms !== undefined) pickBestArm(columns, notion, arms);
  }
  return Object.fromEntries(columns);
}

export function curvesOf(tally: Tally, notions: readonly string[], withQuantiles = false): Record<string, Curve> {
  function bandsOf(points: readonly Point[]): Curve['quantiles'] {
    const byPoint = points.map(({ slot }) => quantiles(tally.keptAt(slot), BAND_LEVELS));
    return Object.fromEntries(BAND_LEVELS.map((level, k) => [level, byPoint.map((own) => own[k])]));
  }
  const curveOf = (points: Point[]): Curve => ({
    mean: points.map(({ mean }) => mean),
    sd: points.map(({ sd }) => sd),
    se: points.map(({ se }) => se),
    ...(withQuantiles && { quantiles: bandsOf(points) }),
  });
  return Object.fromEntries(Object.entries(pointsOf(tally, notions)).map(([name, points]) => [name, curveOf(points)]));
}

function quantilesOf(tally: Tally): PolicyResult['final']['quantiles'] {
  const byLevel = (curve: string) =>
    Object.fromEntries(quantiles(tally.sample(curve), QUANTILE_LEVELS).map((q, k) => [QUANTILE_LEVELS[k], q]));
  return Object.fromEntries(scalarCurves(tally.curves).map((curve) => [curve, byLevel(curve)]));
}

export interface RunRecord extends Pick<Result, 'backend' | 'timing' | 'revision'> {
  readonly notices: readonly string[];
  /** The label that differences are taken from; by default the best policy's. */
  readonly baseline?: string;
}

/** Reduces the policies' trials to a result. Its experiment has the number of trials that were really run. */
export function summarize(outline: Outline, comparison: Comparison, record: RunRecord): Result {
  const { backend, timing, revision, notices, baseline } = record;
  const { trials } = comparison.tallies[0].sums;
  const labels = outline.policies.map(({ label }) => label);
  const from = baseline === undefined ? comparison.ranked()[0] : labels.indexOf(baseline);
  const sampledTrials = Math.min(trials, SAMPLED_TRIALS);
  let paired = trials;
  const policies = outline.policies.map(({ label, resolved, knows, assumes }, i): PolicyResult => {
    const tally = comparison.tallies[i];
    const { pairedTrials, mean: lead, se } = comparison.difference(i, from);
    paired = Math.min(paired, pairedTrials);
    return {
      label,
      resolved: { ...resolved },
      knows: [...knows],
      ...(assumes && { assumes: [...assumes] }),
      curves: shownOf(outline, curvesOf(tally, measuredRegrets(outline), outline.experiment.keepCurves !== undefined)),
      final: {
        quantiles: shownOf(outline, quantilesOf(tally)),
        ...(comparison.rate && { rate: comparison.rate(i) }),
        difference: { from: labels[from], mean: signOf(outline.experiment) * lead + 0, se },
        sampledTrials,
      },
    };
  });
  const fromFirst = (what: string, count: number): string[] =>
    count < trials ? [`${what} from the first ${count.toLocaleString('en-US')} trials.`] : [];
  return {
    format: RESULT_FORMAT,
    version: VERSION,
    revision,
    kind: outline.log?.method ?? 'simulation',
    experiment: { ...outline.experiment, trials },
    backend,
    timing,
    trials,
    rounds: checkpointRounds(outline.experiment),
    ...(outline.armNames && { armNames: [...outline.armNames] }),
    ...(outline.changeRounds && { changeRounds: [...outline.changeRounds] }),
    ...(outline.log?.method === 'worlds' && { loggedArms: [...outline.log.arms] }),
    ...(comparison.hasNoWinner && { hasNoWinner: true }),
    notices: [
      ...notices,
      ...outline.notices,
      ...(comparison.notices?.(labels) ?? []),
      ...fromFirst('Quantiles come', sampledTrials),
      ...fromFirst('The spread of paired differences comes', paired),
    ],
    policies,
  };
}
