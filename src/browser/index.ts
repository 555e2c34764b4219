// What `driftarm` is when it is bundled for a browser: all that needs no file system.
export { InputError, RunError } from '../common/errors.ts';
export type { CatalogueEntry as Plugin, Spec } from '../experiment/catalogue.ts';
export type { Classification } from '../experiment/classify.ts';
export type { Replay } from '../experiment/trial-trace.ts';
export type { Curve, PolicyResult, Result } from '../experiment/result.ts';
export type { Experiment, FullExperiment, Horizon } from '../experiment/schema.ts';
export type { TrialBlock } from '../experiment/tally.ts';
export * from '../modelling.ts';
export type { Presentation } from '../report/presentation.ts';
export type { BackendInfo, BackendName } from '../runtime/backend.ts';
export type { Progress } from '../study/study.ts';
export type { SweepExperiment } from '../study/sweep/grid.ts';
export type { CellResult } from '../study/sweep/summary.ts';
export type { TuneResult } from '../study/tune/tune.ts';
export type { Bound } from '../theory/bound.ts';
export type { Information } from '../theory/information.ts';
export type { Verdict, Witness } from '../theory/verdict.ts';
export { classify, type ClassifyOptions, stronglyStationaryEquivalent } from './classify.ts';
export { type DrawnFigure, figures } from './figures.ts';
export type { DataFiles } from './files.ts';
export {
  replay,
  type ReplayOptions,
  simulate,
  type SimulateOptions,
  sweep,
  type SweepOptions,
  type SweepResult,
  tune,
  type TuneOptions,
} from './calls.ts';
