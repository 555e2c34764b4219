import { z } from 'zod';
import { definePolicy } from '../bandit/policy.ts';
import { orAuto } from '../params/schemas.ts';
import { believing, modelFields } from './parts/model.ts';

export const posteriorSampling = definePolicy({
  type: 'posterior-sampling',
  summary: "Thompson sampling with the exact posterior of the environment's hidden means.",
  formula: 'score = a draw of theta from its posterior',
  source: 'Liu, Kuang and Van Roy, Section 4.2',
  params: modelFields,
  create(params, setting) {
    const { filter, policy, present } = believing(params, setting);
    return { ...policy, score: (belief, decision) => filter.sample(present(belief, decision), decision.random) };
  },
});

export const posteriorGreedy = definePolicy({
  type: 'posterior-greedy',
  summary: 'The arm with the highest exact posterior mean.',
  formula: 'score = E[r | history]',
  params: modelFields,
  create(params, setting) {
    const { filter, policy, present } = believing(params, setting);
    return { ...policy, score: (belief, decision) => filter.mean(present(belief, decision)) };
  },
});

export const predictiveSampling = definePolicy({
  type: 'predictive-sampling',
  summary: 'Draws the future rewards and acts as if they were true, so it explores only for knowledge that lasts.',
  formula: 'score = E[r | history, a draw of all later rewards]',
  source: 'Liu, Kuang and Van Roy, Section 6',
  params: modelFields.extend({
    lookahead: orAuto(z.int().min(1).max(4096)).describe(
      'the later rounds that are drawn, where there is no closed form. `auto` is as many as tell anything, from a pool that is simulated once; a number is simulated afresh in every round',
    ),
  }),
  create(params, setting) {
    const { filter, policy, present } = believing(params, setting);
    const given = params.lookahead === 'auto' ? undefined : params.lookahead;
    const { rounds, sample } = filter.predictor(given);
    return {
      ...policy,
      resolved: { exact: rounds === undefined, ...(rounds && { lookahead: rounds }) },
      notices: [
        ...(policy.notices ?? []),
        ...(rounds && given ? [`looks ${given} rounds ahead, as this model has no closed form.`] : []),
      ],
      score: (belief, decision) => sample(present(belief, decision), decision.random),
    };
  },
});
