import Papa from 'papaparse';
import type { Curve, Result } from '../experiment/result.ts';

/** One CSV field for a user's text. A spreadsheet would run text that starts with =, +, - or @, so that gets a quote mark. */
export const textField = (text: string): string =>
  /^\w[\w.=-]*$/.test(text)
    ? text
    : Papa.unparse([[text.replace(/^(?=[=+\-@\t\r＝＋－＠])/, "'")]], { quotes: /[;\t]/.test(text) });

export const CURVES_HEADER = 'policy,curve,round,mean,sd,se';

/** A curve's lists as JSON. Spelling out numbers is most of the work of writing a large result, so it is done once. */
export type CurveText = Record<'mean' | 'sd' | 'se', string>;

export const curveText = ({ mean, sd, se }: Curve): CurveText => ({
  mean: JSON.stringify(mean),
  sd: JSON.stringify(sd),
  se: JSON.stringify(se),
});

/** One curve in long form. `key` is the fields that name its policy. */
export function curveLines(key: string, name: string, rounds: readonly number[], text: CurveText): string {
  const [mean, sd, se] = [text.mean, text.sd, text.se].map((list) => list.slice(1, -1).split(','));
  const start = `${key},${textField(name)},`;
  return start + rounds.map((round, i) => `${round},${mean[i]},${sd[i]},${se[i]}`).join(`\n${start}`) + '\n';
}

/** The curves in long form, a row for each policy, curve and round. */
export function* curveRows({ policies, rounds }: Result): Generator<string> {
  for (const { label, curves } of policies) {
    for (const [name, curve] of Object.entries(curves))
      yield curveLines(textField(label), name, rounds, curveText(curve));
  }
}
