import type { FullSpec, Spec } from '../experiment/catalogue.ts';
import {
  type Classification,
  type ClassifyOptions as AllOptions,
  classifyWith,
  equivalentOf,
} from '../experiment/classify.ts';
import { named } from '../library/options.ts';
import { browserHost, type BrowserOptions, checkedInBrowser } from './host.ts';

const OWN = ['against', 'method', 'horizon', 'rounds', 'level', 'trials', 'seed'] as const;

/** What `classify` takes. */
export interface ClassifyOptions extends BrowserOptions, Pick<AllOptions, (typeof OWN)[number]> {}

/** Is an environment stationary, exchangeable and strongly stationary (Liu et al., Definitions 9 and 12)? */
export async function classify(environment: Spec, options: ClassifyOptions = {}): Promise<Classification> {
  const host = browserHost(checkedInBrowser(options, named(...OWN)));
  options.signal?.throwIfAborted();
  return host.withModels((catalogue, files) =>
    classifyWith(catalogue, files, environment, options, () => host.openBackend()),
  );
}

/** The strongly stationary bandit that is equivalent to a stationary one (Liu et al., Theorems 3 and 4). */
export const stronglyStationaryEquivalent = async (
  environment: Spec,
  options: Omit<ClassifyOptions, 'against'> = {},
): Promise<FullSpec> => equivalentOf(await classify(environment, options));
