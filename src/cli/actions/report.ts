import { LIMITS } from '../../common/limits.ts';
import { parseYaml } from '../../experiment/yaml.ts';
import { reportOn } from '../../node/report.ts';
import { readText } from '../../node/text-file.ts';
import type { Presentation } from '../../report/presentation.ts';
import { chosen } from '../../report/presentation.ts';
import { renderResult } from '../../report/ranking.ts';
import { chosenSummary } from '../../report/sweep-report.ts';
import { renderSweep } from '../../report/sweep-tables.ts';
import { CALLER } from '../caller.ts';
import type { Flags } from '../command.ts';
import { REPORT_FLAGS } from '../command-flags.ts';
import { note, print, printJson, watching } from '../console.ts';

/** A comma inside a setting's brackets belongs to its label. */
const labelsIn = (lists: readonly string[]): string[] =>
  lists.flatMap((list) => list.split(/,(?![^(]*\))/)).map((label) => label.trim());

export async function report(source: string, flags: Flags<typeof REPORT_FLAGS>): Promise<void> {
  const styles =
    flags.styles === undefined ? undefined : parseYaml(readText(flags.styles, LIMITS.experimentBytes), flags.styles);
  // The library checks these values.
  const presentation = {
    band: flags.band,
    size: flags.size,
    styles,
    policies: flags.policies && labelsIn(flags.policies),
  } as Presentation;
  const options = {
    ...presentation,
    out: flags.out,
    force: flags.force,
    pgfplots: flags.pgfplots || undefined,
    plugins: flags.plugin,
  };
  const { results, reported } = await watching(flags, (watch) => reportOn(source, { ...options, ...watch }, CALLER));
  if (flags.json) return printJson(reported);
  const { summary, result } = results;
  print(
    summary
      ? renderSweep(chosenSummary(summary, presentation))
      : renderResult(result, presentation.policies && chosen(result.policies, presentation)),
  );
  note(flags, `Wrote ${reported.page}.`);
}
