import { ModelError } from './model-error.ts';
import type { Axis } from './node.ts';

export type { Axis };

/** Declares an axis. Mark it `resizable` when its size is a tuning, such as a window's length. */
export function axis(name: string, size: number, { resizable = false } = {}): Axis {
  if (!Number.isInteger(size) || size < 1) {
    throw new ModelError(`axis "${name}" needs a whole size of at least 1, not ${size}`);
  }
  return { name, size, resizable };
}

/** For state whose rows have four numbers, and are read and written at indices that differ between trials. */
export const fieldsAxis = (name: string): Axis => ({ ...axis(name, 4), packed: true });

export const hasAxis = (axes: readonly Axis[], wanted: Axis): boolean => axes.some((own) => own.name === wanted.name);

export const withoutAxes = (axes: readonly Axis[], removed: readonly Axis[]): Axis[] =>
  axes.filter((own) => !hasAxis(removed, own));

export const elementCount = (axes: readonly Axis[]): number => axes.reduce((count, { size }) => count * size, 1);

export const describeAxes = (axes: readonly Axis[]): string =>
  `[${axes.map(({ name, size }) => `${name}: ${size}`).join(', ')}]`;

/** The axes of a broadcast result, in order of first appearance. */
export function unionOfAxes(...shapes: (readonly Axis[])[]): Axis[] {
  const union: Axis[] = [];
  for (const next of shapes.flat()) {
    const known = union.find(({ name }) => name === next.name);
    if (!known) union.push(next);
    else if (known.size !== next.size || known.resizable !== next.resizable) {
      throw new ModelError(`two different axes are named "${next.name}" (sizes ${known.size} and ${next.size})`);
    }
  }
  return union;
}
