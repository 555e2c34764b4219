// The `log` spec for a file that was given as a table, but has a row for each event or for each arm and day.
import { isTruthWord, NUMERIC } from './cells.ts';
import { isArmName, isCountName, isRewardName } from './column-names.ts';
import type { Column } from './sheet.ts';

export const isWhole = ({ values }: Column): boolean => values.every(Number.isInteger);
const repeats = ({ sample }: Column): boolean => new Set(sample).size > 1 && new Set(sample).size < sample.length;
const isTruth = ({ sample }: Column): boolean => sample.every(isTruthWord);
const isText = (column: Column): boolean => !(column.kinds & NUMERIC) && !isTruth(column);
export const isBinary = (column: Column): boolean =>
  isTruth(column) || column.values.every((value) => value === 0 || value === 1);

/** Rewards of only 0 and 1 are events, whatever stands beside them: `visits` is then the visitor's own. */
const isCountOf = (reward: Column, column: Column): boolean =>
  isCountName(column.name) &&
  [column, reward].every(isWhole) &&
  !isBinary(reward) &&
  reward.values.every((value, row) => value >= 0 && value <= column.values[row]);

export function logSpec(columns: readonly Column[], time: Column | undefined, file: string): string | undefined {
  const rest = columns.filter((column) => column !== time);
  const named = rest.find((column) => isArmName(column.name) && (isText(column) || isWhole(column)));
  const arm = named ?? rest.find((column) => isText(column) && repeats(column));
  const outcomes = rest.filter((column) => column !== arm && !isCountName(column.name) && !isText(column));
  const told = outcomes.find((column) => isRewardName(column.name) || isTruth(column));
  const reward = told ?? outcomes.find(isBinary) ?? outcomes.at(-1);
  if (!arm || !reward) return undefined;
  const count = rest.find((column) => isCountOf(reward, column));
  const isPlain =
    (named && (told || isText(named) || /^(arm|action)$|id$/i.test(named.name))) ||
    (time && repeats(time)) ||
    (outcomes.length === 1 && (told || isBinary(reward)));
  const nameOf = ({ name, position }: Column): string =>
    /^[a-z]\w*$/i.test(name) ? name : JSON.stringify(name || position + 1);
  const fields = Object.entries({ arm, reward, count, time }).flatMap(([field, column]) =>
    column ? [`${field}: ${nameOf(column)}`] : [],
  );
  return isPlain ? `{ type: log, file: ${JSON.stringify(file)}, ${fields.join(', ')} }` : undefined;
}
