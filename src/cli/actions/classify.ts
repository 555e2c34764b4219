import type { Spec } from '../../experiment/catalogue.ts';
import type { ClassifyOptions } from '../../experiment/classify.ts';
import { parseSpec } from '../../experiment/flags.ts';
import { classify } from '../../node/classify.ts';
import { withPlugins } from '../../node/host.ts';
import { numeric } from '../../params/validate.ts';
import { renderClassification } from '../../report/classification.ts';
import { CALLER } from '../caller.ts';
import type { Flags } from '../command.ts';
import { CLASSIFY_FLAGS } from '../command-flags.ts';
import { print, printJson, watching } from '../console.ts';
import { backendFrom, directoryOf, experimentFrom } from '../inputs.ts';

export async function classifyCommand(source: string | undefined, flags: Flags<typeof CLASSIFY_FLAGS>): Promise<void> {
  const { environment, horizon, seed } = experimentFrom(source, flags);
  const rounds = flags.rounds?.split(',').map((round) => numeric(round.trim()));
  // The library checks these values.
  const options = {
    horizon,
    seed,
    against: flags.against === undefined ? undefined : parseSpec(flags.against, '--against'),
    method: flags.method,
    rounds: rounds?.length === 1 ? rounds[0] : rounds,
    level: numeric(flags.level),
    trials: numeric(flags.trials),
    plugins: flags.plugin,
    directory: directoryOf(source, flags),
  } as ClassifyOptions;
  const classification = await watching(flags, ({ signal }) =>
    withPlugins(flags.plugin, CALLER, () =>
      classify(environment as Spec, { ...options, ...backendFrom(flags), signal }),
    ),
  );
  if (flags.json) printJson(classification);
  else print(renderClassification(classification));
}
