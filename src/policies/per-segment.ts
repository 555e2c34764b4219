import { z } from 'zod';
import { definePolicy } from '../bandit/policy.ts';
import { specField } from '../params/schemas.ts';
import { ParamError, under } from '../params/validate.ts';
import { copiedPerSegment } from './wrappers/per-segment.ts';

export const perSegment = definePolicy({
  type: 'per-segment',
  summary: 'A copy of any policy for each segment, each with its own samples and its own clock.',
  params: z.object({ base: specField.default('thompson').describe('the policy that is copied') }),
  create(params, setting) {
    const { segments } = setting.environment;
    if (!segments) throw new ParamError('', 'needs an environment that shows a segment, such as segmented.');
    const base = under('base', () => setting.policy(params.base));
    if (base.knows.includes('change times'))
      throw new ParamError(
        'base',
        "is told when the means change, which a copy would hear only in its own segment's rounds. Make per-segment the base of that policy.",
      );
    return copiedPerSegment(base, segments, setting);
  },
});
