/** A row of a user's file. It is a class since V8 may decide that a literal's objects last, and then millions do. */
export class Row {
  constructor(
    /** From 1, as a spreadsheet numbers it. */
    readonly number: number,
    /** Trimmed, and without the empty cells at the end. */
    readonly cells: readonly string[],
  ) {}
}
