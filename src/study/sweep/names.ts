import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { LIMITS } from '../../common/limits.ts';

export type Values = Readonly<Record<string, unknown>>;

const LONGEST_ID = 120;

const shortHash = (text: string): string => bytesToHex(sha256(utf8ToBytes(text))).slice(0, 10);

export const valueText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

export const shortPath = (path: string): string => path.replace(/^environment\./, '');

/** `q=0.1, horizon=100` */
export const describeValues = (values: Values): string =>
  Object.entries(values)
    .map(([path, value]) => `${shortPath(path)}=${valueText(value)}`)
    .join(', ');

/**
 * A cell's id, which is a safe file name anywhere and does not change as the grid grows: `q=0.1_horizon=100`. If the
 * values cannot be spelled out, a hash keeps it distinct.
 */
export function cellId(values: Values): string {
  const entries = Object.entries(values).map(([path, value]) => [shortPath(path), valueText(value)]);
  if (entries.length === 0) return 'all';
  const safe = (text: string): string => text.replace(/[^A-Za-z\d.+-]+/g, '-').replace(/^-+(?!\d)|-+$/g, '');
  const id = entries.map((entry) => entry.map(safe).join('=')).join('_');
  // Some file systems ignore case.
  const isFaithful = entries.every(([path, text]) => safe(path) === path && safe(text).toLowerCase() === text);
  return isFaithful && id.length <= LONGEST_ID
    ? id
    : `${id.slice(0, LONGEST_ID)}_${shortHash(JSON.stringify(entries))}`;
}

/** `ducb(discount=0.9)` */
export function variantLabel(label: string, values: Values): string {
  if (Object.keys(values).length === 0) return label;
  const whole = `${label}(${describeValues(values)})`;
  return whole.length <= LIMITS.labelLength ? whole : `${whole.slice(0, LIMITS.labelLength - 12)}…${shortHash(whole)}`;
}
