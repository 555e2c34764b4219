import { regretCurves } from '../bandit/regret.ts';
import { objectiveOf } from '../experiment/objective.ts';
import type { Curve, PolicyResult, Result } from '../experiment/result.ts';
import { MOST_ARMS_SHOWN } from '../experiment/sample-trial.ts';
import { ParamError } from '../params/validate.ts';
import { halfInterval } from '../statistics/samples.ts';
import type { Axis, BoxFigure, DotFigure, Figure, LineFigure, Series } from './figures/figure.ts';
import { counted } from './numbers.ts';
import { type Band, type Presentation, chosen, looksIn } from './presentation.ts';
import { finalOf, isOfLog, ranked } from './ranking.ts';
import { slopeOf, withSlope } from './slopes.ts';

/** The lines that a figure can tell apart. */
export const MOST_LINES = 14;
export const ROUND = { title: 'Round', whole: true };

const EVENT = { title: 'Event', whole: true };

/** `Dynamic regret` for dynamic-regret. */
export const titleOf = (curve: string): string =>
  curve.replace(/-(?=(regret|reward|alarms|delay)$)/, ' ').replace(/^./, (initial) => initial.toUpperCase());

export const armLabel = (arm: number, names?: readonly string[]): string => names?.[arm] ?? `arm ${arm + 1}`;

/** The total of a curve, its average for each round so far, or it over some other counts. */
type Reading = 'total' | 'average' | readonly number[];

/** A result's figures. A policy has the same look in all of them. */
export class RunFigures {
  readonly #shown: readonly PolicyResult[];
  /** The policies in the order in which they stand down the side of a figure. */
  readonly #rows: readonly PolicyResult[];
  readonly #hidden: number;
  readonly #band: Band;
  readonly #regrets: readonly string[];
  readonly #armPulls: string[] = [];

  constructor(
    private readonly result: Result,
    private readonly presentation: Presentation = {},
    private readonly looks = looksIn(
      result.policies.map(({ label }) => label),
      result.experiment,
      presentation,
    ),
  ) {
    const wanted = chosen(result.policies, presentation);
    const best = ranked({ ...result, policies: wanted }).slice(0, MOST_LINES);
    this.#shown = wanted.filter((policy) => best.includes(policy));
    this.#rows = presentation.policies ? this.#shown : best;
    this.#hidden = wanted.length - best.length;
    this.#band = presentation.band ?? 'ci';
    if (this.#band === 'iqr' && !result.policies[0].curves.reward.quantiles)
      throw new ParamError(
        'band',
        "iqr needs the trials' whole curves. Run the experiment with keepCurves, as in --set keepCurves=1000.",
      );
    this.#regrets = result.experiment.regret.map((name) => regretCurves(name).regret);
    const { curves } = result.policies[0];
    for (let arm = 1; result.experiment.curves.includes('pulls') && curves[`pulls-${arm}`]; arm++)
      this.#armPulls.push(`pulls-${arm}`);
  }

  /** The figure that says most: the objective, or else the first regret, or else the reward. */
  headline(): LineFigure {
    const curve = objectiveOf(this.result.experiment)?.curve ?? this.#regrets[0] ?? 'expected-reward';
    return isOfLog(this.result) ? this.#rateSoFar() : this.curve(curve);
  }

  /** The objective's figure, unless it is a regret or a rate, which have their own. */
  objective(): LineFigure[] {
    const curve = objectiveOf(this.result.experiment)?.curve;
    return curve === undefined || this.#regrets.includes(curve) || isOfLog(this.result) ? [] : [this.curve(curve)];
  }

  /** The figures of a log, which show reward rates. */
  rates(): Figure[] {
    const policies = this.#rows;
    const dots = (
      name: string,
      title: string,
      pick: (policy: PolicyResult) => { mean: number; se: number } | undefined,
    ): DotFigure => ({
      kind: 'dots',
      name,
      title,
      caption: `With 95% confidence intervals, which include the log's own noise.${this.#notes()}`,
      x: { title },
      rows: policies.map(markedLabel),
      groups: [
        {
          label: '',
          values: policies
            .map(pick)
            .map((one) => ({ mean: one?.mean ?? NaN, half: halfInterval(one?.se ?? 0, this.result.trials) })),
        },
      ],
    });
    const lead = dots(
      'rate-difference',
      `Reward rate less that of ${policies[0].final.difference.from}`,
      ({ final }) => final.difference,
    );
    return [
      dots('reward-rate', 'Reward rate', ({ final }) => final.rate),
      ...(policies.length > 1 ? [lead] : []),
      this.#rateSoFar(),
    ];
  }

  #rateSoFar(): LineFigure {
    const series = this.#shown.map((policy) => ({
      label: markedLabel(policy),
      style: this.looks(policy.label),
      x: this.result.rounds,
      y: policy.curves.reward.mean.map((reward, at) => reward / policy.curves.matches.mean[at]),
    }));
    const caption = `Mean of ${counted(this.result.trials, 'trial')}. The ranking has the intervals.${this.#notes()}`;
    return {
      kind: 'lines',
      name: 'rate-so-far',
      title: 'Reward rate so far',
      caption,
      x: EVENT,
      y: { title: 'Reward rate' },
      series,
    };
  }

  regret(): Figure[] {
    const curves = this.#regrets.flatMap((curve) => {
      const linear = this.curve(curve);
      const isPositive = linear.series.some(({ y }) => y.filter((value) => value > 0).length > 1);
      const logarithmic: LineFigure = {
        ...linear,
        name: `${curve}-log`,
        title: `${linear.title}, on logarithmic axes`,
        caption: `${linear.caption} Values that are not positive are left out. The key gives the slope over the last nine tenths of the rounds.`,
        series: linear.series.map((one, i) => ({
          ...one,
          label: withSlope(one.label, slopeOf(this.result, this.#shown[i], curve)),
        })),
        x: { ...linear.x, scale: 'log' },
        y: { ...linear.y, scale: 'log' },
      };
      return isPositive ? [linear, logarithmic] : [linear];
    });
    const spread = [...this.#regrets, 'expected-reward'].find((curve) => this.#shown[0].final.quantiles[curve]);
    return [
      ...curves,
      ...(this.#regrets.length > 1 ? [this.#notions()] : []),
      ...(spread && this.result.trials > 1 ? [this.#spread(spread)] : []),
    ];
  }

  play(): Figure[] {
    const share: Axis = { title: 'Share of pulls on a best arm', domain: [0, 1] };
    const notions = this.result.experiment.regret.flatMap((notion) => Object.values(regretCurves(notion)));
    const usual = new Set(['reward', 'expected-reward', 'best-arm-pulls', ...notions, ...this.#armPulls]);
    const isOwn = (curve: string): boolean => !usual.has(curve) && curve !== objectiveOf(this.result.experiment)?.curve;
    const extras = [...new Set(this.#shown.flatMap(({ curves }) => Object.keys(curves).filter(isOwn)))].slice(
      0,
      MOST_LINES,
    );
    const averages = (): Figure[] => [
      this.#lines(
        'average-reward',
        'Average expected reward of the rounds so far',
        { title: 'Average reward' },
        'expected-reward',
        'average',
      ),
      this.#lines(
        'best-arm-share',
        'Share of the pulls so far that went to a best arm',
        share,
        'best-arm-pulls',
        'average',
      ),
    ];
    return [
      ...(isOfLog(this.result) ? [] : averages()),
      ...extras.map((curve) => this.curve(curve)),
      ...(this.#armPulls.length > 0 ? this.#shown : []).map((policy) => this.#armShares(policy)),
    ];
  }

  curve(curve: string): LineFigure {
    const figure = this.#lines(curve, titleOf(curve), { title: titleOf(curve) }, curve, 'total');
    const marks = this.result.changeRounds;
    if (!marks || !this.#regrets.includes(curve)) return figure;
    return { ...figure, marks, caption: `${figure.caption} Dashed upright lines mark the changes.` };
  }

  #caption(): string {
    const { trials, experiment } = this.result;
    if (this.#band === 'iqr')
      return `Median of ${counted(Math.min(trials, experiment.keepCurves ?? trials), 'trial')}, with the quartiles.`;
    const bands = { ci: ', with 95% confidence intervals', sd: ', ± one standard deviation', none: '' };
    return trials === 1 ? 'One trial.' : `Mean of ${counted(trials, 'trial')}${bands[this.#band]}.`;
  }

  /** What a figure of all the policies must add to its caption. */
  #notes(): string {
    const [shown, all] = [this.#shown.length, this.#shown.length + this.#hidden];
    const some = shown < all ? ` The best ${shown} of ${all} policies are shown.` : '';
    return this.#shown.some(({ knows }) => knows.length > 0) ? `${some} ${TOLD_NOTE}` : some;
  }

  #series(label: string, style: Series['style'], { mean, sd, se, quantiles }: Curve, reading: Reading): Series {
    const { rounds, trials } = this.result;
    const quartiles = this.#band === 'iqr' && quantiles && ['0.25', '0.5', '0.75'].map((level) => quantiles[level]);
    const shifted = (sign: number): number[] =>
      rounds.map((round, i) => {
        const half = this.#band === 'sd' ? sd[i] : (halfInterval(se[i], trials) ?? 0);
        const value = quartiles ? quartiles[sign + 1][i] : mean[i] + sign * half;
        return value / (reading === 'average' ? round : reading === 'total' ? 1 : reading[i]);
      });
    const band = this.#band === 'none' || trials === 1 ? undefined : { low: shifted(-1), high: shifted(1) };
    return { label, style, x: rounds, y: shifted(0), band };
  }

  #lines(name: string, title: string, y: Axis, curve: string, reading: Reading): LineFigure {
    const series = this.#shown.flatMap((policy) =>
      policy.curves[curve]
        ? [this.#series(markedLabel(policy), this.looks(policy.label), policy.curves[curve], reading)]
        : [],
    );
    return {
      kind: 'lines',
      name,
      title,
      caption: this.#caption() + this.#notes(),
      x: isOfLog(this.result) ? EVENT : ROUND,
      y,
      series,
      keepsOrder: this.presentation.policies !== undefined,
    };
  }

  #armShares(policy: PolicyResult): LineFigure {
    const all = this.#armPulls;
    const pullsSoFar = policy.final.rate
      ? policy.curves.matches.mean
      : this.result.rounds.map((round) => round * (this.result.experiment.plays ?? 1));
    const most = all.toSorted((a, b) => finalOf(policy, b).mean - finalOf(policy, a).mean).slice(0, MOST_ARMS_SHOWN);
    const shown = all.filter((curve) => most.includes(curve));
    const some = shown.length < all.length ? ` The ${shown.length} most pulled of ${all.length} arms are shown.` : '';
    return {
      kind: 'lines',
      name: `arm-shares-${policy.label}`,
      title: `Each arm's share of the pulls so far, under ${policy.label}`,
      caption: `${this.#caption()}${some}`,
      x: ROUND,
      y: { title: 'Share of pulls', ...(all.length > MOST_ARMS_SHOWN ? { fromZero: true } : { domain: [0, 1] }) },
      series: shown.map((curve, i) =>
        this.#series(armLabel(all.indexOf(curve), this.result.armNames), i, policy.curves[curve], pullsSoFar),
      ),
    };
  }

  #notions(): DotFigure {
    const policies = this.#rows;
    const estimate = (policy: PolicyResult, curve: string) => {
      const { mean, se } = finalOf(policy, curve);
      return { mean, half: halfInterval(se, this.result.trials) };
    };
    return {
      kind: 'dots',
      name: 'regret-notions',
      title: 'The regret notions side by side',
      caption: `At the last round${this.result.trials > 1 ? ', with 95% confidence intervals' : ''}.${this.#notes()}`,
      x: { title: 'Final regret' },
      rows: policies.map(markedLabel),
      groups: this.#regrets.map((curve) => ({
        label: curve.replace(/-regret$/, ''),
        values: policies.map((policy) => estimate(policy, curve)),
      })),
    };
  }

  #spread(curve: string): BoxFigure {
    const name = titleOf(curve).toLowerCase();
    const sampled = counted(this.#shown[0].final.sampledTrials, 'trial');
    return {
      kind: 'boxes',
      name: `${curve}-spread`,
      title: `The spread of final ${name}`,
      caption: `Over ${sampled}. Boxes span the quartiles, and whiskers the 5% to 95% points; the bar is the median and the ring the mean.${this.#notes()}`,
      x: { title: `Final ${name}` },
      boxes: this.#rows.map((policy) => ({
        label: markedLabel(policy),
        style: this.looks(policy.label),
        quantiles: ['0.05', '0.25', '0.5', '0.75', '0.95'].map((level) => policy.final.quantiles[curve][level]),
        mean: finalOf(policy, curve).mean,
      })),
    };
  }
}

export const TOLD_NOTE = '† marks a policy that is told more than its own rewards.';

/** Marks a policy that knows true means, change times or the like. */
export const markedLabel = ({ label, knows }: { label: string; knows: readonly string[] }): string =>
  knows.length > 0 ? `${label} †` : label;
