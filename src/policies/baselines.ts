import { z } from 'zod';
import { highest } from '../bandit/arm-choice.ts';
import { definePolicy, type PolicySetting } from '../bandit/policy.ts';
import { armCount } from '../params/schemas.ts';
import { ParamError, showValue, unknownName } from '../params/validate.ts';
import { param, sizeOf } from '../tensor/index.ts';

const params = z.object({
  arm: armCount.optional().describe('the arm, by its place from 1; by default the first'),
  name: z.union([z.string(), z.number()]).optional().describe("in place of `arm`: the arm's name in a data file"),
});

/** The arm, from 0. */
function armOf({ arm, name }: z.output<typeof params>, { arms, environment: { armNames } }: PolicySetting): number {
  if (name === undefined) {
    const [place, namesake] = [(arm ?? 1) - 1, armNames?.indexOf(String(arm)) ?? -1];
    if (namesake >= 0 && namesake !== place) {
      const other =
        armNames?.[place] === undefined ? '' : `, or name: ${showValue(armNames[place])} for the arm in that place`;
      throw new ParamError(
        'arm',
        `${arm} is ambiguous, as arms count from 1 and one is named ${arm}. Set name: ${arm} for that one${other}.`,
      );
    }
    if (place >= arms.size)
      throw new ParamError('arm', `got ${arm}, but the environment's arms are 1 to ${arms.size}.`);
    return place;
  }
  if (arm !== undefined) throw new ParamError('name', 'cannot go with arm. Give one of them.');
  if (!armNames) throw new ParamError('name', "this environment's arms have no names. Set arm.");
  const text = String(name);
  const place = armNames.includes(text)
    ? armNames.indexOf(text)
    : armNames.findIndex((one) => one.toLowerCase() === text.toLowerCase());
  if (place < 0) throw new ParamError('name', unknownName('arm', text, armNames.slice(0, 50)));
  return place;
}

export const fixed = definePolicy({
  type: 'fixed',
  summary: 'Always the same arm.',
  exceptions: { learning: 'It ignores rewards.', symmetry: 'It is given an arm by its number.' },
  params,
  create(given, setting) {
    const { shows, availableShares, armNames } = setting.environment;
    const arm = armOf(given, setting);
    const share = availableShares?.[arm];
    if (share === 0)
      throw new ParamError('', `pulls ${showValue(armNames?.[arm] ?? arm + 1)}, which is never available.`);
    const often =
      share === undefined ? '' : `, which is in ${Number((100 - 100 * share).toPrecision(2))}% of the rounds`;
    const notices =
      shows?.available && share !== 1
        ? [`pulls a random available arm whenever its own is not available${often}.`]
        : [];
    return { notices, resolved: { arm: arm + 1 }, init: () => undefined, choose: () => param(arm, 'int32') };
  },
});

export const uniform = definePolicy({
  type: 'uniform',
  summary: 'An arm drawn uniformly at random in each round.',
  exceptions: { learning: 'It ignores rewards.' },
  params: z.object({}),
  create: (_, { arms }) => ({
    init: () => undefined,
    choose: (_state, decision) =>
      decision.plays
        ? highest(decision.random.uniform('order', arms), decision).arm
        : decision.random.integer('arm', sizeOf(arms)),
  }),
});
