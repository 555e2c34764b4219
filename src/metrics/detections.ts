import { asMetric, defineMetric } from '../bandit/metric.ts';
import { ParamError } from '../params/validate.ts';
import { anywhere } from '../tensor/control.ts';
import { accumulate, constant, runningSum, where, zeros } from '../tensor/index.ts';

export const DETECTION_CURVES = { detections: 'detections', falseAlarms: 'false-alarms', delay: 'detection-delay' };

const NEVER = 2 ** 24;

export const detections = defineMetric({
  name: 'detections',
  summary:
    'For policies that restart: `detections`, `false-alarms`, and `detection-delay`, which is the sum of the delays.',
  formula:
    'a restart is a detection if an arm that it clears has changed since it was last cleared; its delay is the rounds played since the first such change',
  create({ arms, environment }) {
    if (environment.hidesMeans)
      throw new ParamError('curves', 'detections need the true means, which a log does not have.');
    const counts = { detections: zeros(), falseAlarms: zeros(), delay: runningSum() };
    // Each segment may have a copy of the restart rule, which has its own changes to find.
    const copies = environment.segments ? [environment.segments] : [];
    let restarts = false;
    return asMetric({
      /** For each arm, the last round before its first change that no restart has followed. */
      init: () => ({ ...counts, changedAfter: constant(NEVER, 'int32').broadcast(...copies, arms) }),
      update(state, step) {
        const { restarted, changes } = step.bySegment ?? { restarted: step.events.restarted, changes: step.changes };
        restarts = restarted !== undefined;
        if (!restarted) return state;
        const changedAfter = where(changes, state.changedAfter.minimum(step.round), state.changedAfter);
        const first = where(restarted, changedAfter, NEVER);
        const earliest = first.axes.reduce((rest, axis) => rest.min(axis), first);
        const isDetection = earliest.less(NEVER);
        return {
          detections: state.detections.add(isDetection.toFloat()),
          falseAlarms: state.falseAlarms.add(anywhere(restarted).and(isDetection.not()).toFloat()),
          delay: accumulate(state.delay, where(isDetection, step.round.sub(earliest), 0).toFloat()),
          changedAfter: where(restarted, NEVER, changedAfter),
        };
      },
      curves: (state) =>
        restarts
          ? {
              [DETECTION_CURVES.detections]: state.detections,
              [DETECTION_CURVES.falseAlarms]: state.falseAlarms,
              [DETECTION_CURVES.delay]: state.delay.value,
            }
          : {},
    });
  },
});
