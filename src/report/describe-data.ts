// The lines above a ranking that say what data it rests on.
import { average, total } from '../common/arrays.ts';
import { percent } from '../environments/logs/summary.ts';
import type { Result } from '../experiment/result.ts';
import { grouped } from './numbers.ts';

const MOST_ARMS_NAMED = 20;

function listed(title: string, arms: readonly string[]): string[] {
  const rest = arms.length > MOST_ARMS_NAMED ? `, and ${grouped(arms.length - MOST_ARMS_NAMED)} more` : '';
  return arms.length > 0 ? [`${title}: ${arms.slice(0, MOST_ARMS_NAMED).join(', ')}${rest}.`] : [];
}

export function describeData({ armNames = [], loggedArms, experiment, policies }: Result): string[] {
  if (loggedArms) {
    const all = total(loggedArms.map(({ events }) => events));
    const arms = loggedArms.map(({ events, rate, available }, arm) => {
      const when = available < 1 ? ` in the ${percent(available)} of rounds that have it` : '';
      return `${armNames[arm]} (${percent(events / all)}, ${rate === null ? 'too few' : rate.toPrecision(3) + when})`;
    });
    return [
      ...listed('Arms, with their share of the events and their rate', arms),
      'This assumes that arms were chosen at random within each time, segment and stratum, or by their propensities.',
    ];
  }
  if (!policies[0].final.rate) return listed('Arms', armNames);
  const played = average(policies.map(({ curves }) => curves.matches.mean.at(-1) ?? 0)) / experiment.horizon;
  return [
    ...listed('Arms', armNames),
    `Replay played ${percent(played)} of the traffic, so policies that learn are ranked as on a site of that size.`,
  ];
}
