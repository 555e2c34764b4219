import { messageOf } from '../../common/errors.ts';
import { BUILT_IN } from '../../experiment/catalogue.ts';
import type { Files } from '../../experiment/recipe.ts';
import type { Result } from '../../experiment/result.ts';
import { sampleTrial } from '../../experiment/sample-trial.ts';
import { checkExperiment, type FullExperiment } from '../../experiment/schema.ts';
import { parseExperiment } from '../../experiment/yaml.ts';
import { describeData } from '../../report/describe-data.ts';
import { looksIn } from '../../report/presentation.ts';
import { intervalNote, rankingTable } from '../../report/ranking.ts';
import { RunFigures } from '../../report/run-figures.ts';
import { runReport } from '../../report/run-report.ts';
import { sampleFigures } from '../../report/sample-figures.ts';
import type { Backend } from '../../runtime/backend.ts';
import { TooLargeForBrowser } from '../../runtime/web/web-host.ts';
import { planRequest } from '../../study/request.ts';
import type { Progress } from '../../study/study.ts';
import type { PlannedCell } from '../../study/unit.ts';
import { type ChosenPolicy, positionOf, type RunState, type View } from '../protocol.ts';
import { commandFor } from './command.ts';
import { runLive } from './live-run.ts';
import { misfitsIn, problemsIn } from './problems.ts';
import { refusalOf } from './size.ts';

const PROGRESS_MS = 100;
const SWEEP_NOTICE = "This page leaves out the experiment's sweep. For the whole grid, use: driftarm sweep";

function viewOf(result: Result): View {
  const labels = result.policies.map(({ label }) => label);
  const looks = looksIn(labels, result.experiment, {});
  const headline = new RunFigures(result).headline();
  const all = runReport(result, {}).page.sections.flatMap((section) => section.figures ?? []);
  return {
    result,
    figures: [headline, ...all.filter(({ name }) => name !== headline.name)],
    colours: labels.map((label) => looks(label).colour),
    ranking: rankingTable(result),
    rankingNote: [...describeData(result), intervalNote(result)].join(' '),
  };
}

/** One experiment, from its text to its last trial. */
export class Run {
  readonly #trials = new AbortController();
  #sampling = new AbortController();
  #isCancelled = false;
  /** Set once the first curve has been drawn, which the sample trial must not delay. */
  #shown?: { cell: PlannedCell; backend: Backend };

  constructor(
    private readonly send: (news: Partial<RunState>) => void,
    private trialPolicy?: ChosenPolicy,
  ) {}

  /** Ends the trials. What has been shown stays. */
  stop(): void {
    this.#trials.abort();
  }

  /** Ends all work, and reports nothing more. */
  cancel(): void {
    this.#isCancelled = true;
    this.#trials.abort();
    this.#sampling.abort();
  }

  async start(text: string, files: Files, opening: Promise<Backend>): Promise<void> {
    let checked: FullExperiment | undefined;
    try {
      this.#trials.signal.throwIfAborted();
      const { sweep, ...experiment } = parseExperiment(text, 'The experiment');
      checked = checkExperiment(experiment, BUILT_IN, files);
      const [cell] = planRequest({ kind: 'run', experiment }, BUILT_IN, files).cells;
      this.#report({ command: commandFor(experiment), notices: sweep === undefined ? [] : [SWEEP_NOTICE] });
      const refusal = refusalOf(cell);
      if (refusal) return this.#report({ phase: 'refused', refusal });
      await this.#simulate(cell, await opening);
    } catch (error) {
      if (this.#trials.signal.aborted) return this.#report({ phase: 'stopped' });
      if (error instanceof TooLargeForBrowser)
        return this.#report({ phase: 'refused', refusal: { reason: error.message, field: 'horizon' } });
      const misfits = checked ? misfitsIn(checked, files) : [];
      const labels = checked?.policies.map(({ label }) => label);
      this.#report({ phase: 'failed', problems: misfits.length > 0 ? misfits : problemsIn(error, labels) });
    }
  }

  async showTrial(policy?: ChosenPolicy): Promise<void> {
    this.trialPolicy = policy;
    if (!this.#shown || this.#isCancelled) return;
    this.#sampling.abort();
    const { signal } = (this.#sampling = new AbortController());
    const { cell, backend } = this.#shown;
    const trial = await sampleTrial(cell.plan, backend, signal, {
      policy: positionOf(policy, cell.plan.outline.experiment.policies),
    })
      .then((sample) => sampleFigures(sample, cell.plan.outline.armNames))
      .catch(messageOf);
    if (!signal.aborted) this.#report({ trial });
  }

  async #simulate(cell: PlannedCell, backend: Backend): Promise<void> {
    let reportedAt = 0;
    const onProgress = ({ steps, totalSteps }: Progress): void => {
      if (performance.now() - reportedAt < PROGRESS_MS) return;
      reportedAt = performance.now();
      this.#report({ progress: steps / totalSteps });
    };
    const beginTrial = (): void => {
      if (this.#shown) return;
      this.#shown = { cell, backend };
      void this.showTrial(this.trialPolicy);
    };
    let partials = 0;
    const onPartial = (result: Result): void => {
      this.#report({ view: viewOf(result) });
      if (++partials > 1) beginTrial();
    };
    try {
      const result = await runLive(cell, backend, { signal: this.#trials.signal, onProgress }, onPartial);
      this.#report({ view: viewOf(result), phase: 'done', progress: 1 });
    } finally {
      beginTrial();
    }
  }

  #report(news: Partial<RunState>): void {
    if (!this.#isCancelled) this.send(news);
  }
}
