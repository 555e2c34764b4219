import {
  asPolicy,
  defineHostPolicy,
  definePolicy,
  type HostPolicy,
  type HostPolicyDefinition,
  type HostSetting,
  intZeros,
  iota,
  z,
} from '../../src/index.ts';

/** A host policy named `mine`, with no parameters. */
export const hostPolicy = (
  create: (setting: HostSetting) => HostPolicy | Promise<HostPolicy>,
  more: Pick<Partial<HostPolicyDefinition>, 'blockTrials' | 'storeVersion' | 'type'> = {},
) => defineHostPolicy({ type: 'mine', summary: '', params: z.object({}), create: (_, own) => create(own), ...more });

export const onArm = (arm: number) => hostPolicy(({ trials }) => ({ choose: () => new Int32Array(trials).fill(arm) }));

const MODULUS = 1009;

/** A policy may save allocations by answering in one array, even from the two instances that play a log. */
const answers = new Int32Array(4096);
const inOneArray = (length: number, armAt: (i: number) => number): Int32Array => {
  for (let i = 0; i < length; i++) answers[i] = armAt(i);
  return answers.subarray(0, length);
};

/**
 * One rule, written as tensors and for the host. Its state is a hash of all its feedback, in order and with each pull's
 * round, so the two give the same bits only if they are told the same things at the same times.
 */
export const HASHING_TWINS = [
  definePolicy({
    type: 'traced',
    summary: '',
    params: z.object({}),
    create: (_, { arms }) =>
      asPolicy({
        init: () => intZeros(),
        act(hash, { observation: { context, features, segment, available } = {}, tick, plays }) {
          const shown = [
            context?.at(0).greater(context.at(1)).toInt(),
            features?.at({ arms: 1 }).at(0).greater(0).toInt(),
            segment,
            available?.at(2).toInt(),
          ];
          const first = shown.reduce((sum = hash, one) => sum.add(one ?? 0), hash) ?? hash;
          return { arm: first.add(plays ? iota(plays) : 0).mod(arms.size), memo: () => tick };
        },
        learn: (hash, { arm, reward, memo }) =>
          hash
            .mul(7)
            .add(arm)
            .add(reward.greater(0.4).toInt().mul(3))
            .add(memo as typeof hash)
            .mod(MODULUS),
      }),
  }),
  hostPolicy(({ trials, arms, plays, contextSize, featureSize }) => {
    const hashes = new Int32Array(trials);
    return {
      choose: ({ context, features, segment, available }) =>
        inOneArray(trials * plays, (i) => {
          const trial = Math.floor(i / plays);
          const shown = [
            context && context[trial * contextSize] > context[trial * contextSize + 1],
            features && features[(trial * arms + 1) * featureSize] > 0,
            segment?.[trial],
            available?.[trial * arms + 2],
          ];
          return shown.reduce<number>((sum, one) => sum + Number(one ?? 0), hashes[trial] + (i % plays)) % arms;
        }),
      learn: ({ trial, round, arm, reward }) =>
        trial.forEach((own, i) => {
          hashes[own] = (7 * hashes[own] + arm[i] + 3 * Number(reward[i] > Math.fround(0.4)) + round[i]) % MODULUS;
        }),
    };
  }),
];

/** Its choices depend on its block's seed and size, as those of a policy with one generator do. `blocks` notes each. */
export function blockBound(blocks: HostSetting[] = [], failAt = Infinity) {
  return defineHostPolicy({
    type: 'mine',
    summary: '',
    params: z.object({ greed: z.number().default(0.5) }),
    blockTrials: 8,
    storeVersion: '1',
    create({ greed }, setting) {
      if (setting.firstTrial >= failAt) throw new Error('out of memory');
      blocks.push(setting);
      let state = setting.seed;
      const next = (): number => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
      return { choose: () => new Int32Array(setting.trials).map(() => Number(next() < greed)) };
    },
  });
}
