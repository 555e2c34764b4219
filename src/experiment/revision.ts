// What a revision is, and how it reads a run. The record of them is revisions.ts.
import { isRecord } from '../params/validate.ts';
import type { BackendName } from '../runtime/backend.ts';
import type { FullSpec, ValuesByType } from './catalogue.ts';
import type { FullExperiment } from './schema.ts';

/** All that one policy's trials are made from, as checked specs. */
export interface Run extends Partial<
  Pick<FullExperiment, 'environment' | 'regret' | 'curves' | 'plays' | 'delay' | 'availability'>
> {
  readonly armCount?: number;
  readonly policy?: unknown;
  /** What its `auto` parameters came to, and its bases with their defaults. */
  readonly resolved?: unknown;
  readonly knows?: readonly string[];
  /** What the release that planned it said of the environment, and of this policy. */
  readonly notices?: readonly string[];
}

export interface Revision {
  /** The environments, policies, regret notions and metrics whose bits changed. `arithmetic`, or no list, stands for all. */
  readonly of?: readonly string[];
  /** What changed, as a clause for a notice. */
  readonly change: string;
  /**
   * For a correction: whether it materially changes a run of these models. Their stored trials are then set aside.
   * Otherwise the draws differ and their distribution does not, so the trials are kept.
   */
  readonly corrects?: (models: readonly FullSpec[], run: Run) => boolean;
  /** Where an exported part changed too: the names of that part's draws. */
  readonly partDraws?: RegExp;
  /** Where a preset's own parameters were corrected: its name. */
  readonly preset?: string;
  /** Narrows the revision to some runs of those models. The other runs keep their bits. */
  readonly touches?: (run: Run, models: readonly FullSpec[]) => boolean;
  /** Where defaults changed: the parameters' earlier defaults. A store left those values out of a unit's id. */
  readonly formerDefaults?: ValuesByType;
  /** The same, for what was `auto` or optional already: what it came to. A store kept those in the id, if they were given. */
  readonly formerAutos?: ValuesByType;
  /** Where only one backend was wrong: its name. */
  readonly backend?: BackendName;
}

/** Every value under this field name, at any depth. */
export function valuesOf(field: string, value: unknown): unknown[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, part]: [string, unknown]) =>
    key === field ? [part] : valuesOf(field, part),
  );
}

/**
 * The models that a spec names at any depth. A distribution's form, such as `choice`, counts as one. A bare word is a
 * model's name only in a field that takes models, so that a user's column or file can be called anything.
 */
function modelsIn(value: unknown, takesModels: (field: string) => boolean, isModel = true): FullSpec[] {
  if (typeof value === 'string') return isModel ? [{ type: value }] : [];
  if (Array.isArray(value)) return value.flatMap((part) => modelsIn(part, takesModels, isModel));
  if (!isRecord(value)) return [];
  const own = [value.type, 'choice' in value && 'choice'].filter((type) => typeof type === 'string');
  const parts = Object.entries(value).flatMap(([field, part]) => modelsIn(part, takesModels, takesModels(field)));
  return [...own.map((type) => ({ ...value, type })), ...parts];
}

/** The policies that a spec names. A plugin may call its base anything. */
export const policiesIn = (spec: unknown): FullSpec[] =>
  modelsIn(spec, (field) => !['type', 'label', 'model'].includes(field));

export const modelsOf = ({ environment, regret, curves, policy, resolved }: Run): FullSpec[] => [
  ...modelsIn([environment, regret, curves], (field) => field === 'environments'),
  ...policiesIn([policy, resolved]),
];
