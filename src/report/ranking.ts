import { objectiveOf, signOf } from '../experiment/objective.ts';
import type { PolicyResult, Result } from '../experiment/result.ts';
import { DETECTION_CURVES } from '../metrics/detections.ts';
import { halfInterval } from '../statistics/samples.ts';
import { boundsNotes, boundsTable } from './bounds.ts';
import { describeData } from './describe-data.ts';
import { counted, duration, estimateColumn, fixed, grouped } from './numbers.ts';
import { printable, renderTable, type Table, type TableColumn, tableOf } from './text-table.ts';

export function finalOf({ curves }: PolicyResult, curve: string): { mean: number; sd: number; se: number } {
  const { mean, sd, se } = curves[curve];
  return { mean: mean[mean.length - 1], sd: sd[sd.length - 1], se: se[se.length - 1] };
}

/** The policies from the best to the worst, by the objective or else the expected reward. */
export function ranked({ policies, experiment }: Pick<Result, 'policies' | 'experiment'>): PolicyResult[] {
  const sign = signOf(experiment);
  return policies.toSorted((a, b) => sign * (b.final.difference.mean - a.final.difference.mean));
}

/** The objective's curve, unless a ranking has a column for it anyway. */
export function ownObjectives(
  experiment: { objective?: unknown },
  regrets: readonly string[],
  isLog: boolean,
): string[] {
  const curve = objectiveOf(experiment)?.curve;
  const usual = ['expected-reward', ...regrets.map((name) => `${name}-regret`)];
  return curve === undefined || isLog || usual.includes(curve) ? [] : [curve];
}

/** The counts of detections and false alarms, and the mean delay, given each row's final means. */
export function detectionColumns(rows: readonly ((curve: string) => number | undefined)[]): TableColumn[] {
  const { detections, falseAlarms, delay } = DETECTION_CURVES;
  const column = (decimals: number, of: (mean: (typeof rows)[number]) => number | undefined): string[] =>
    rows.map(of).map((value = NaN) => (Number.isFinite(value) ? fixed(value, decimals) : ''));
  return [
    ['detections', column(2, (mean) => mean(detections))],
    ['mean delay', column(1, (mean) => (mean(delay) ?? NaN) / (mean(detections) ?? NaN))],
    ['false alarms', column(2, (mean) => mean(falseAlarms))],
  ];
}

export const beliefColumns = (
  rows: readonly { knows: readonly string[]; assumes?: readonly string[] }[],
): TableColumn[] => [
  ['is told', rows.map(({ knows }) => knows.join(', ')), true],
  ['assumes', rows.map(({ assumes = [] }) => assumes.join(', ')), true],
];

/** Whether a result is of a log, and so has rates in place of regrets. */
export const isOfLog = ({ policies }: Pick<Result, 'policies'>): boolean => policies[0].final.rate !== undefined;

/** The name of the arm that a `fixed` policy pulls, where arms have names. */
function fixedArmOf({ experiment, armNames = [] }: Result, { label, resolved }: PolicyResult): string {
  const isFixed = experiment.policies.some((spec) => spec.label === label && spec.type === 'fixed');
  return isFixed ? (armNames[Number(resolved.arm) - 1] ?? '') : '';
}

export function rankingTable(result: Result, policies = ranked(result)): Table {
  const { horizon, regret } = result.experiment;
  const column = (pick: (policy: PolicyResult) => { mean: number; se: number }): string[] =>
    estimateColumn(policies.map(pick).map(({ mean, se }) => ({ mean, half: halfInterval(se, result.trials) })));
  const { from } = policies[0].final.difference;
  const differences = column(({ final }) => final.difference).map((text, i) =>
    policies[i].label === from ? '' : text,
  );
  const matches = (policy: PolicyResult): string => grouped(Math.round(finalOf(policy, 'matches').mean));
  const measures: TableColumn[] = isOfLog(result)
    ? [
        ['reward rate', column(({ final }) => final.rate ?? final.difference)],
        ['matches', result.kind === 'worlds' ? [] : policies.map(matches)],
      ]
    : [
        ['expected reward', column((policy) => finalOf(policy, 'expected-reward'))],
        ...regret.map((name): TableColumn => [`${name} regret`, column((policy) => finalOf(policy, `${name}-regret`))]),
        [
          'best arm',
          policies.map((policy) => `${fixed((100 * finalOf(policy, 'best-arm-pulls').mean) / horizon, 1)}%`),
        ],
      ];
  const order = ranked(result);
  return tableOf([
    ['#', policies.map((policy) => (result.hasNoWinner ? '?' : String(order.indexOf(policy) + 1)))],
    ['policy', policies.map(({ label }) => label), true],
    ['arm', policies.map((policy) => fixedArmOf(result, policy)), true],
    ...ownObjectives(result.experiment, regret, isOfLog(result)).map((curve): TableColumn => [
      curve,
      column((policy) => finalOf(policy, curve)),
    ]),
    ...measures,
    [`vs ${from}`, differences],
    ...detectionColumns(
      policies.map(
        ({ curves }) =>
          (curve) =>
            curves[curve]?.mean.at(-1),
      ),
    ),
    ...beliefColumns(policies),
  ]);
}

export function describeRun(result: Result): string {
  const { environment, horizon, seed, delay, plays, availability } = result.experiment;
  const rounds = Object.entries({ delay, plays, availability }).flatMap(([field, value]) =>
    value === undefined
      ? []
      : [`${field} ${typeof value === 'number' ? value : Array.isArray(value) ? 'by arm' : 'at random'}`],
  );
  const sizes = [counted(horizon, isOfLog(result) ? 'event' : 'round'), ...rounds, counted(result.trials, 'trial')];
  return `${environment.type}: ${sizes.join(', ')}, seed ${seed}`;
}

export function describeBackend({ backend, timing }: Pick<Result, 'backend' | 'timing'>): string {
  const threads = backend.name !== 'tfjs' && !backend.gpu ? `, ${counted(backend.threads, 'thread')}` : '';
  const checked = backend.checkedTrials
    ? ` The CPU repeated ${counted(backend.checkedTrials, 'trial')}, with the same bits.`
    : '';
  return `Ran on ${backend.name}: ${backend.device}${threads}, in ${duration(timing.simulateSeconds)}.${checked}`;
}

export function intervalNote(result: Result): string {
  if (result.trials === 1) return 'One trial gives no confidence interval.';
  const [noise, measure] = isOfLog(result)
    ? [", which includes the log's own noise", 'reward rate']
    : ['', objectiveOf(result.experiment)?.curve ?? 'expected reward'];
  return `± is a 95% confidence interval${noise}.${result.policies.length > 1 ? ` "vs" is the paired difference in ${measure}.` : ''}`;
}

function boundsLines(result: Result): string[] {
  if (!result.information) return [];
  const table = boundsTable(result);
  return ['', ...(table.rows.length > 0 ? [renderTable(table), ''] : []), ...boundsNotes(result).map(printable)];
}

export const renderResult = (result: Result, policies?: PolicyResult[]): string =>
  [
    ...[describeRun(result), ...describeData(result)].map(printable),
    '',
    renderTable(rankingTable(result, policies)),
    ...boundsLines(result),
    '',
    intervalNote(result),
    describeBackend(result),
  ].join('\n');
