// Which of a file's columns has which role in a log.
import { LIMITS } from '../../common/limits.ts';
import { ParamError } from '../../params/validate.ts';
import { isNumber, truthIn } from '../data/cells.ts';
import type { Csv } from '../data/csv.ts';
import { columnIn, type ColumnName, findNamedHeader, requiredColumn } from '../data/header.ts';
import type { DateOrder } from '../data/times.ts';

export interface LogRequest extends Partial<Record<'arm' | 'reward' | 'time' | 'count' | 'segment', ColumnName>> {
  /** For these two, false says that no column is to be taken by its name. */
  readonly propensity?: ColumnName | false;
  readonly user?: ColumnName | false;
  readonly context?: readonly ColumnName[];
  readonly strata?: readonly ColumnName[];
  readonly header?: boolean;
  readonly dates?: DateOrder;
  readonly missing?: 'error' | 'skip';
}

const USUAL_NAMES = {
  propensity: /^(propensity|pscore|propensity[ _-]?score)$/i,
  user: /^((user|visitor|customer)([ _.-]?(id|uuid|key))?|uid|user[ _]pseudo[ _]id)$/i,
};

/** Only this many of the columns that have no role are looked into. */
const MOST_UNUSED = 64;

export type LogColumns = ReturnType<typeof columnsOf>;

export function columnsOf(csv: Csv, request: LogRequest) {
  const { arm, reward, time, count, segment, propensity, user, context = [], strata = [] } = request;
  const wanted = [arm, reward, time, count, segment, propensity, user, ...context, ...strata];
  const { names, row: headerRow } = findNamedHeader(
    csv,
    wanted.filter((name) => name !== undefined && name !== false),
    request.header,
  );
  const at = (field: string, name?: ColumnName | false): number | undefined =>
    name === undefined || name === false ? undefined : columnIn(names, field, name);
  const named = {
    arm: requiredColumn(csv, names, 'arm', arm),
    reward: requiredColumn(csv, names, 'reward', reward),
    time: at('time', time),
    count: at('count', count),
    segment: at('segment', segment),
    propensity: at('propensity', propensity),
    user: at('user', user),
  };
  const contexts = context.map((name) => columnIn(names, 'context', name));
  const strataColumns = strata.map((name) => columnIn(names, 'strata', name));
  const others = [named.count, named.propensity, named.segment, named.user, ...contexts, ...strataColumns];
  if ([named.arm, ...others].includes(named.reward))
    throw new ParamError('reward', 'its column has another role too, which would show the policy the answer.');
  if ([named.segment, ...contexts, ...strataColumns].includes(named.arm))
    throw new ParamError(
      'arm',
      'its column is also a segment, a context or a stratum, so no two arms could be compared.',
    );

  const taken = new Set([named.arm, named.reward, named.time, ...others]);
  const free = (): number[] => [...names.keys()].filter((column) => !taken.has(column));
  function byName(field: keyof typeof USUAL_NAMES): number | undefined {
    if (request[field] !== undefined) return named[field];
    const found = free().find((column) => USUAL_NAMES[field].test(names[column]));
    taken.add(found);
    return found;
  }
  const cellsOf = (column: number): string[] =>
    csv.head.filter(({ number }) => number > headerRow).map(({ cells }) => cells[column] ?? '');
  const isText = (column: number): boolean =>
    !cellsOf(column).some(isNumber) && !cellsOf(column).every((cell) => truthIn(cell) !== undefined);
  return {
    ...named,
    ...{ names, headerRow, propensity: byName('propensity'), user: byName('user') },
    contexts: contexts.map((column) => ({ column, isText: isText(column) })),
    strata: strataColumns,
    unused: free().slice(0, MOST_UNUSED),
  };
}

/** A context also has a constant. */
export function requireNarrowContext(width: number, rows: number): void {
  if (width >= LIMITS.dimensions)
    throw new ParamError(
      'context',
      `comes to ${width} numbers, with one for each value of a text column, and at most ${LIMITS.dimensions - 1} are allowed.`,
    );
  if (width * rows > LIMITS.contextValues)
    throw new ParamError(
      'context',
      `its columns times the events are more than ${LIMITS.contextValues}, which is the limit.`,
    );
}
