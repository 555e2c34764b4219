import type { Environment } from '../bandit/environment.ts';
import { everyReward } from '../bandit/rewards.ts';
import { betaCdf } from '../inference/special.ts';
import { averageCurves, type Sampling } from '../runtime/average.ts';
import { axis, constant, table, type Tensor, when, zeros } from '../tensor/index.ts';
import { ProgramBuilder } from '../tensor/program.ts';
import { comparisonsFor, levelsAbout, type Scope, spreadArms, visibleEvents } from './comparisons.ts';
import { type Comparison, type Event, impliedBy, type Property, type Verdict, witnessOf } from './verdict.ts';

export interface MonteCarloTest extends Sampling {
  /** The rounds to test, in rising order and from 1. */
  readonly rounds: readonly number[];
  /** The chance of any false "no". */
  readonly level: number;
}

const PILOT_TRIALS = 1024;
const MOST_CONDITIONS = 3;

/** Runs an environment with no policy, and keeps the rewards of the scope's arms and rounds as [seen, watched]. */
function rewardTable(builder: ProgramBuilder, environment: Environment, role: string, { arms, rounds }: Scope): Tensor {
  const seen = axis('seen', rounds.length, { resizable: true });
  const watched = axis('watched', arms.length, { resizable: true });
  const [due, chosen] = [
    table(
      [seen],
      rounds.map((round) => round - 1),
      'int32',
    ),
    table(
      [watched],
      arms.map((arm) => arm - 1),
      'int32',
    ),
  ];
  const first = {
    state: environment.init(builder.random(role)),
    kept: zeros(seen, watched),
    row: constant(0, 'int32'),
  };
  return builder.scan(rounds[rounds.length - 1], first, ({ state, kept, row }, round) => {
    const rewards = everyReward(environment, state, round, builder.random(`${role}/rewards`, round));
    const outcome = { round, arm: constant(0, 'int32'), reward: rewards.at(0), random: builder.random(role, round) };
    const isDue = round.equal(due.at(row));
    return {
      state: environment.advance?.(state, outcome) ?? state,
      kept: kept.setAt(
        { seen: row },
        when(isDue, () => rewards.at({ arms: chosen }), zeros(watched)),
      ),
      row: row.add(isDue.toInt()),
    };
  }).state.kept;
}

/** Levels from trials of their own, so that the test's null distribution stays exact. */
async function pilotLevels(environment: Environment, scope: Scope, sampling: Sampling): Promise<Scope['levels']> {
  const builder = new ProgramBuilder();
  const rounds = scope.rounds.slice(0, 1);
  const program = builder.finish({ rewards: rewardTable(builder, environment, 'pilot', { ...scope, rounds }) }, rounds);
  const { rewards } = await averageCurves(program, { ...sampling, trials: PILOT_TRIALS });
  const levels = rewards.map(({ mean, se }) => levelsAbout(mean, se * Math.sqrt(PILOT_TRIALS)));
  return (arm) => levels[scope.arms.indexOf(arm)];
}

function happened(rewards: Tensor, events: readonly Event[], { arms, rounds }: Scope): Tensor {
  const comparisons = axis('comparisons', events.length, { resizable: true });
  const holds = Array.from({ length: MOST_CONDITIONS }, (_, i) => {
    const conditions = events.map((event) => event[i] ?? event[0]);
    const seen = table(
      [comparisons],
      conditions.map(({ round }) => rounds.indexOf(round)),
      'int32',
    );
    const watched = table(
      [comparisons],
      conditions.map(({ arm }) => arms.indexOf(arm)),
      'int32',
    );
    return rewards.at({ seen, watched }).greater(
      table(
        [comparisons],
        conditions.map(({ above = 0.5 }) => above),
      ),
    );
  });
  return holds.reduce((all, one) => all.and(one));
}

/** The sign test. If the events are equally likely, those trials with just one of them split as fair coins do. */
function signTest(first: number, second: number, both: number): { pValue: number; z: number } {
  const [fewer, count] = [Math.min(first, second) - both, first + second - 2 * both];
  if (count === 0) return { pValue: 1, z: 0 };
  return {
    pValue: Math.min(1, 2 * betaCdf(0.5, count - fewer, fewer + 1)),
    z: Math.abs(first - second) / Math.sqrt(count),
  };
}

/** Holm's step-down rule, which holds its level under any dependence. */
function holmRejects<Test extends { pValue: number; z: number }>(tests: readonly Test[], level: number): Test[] {
  const sorted = tests.toSorted((a, b) => a.pValue - b.pValue || b.z - a.z);
  const kept = sorted.findIndex(({ pValue }, rank) => pValue > level / (tests.length - rank));
  return kept < 0 ? sorted : sorted.slice(0, kept);
}

export type Question = Property | 'equivalent';

/** Tests all the questions as one family. `equivalent` needs `other`. */
export async function monteCarloVerdicts(
  environment: Environment,
  other: Environment | undefined,
  questions: readonly Question[],
  test: MonteCarloTest,
): Promise<{ verdicts: Map<Question, Verdict>; comparisons: number; arms: number }> {
  const plain = { arms: spreadArms(environment.arms.size), rounds: test.rounds };
  const rival = questions.includes('equivalent') ? other : undefined;
  const continuous = [environment, rival].find((one) => one && one.rewards !== 'binary');
  const scope = { ...plain, levels: continuous && (await pilotLevels(continuous, plain, test)) };
  const implied = (question: Question): Question[] => (question === 'equivalent' ? [question] : impliedBy(question));
  const families = {
    ...comparisonsFor(scope),
    equivalent: visibleEvents(scope).map((event): Comparison => [event, event]),
  };

  const builder = new ProgramBuilder();
  const own = rewardTable(builder, environment, 'environment', scope);
  const others = rival ? rewardTable(builder, rival, 'other', scope) : own;
  const asked = [...new Set(questions.flatMap(implied))].filter((question) => families[question].length > 0);
  const curves = asked.flatMap((question): [string, Tensor][] => {
    const [first, second] = [own, question === 'equivalent' ? others : own].map((rewards, side) =>
      happened(
        rewards,
        families[question].map((events) => events[side]),
        scope,
      ),
    );
    return [first, second, first.and(second)].map((curve, i) => [`${question}/${i}`, curve]);
  });
  const shares =
    asked.length > 0
      ? await averageCurves(builder.finish(Object.fromEntries(curves), test.rounds.slice(-1)), test)
      : {};

  const tests = asked.flatMap((question) =>
    families[question].map((events, i) => {
      const [first, second, both] = [0, 1, 2].map((curve) => shares[`${question}/${curve}`][i].mean);
      const count = (share: number): number => Math.round(share * test.trials);
      return {
        question,
        events,
        probabilities: [first, second] as const,
        ...signTest(count(first), count(second), count(both)),
      };
    }),
  );
  const rejected = holmRejects(tests, test.level).sort((a, b) => a.events[0].length - b.events[0].length);
  const verdictOn = (question: Question): Verdict => {
    const found = rejected.find((one) => implied(question).includes(one.question));
    if (!found) return { verdict: 'no-violation-found', method: 'monte-carlo', witness: null };
    const witness = {
      ...witnessOf(found.events, found.probabilities, question === 'equivalent'),
      pValue: found.pValue,
    };
    return { verdict: 'no', method: 'monte-carlo', witness };
  };
  return {
    verdicts: new Map(questions.map((question) => [question, verdictOn(question)])),
    comparisons: tests.length,
    arms: scope.arms.length,
  };
}
