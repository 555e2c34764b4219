import { ParamError, showValue } from '../../params/validate.ts';

const collator = new Intl.Collator('en', { numeric: true });

/** Spreadsheets and typists vary letter case, width and a closing full stop, and pandas writes 3 as 3.0. */
const keyOf = (label: string): string =>
  label
    .normalize('NFKC')
    .toLowerCase()
    .replace(/(?<=^-?\d+)[.,]0+$|(?<=\p{L})\.$/u, '');

/** Numbers the distinct labels of a column, such as its arms. */
export class Labels {
  readonly #byText = new Map<string, number>();
  readonly #byKey = new Map<string, number>();
  readonly #names: string[] = [];
  readonly notices: string[] = [];

  constructor(
    private readonly field: string,
    private readonly most: number,
  ) {}

  /** In the order in which labels are first seen. Undefined for an empty cell. */
  numberOf(label: string): number | undefined {
    return this.#byText.get(label) ?? (label === '' ? undefined : this.#add(label));
  }

  /** The same, where an empty cell is a label too. */
  numberOrBlank(label: string): number {
    return this.#byText.get(label) ?? this.#add(label);
  }

  get size(): number {
    return this.#names.length;
  }

  /** Changes these numbers, in place, to their labels' places in alphabetical order. */
  coded(numbers: Int32Array): { codes: Int32Array; size: number } {
    const { places } = this.sorted();
    numbers.forEach((number, i) => (numbers[i] = places[number]));
    return { codes: numbers, size: places.length };
  }

  /** The labels in alphabetical order, with 9 before 10, and the place in that of each number. */
  sorted(): { names: string[]; places: Int32Array } {
    const order = [...this.#byKey]
      .sort(([a], [b]) => collator.compare(a, b) || (a < b ? -1 : 1))
      .map(([, number]) => number);
    const places = new Int32Array(order.length);
    order.forEach((number, place) => (places[number] = place));
    return { names: order.map((number) => this.#names[number]), places };
  }

  #add(slice: string): number {
    // The label is copied, since V8's substring would keep the file's whole piece of text alive.
    const label = [...slice].join('');
    const known = this.#byKey.get(keyOf(label));
    const number = known ?? this.#names.push(label) - 1;
    if (known !== undefined && this.notices.length === 0)
      this.notices.push(
        `${showValue(label)} and ${showValue(this.#names[known])} are taken as the same ${this.field}.`,
      );
    if (number >= this.most)
      throw new ParamError(this.field, `the column has more than ${this.most} different values. Is it the right one?`);
    this.#byKey.set(keyOf(label), number);
    this.#byText.set(label, number);
    return number;
  }
}
