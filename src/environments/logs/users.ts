// A log's users. Each is kept as a hash of the id, since a table of millions of ids would take gigabytes.
import { ParamError, showValue } from '../../params/validate.ts';
import { isMissing, numberIn } from '../data/cells.ts';
import { bitsFor } from './chance.ts';

/** Fewer users than this say too little of how users differ. */
const FEWEST_USERS = 10;

/** A whole number goes by its value, as 40 may be saved as 40.0. Text goes by FNV-1a, in lower case. An event with no id is a user of its own. */
export function userHash(id: string, row: number): number {
  const number = numberIn(id) ?? NaN;
  if (Number.isSafeInteger(number)) return bitsFor(Math.floor(number / 2 ** 32) + 1, number | 0);
  if (id.length <= 8 && isMissing(id)) return bitsFor(0, row);
  let hash = 0x811c9dc5;
  for (let i = 0; i < id.length; i++) hash = Math.imul(hash ^ (id.charCodeAt(i) | 32), 0x01000193);
  return hash;
}

/** A column that was only found by its name counts if its ids repeat more often than their hashes would by chance. */
export function usersIn(
  hashes: Int32Array,
  name: string,
  wasAsked: boolean,
): { users?: Int32Array; notices: string[] } {
  const all = hashes.toSorted();
  let distinct = 0;
  for (let i = 0; i < all.length; i++) distinct += Number(i === 0 || all[i] !== all[i - 1]);
  if (distinct < FEWEST_USERS && wasAsked)
    throw new ParamError(
      'user',
      `the column has ${distinct} different values, and intervals need ${FEWEST_USERS} users.`,
    );
  if (wasAsked) return { users: hashes, notices: [] };
  const byChance = hashes.length ** 2 / 2 ** 33;
  if (distinct < FEWEST_USERS || hashes.length - distinct <= byChance + 5 * Math.sqrt(byChance)) return { notices: [] };
  return {
    users: hashes,
    notices: [
      `The column ${showValue(name)} is taken as the user, so the intervals allow for one user's events being alike. To ignore it, set user: false.`,
    ],
  };
}
