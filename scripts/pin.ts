// Writes the pinned bits. It refuses to change an entry's unless a new revision covers it.
import { writeFileSync } from 'node:fs';
import type { Run } from '../src/experiment/revision.ts';
import { changesTo, latestRevision, runOf } from '../src/experiment/revisions.ts';
import {
  adviceFor,
  ARITHMETIC,
  arithmeticBits,
  modelOf,
  pinnedCases,
  type Pins,
  PINS_FILE,
  readPins,
} from './pinned-bits.ts';

const old = readPins();
const pins: Pins = { revision: latestRevision(), bits: {}, ids: {} };
const refusals: string[] = [];

function pin(entry: string, bits: string, run: Run): void {
  pins.bits[entry] = bits;
  if ((old.bits[entry] ?? bits) !== bits && changesTo(run, old.revision).length === 0) refusals.push(adviceFor(entry));
}

pin(ARITHMETIC, await arithmeticBits(), {});
for (const { name, measure, stored } of pinnedCases()) {
  const { outline, units } = stored();
  const run = runOf(outline, 0);
  for (const [entry, bits] of Object.entries(await measure()))
    pin(entry, bits, { ...run, regret: [], curves: [modelOf(entry)] });
  pins.ids[name] = old.ids[name] ?? units[0].request;
}
for (const refusal of refusals) console.error(refusal);
if (refusals.length > 0) process.exitCode = 1;
else writeFileSync(PINS_FILE, `${JSON.stringify(pins, null, 2)}\n`);
