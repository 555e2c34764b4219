// How policies are judged: by the true means in a simulation, or on a log in its worlds or by replay. All that differs
// between those is chosen here, once for each plan.
import type { Environment } from '../bandit/environment.ts';
import { asMetric, type Metric } from '../bandit/metric.ts';
import type { CompletePolicy } from '../bandit/policy.ts';
import { bestPulls } from '../bandit/programs.ts';
import { alongside, type Rollout } from '../bandit/rollout.ts';
import { filled } from '../common/arrays.ts';
import { MOST_CONTEXTS } from '../environments/logs/cells.ts';
import { isLog, type LogEnvironment, type LogFacts } from '../environments/logs/facts.ts';
import { WORLDS } from '../environments/logs/worlds.ts';
import { ParamError } from '../params/validate.ts';
import { onMatches } from '../policies/wrappers/matched.ts';
import { table, zeros } from '../tensor/index.ts';
import { withRounds } from './build-environment.ts';
import type { Outline } from './outline.ts';
import type { FullExperiment } from './schema.ts';

export interface Evaluation extends Pick<Outline, 'log' | 'shownAs'> {
  /** With the rounds that the experiment asks for. */
  readonly environment: Environment;
  /** The policy as it is played, given its maker for a horizon. */
  policy(build: (horizon: number) => CompletePolicy): CompletePolicy;
  /** All that is recorded, given the metrics that the experiment asks for. */
  metrics(rollout: Rollout, asked: Record<string, Metric>): Record<string, Metric>;
}

/** The curves from which a log's intervals come. */
export const LOG_CURVES = { reward: 'half-log reward', pulls: 'half-log matches', thin: 'pulls of thin arms' };

const HIDDEN_ON_A_LOG = Object.fromEntries(Object.values(LOG_CURVES).map((name) => [name, null]));
export const SHOWN_OF_REPLAY = { ...HIDDEN_ON_A_LOG, 'expected-reward': null, 'best-arm-pulls': null };

/** Worlds get equal shares of the trials, so their number is rounded up to a multiple of this. */
export const trialStep = ({ log }: Pick<Outline, 'log'>): number => (log?.method === 'worlds' ? WORLDS : 1);

function requireOneLoggedArm({ plays = 1, availability = 1 }: FullExperiment): void {
  if (plays > 1) throw new ParamError('plays', 'cannot go with a log: each event has one arm and one reward.');
  if (availability !== 1)
    throw new ParamError('availability', 'cannot go with a log: the log itself shows which arms were available.');
}

const simulated = (given: Environment, experiment: FullExperiment): Evaluation => ({
  environment: withRounds(given, experiment),
  policy: (build) => build(experiment.horizon),
  metrics: ({ environment }, asked) => ({ bestPulls: bestPulls(environment), ...asked }),
});

function pullCounts({ arms }: Environment, thinArms: readonly number[]): Metric {
  const thin = new Set(thinArms);
  const isThin = table(
    [arms],
    filled(arms.size, (arm) => Number(thin.has(arm))),
  );
  return asMetric({
    init: () => ({ all: zeros(), ofThin: zeros() }),
    update: ({ all, ofThin }, { arm }) => ({ all: all.add(1), ofThin: ofThin.add(isThin.at(arm)) }),
    curves: ({ all, ofThin }) => ({ matches: all, [LOG_CURVES.thin]: ofThin }),
  });
}

const inWorlds = (given: LogEnvironment, log: LogFacts<'worlds'>, experiment: FullExperiment): Evaluation => ({
  ...simulated(given, experiment),
  log,
  // What a policy is paid only teaches it. What it earns is the scores that its pulls are credited with.
  shownAs: { ...HIDDEN_ON_A_LOG, reward: null, 'expected-reward': 'reward' },
  metrics: (rollout, asked) => ({
    counts: pullCounts(given, log.thinArms),
    ...asked,
    half: alongside({ ...rollout, environment: given.halved }, LOG_CURVES),
  }),
});

function byReplay(environment: LogEnvironment, log: LogFacts<'replay'>, { delay = 0 }: FullExperiment): Evaluation {
  if (delay !== 0)
    throw new ParamError(
      'delay',
      `cannot go with replay: a policy sees only the events that it matches, so a delay in rounds has no one meaning. It goes with method: worlds, for a context of at most ${MOST_CONTEXTS} distinct rows. Here updateEvery counts matches, and can stand for it.`,
    );
  return {
    ...{ environment, log, shownAs: SHOWN_OF_REPLAY },
    policy: (build) => onMatches(build(log.mostMatches), log.mostMatches),
    metrics: (rollout, asked) => ({
      bestPulls: bestPulls(environment),
      ...asked,
      half: alongside({ ...rollout, environment: environment.halved }, LOG_CURVES),
    }),
  };
}

export function evaluationOf(environment: Environment, experiment: FullExperiment): Evaluation {
  if (!isLog(environment)) return simulated(environment, experiment);
  requireOneLoggedArm(experiment);
  const { log } = environment;
  return log.method === 'worlds' ? inWorlds(environment, log, experiment) : byReplay(environment, log, experiment);
}
