// Figures as plain data. Nothing here loads the plotting library.
import type { Look } from './looks.ts';

export interface Axis {
  readonly title: string;
  /** Linear by default. A log axis leaves out what is not positive. */
  readonly scale?: 'linear' | 'log';
  /** By default, the range of the data. */
  readonly domain?: readonly [number, number];
  /** Start at 0 however far the data is from it. */
  readonly fromZero?: boolean;
  /** Ticks fall on whole numbers only. */
  readonly whole?: boolean;
  /** Names for the positions 0, 1, 2 and so on, where the values are not numbers. */
  readonly categories?: readonly string[];
}

export interface Series {
  readonly label: string;
  readonly x: readonly number[];
  /** NaN leaves a gap. */
  readonly y: readonly number[];
  readonly band?: { readonly low: readonly number[]; readonly high: readonly number[] };
  /** Which colour and marker it takes, so that a policy looks the same in every figure. By default its position. */
  readonly style?: number | Look;
  /** `dotted` suits a bound or a reference, `steps` a value that jumps, and `points` values that are not joined. */
  readonly line?: 'solid' | 'dotted' | 'steps' | 'points';
}

interface Titled {
  /** The name of its files, without an ending. */
  readonly name: string;
  /** The title and the caption go under the figure on a page, and stay out of the picture, as in a journal. */
  readonly title: string;
  readonly caption?: string;
}

export interface LineFigure extends Titled {
  readonly kind: 'lines';
  readonly x: Axis;
  readonly y: Axis;
  readonly series: readonly Series[];
  /** Places along the x axis, each of which gets a faint line. */
  readonly marks?: readonly number[];
  /** The key lists the series as they are given, however many they are. */
  readonly keepsOrder?: boolean;
}

/** Estimates with intervals: a row for each of `rows`, and in it a marker for each group. */
export interface DotFigure extends Titled {
  readonly kind: 'dots';
  readonly x: Axis;
  readonly rows: readonly string[];
  readonly groups: readonly {
    readonly label: string;
    readonly values: readonly { readonly mean: number; readonly half?: number }[];
  }[];
}

export interface BoxFigure extends Titled {
  readonly kind: 'boxes';
  readonly x: Axis;
  readonly boxes: readonly {
    readonly label: string;
    readonly style: number | Look;
    /** Whisker, box, median, box, whisker. */
    readonly quantiles: readonly number[];
    readonly mean: number;
  }[];
}

export interface HeatMap extends Titled {
  readonly kind: 'heat';
  readonly x: Required<Pick<Axis, 'title' | 'categories'>>;
  readonly y: Required<Pick<Axis, 'title' | 'categories'>>;
  readonly colour: string;
  /** [y][x]; NaN leaves a cell empty. */
  readonly values: readonly (readonly number[])[];
}

/** A strip for each of a few things, with a bar from each of `edges` to the next. */
export interface StripFigure extends Titled {
  readonly kind: 'strips';
  readonly x: Axis;
  readonly edges: readonly number[];
  readonly strips: readonly {
    readonly label: string;
    /** From 0 to 1. Coloured bars rise from the strip's foot, and shaded ones hang from its top. */
    readonly shares: readonly number[];
    readonly shaded?: readonly number[];
    /** Places along the axis. */
    readonly marks: readonly number[];
  }[];
}

export type Figure = LineFigure | DotFigure | BoxFigure | HeatMap | StripFigure;
