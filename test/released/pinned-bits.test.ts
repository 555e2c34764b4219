import { expect, test } from '@jest/globals';
import { adviceFor, ARITHMETIC, arithmeticBits, pinnedCases, readPins } from '../../scripts/pinned-bits.ts';
import { latestRevision } from '../../src/experiment/revisions.ts';
import { isFull, testWhere } from '../support/tiers.ts';

const pins = readPins();
const hasSameArithmetic = (await arithmeticBits()) === pins.bits[ARITHMETIC];
const cases = pinnedCases();

test('the arithmetic gives its pinned bits', () =>
  expect(hasSameArithmetic ? [] : [adviceFor(ARITHMETIC)]).toEqual([]));

test('the pins are of the latest revision; if not, run: npm run pin', () =>
  expect(pins.revision).toBe(latestRevision()));

testWhere((i) => isFull || !cases[i].name.endsWith('arms')).each(cases)(
  '$name gives its pinned bits',
  async ({ name, measure }) => {
    const changed = Object.entries(await measure()).flatMap(([entry, bits]) =>
      bits === pins.bits[entry] ? [] : [entry],
    );
    // A change to the arithmetic changes the models, and a change to a model changes what measures it.
    const causes = !hasSameArithmetic ? [ARITHMETIC] : changed.includes(name) ? [name] : changed;
    const advice = (entry: string): string =>
      entry in pins.bits ? adviceFor(entry) : `${entry} is new. Run: npm run pin`;
    expect(changed.length > 0 ? causes.map(advice) : []).toEqual([]);
  },
);

test("every entry is still known by the id that it has in users' stores", () => {
  const lost = cases.filter(({ name, stored }) => {
    const [{ request, formerRequests = [] }] = stored().units;
    return ![request, ...formerRequests].includes(pins.ids[name]);
  });
  expect(lost.map(({ name }) => name)).toEqual([]);
});
