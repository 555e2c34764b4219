import { InputError } from '../../common/errors.ts';
import { withPlugins } from '../../node/host.ts';
import { catalogueWith } from '../../node/plugins.ts';
import { suggestion } from '../../params/validate.ts';
import { entriesOf, renderEntry, SECTIONS } from '../../report/catalogue.ts';
import { renderTable } from '../../report/text-table.ts';
import { experimentJsonSchema } from '../../study/json-schema.ts';
import { CALLER } from '../caller.ts';
import { print, printJson } from '../console.ts';

export async function list(
  name: string | undefined,
  { json, plugin }: { json?: boolean; plugin?: string[] },
): Promise<void> {
  const catalogue = await withPlugins(plugin, CALLER, () => catalogueWith(plugin));
  if (name === 'schema') return printJson(experimentJsonSchema(catalogue));
  const entries = entriesOf(catalogue);
  const sections = SECTIONS.filter((section) => name === undefined || section === name);
  if (sections.length > 0) {
    if (json) return printJson(Object.fromEntries(sections.map((section) => [section, entries[section]])));
    const tables = sections.map((section) => {
      const rows = entries[section].map((entry) => [`  ${entry.name}`, entry.summary]);
      return renderTable({ header: [section, ''], rows, textColumns: [0, 1] });
    });
    return print([...tables, 'For parameters, formula and source: driftarm list NAME'].join('\n\n'));
  }
  const all = SECTIONS.flatMap((section) => entries[section]);
  const found = all.filter((entry) => entry.name === name);
  if (found.length === 0) {
    const hint = suggestion(name ?? '', [...SECTIONS, ...all.map((entry) => entry.name)]);
    throw new InputError(`Nothing in the catalogue is named ${JSON.stringify(name)}.${hint} See: driftarm list`);
  }
  return json ? printJson(found[0]) : print(found.map(renderEntry).join('\n\n'));
}
