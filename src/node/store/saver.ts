import { setImmediate } from 'node:timers/promises';
import { inParallel } from '../../common/parallel.ts';
import { joinParts, type Part } from '../../study/store.ts';
import { blockStart, type Span, type Unit } from '../../study/unit.ts';

/** A file grows by this many batches, or to this many trials' own values, which bounds the cost of writing it again. */
const MOST_IN_A_FILE = { batches: 32, trials: 2 ** 19 };
const FILES_AT_ONCE = 8;

interface OpenFile {
  readonly part: Part;
  readonly batches: number;
}

const startOf = ({ unit, from }: Span): string => `${unit.id} ${from}`;

/** Writes batches. A span's next trials replace its last file with a longer one, which keeps the files few. */
export class Saver {
  /** The last batch's files that can grow, by where the next trials would start. */
  #open = new Map<string, OpenFile>();
  readonly #spanStarts: ReadonlySet<string>;

  constructor(
    spans: readonly Span[],
    private readonly write: (unit: Unit, part: Part, superseded?: Part) => Promise<void>,
    private readonly grows: boolean,
  ) {
    this.#spanStarts = new Set(spans.map(startOf));
  }

  async save(batch: readonly Span[], parts: readonly Part[]): Promise<void> {
    // Lets the next batch start first, so that writing overlaps it.
    await setImmediate();
    const files = batch.map((span, i) => {
      // A partial block has a file of its own, since more trials replace it.
      const standsAlone = this.#spanStarts.has(startOf(span)) || blockStart(span.unit, span.to) < span.to;
      const last = standsAlone ? undefined : this.#open.get(startOf(span));
      // A file names one backend, and `auto` may have changed to another.
      const open = last?.part.backend.name === parts[i].backend.name ? last : undefined;
      return { span, open, part: open ? joinParts(open.part, parts[i]) : parts[i], batches: (open?.batches ?? 0) + 1 };
    });
    const hasRoom = ({ part, batches }: OpenFile): boolean =>
      this.grows &&
      batches < MOST_IN_A_FILE.batches &&
      Math.max(part.earned.byTrial.length, part.wholeCurves?.length ?? 0) < MOST_IN_A_FILE.trials;
    this.#open = new Map(
      files.filter(hasRoom).map(({ span, part, batches }) => [startOf({ ...span, from: span.to }), { part, batches }]),
    );
    await inParallel(files, FILES_AT_ONCE, ({ span, part, open }) => this.write(span.unit, part, open?.part));
  }
}
