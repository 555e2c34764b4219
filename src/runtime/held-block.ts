import { inParallel } from '../common/parallel.ts';
import { kernelFor } from '../compiler/kernel.ts';
import { elementCount } from '../tensor/axis.ts';
import { inputsOf } from '../tensor/input.ts';
import type { InputSession, Shown } from '../tensor/input-source.ts';
import type { Node } from '../tensor/node.ts';
import { checkpointWidth, type Program } from '../tensor/program.ts';
import { type HeldTrials, type JobResult, keptTrials, type PhiloxKey, type TrialRange } from './backend.ts';
import { HeldTensor, startsOf } from './held-trials.ts';

/** The trials that one session answers for, and the parts of jobs that lie among them. */
export interface Block {
  readonly program: Program;
  readonly key: PhiloxKey;
  readonly firstTrial: number;
  readonly trials: number;
  readonly ranges: readonly (TrialRange & { readonly result: JobResult })[];
}

/** A block in play: its state in memory, and a session for each of its program's inputs. */
export class HeldBlock {
  readonly #inputs: { session: InputSession; answer: HeldTensor; shown: Shown }[];
  readonly #curves: HeldTensor;
  #checkpoint = 0;

  constructor(
    private readonly block: Block,
    private readonly held: HeldTrials,
    sessions: readonly InputSession[],
  ) {
    const { program, trials } = block;
    const { inputRows, stateRows } = kernelFor(program);
    const memory = { ...held, starts: startsOf(program, trials, held.lanes) };
    const tensorAt = ({ dtype, axes }: Node, row: number): HeldTensor =>
      new HeldTensor(memory, dtype === 'float32', row, elementCount(axes));
    this.#inputs = inputsOf(program).map((node, i) => {
      const shown = node.names.map((name, k) => [name, tensorAt(node.inputs[k + 1], inputRows[i].shown[k])] as const);
      return { session: sessions[i], answer: tensorAt(node, inputRows[i].answer), shown: Object.fromEntries(shown) };
    });
    this.#curves = new HeldTensor(memory, true, stateRows, checkpointWidth(program));
    held.advance(0, 0);
  }

  /** Gets a round's answers, and writes them where the kernel reads them. */
  ask(round: number): Promise<void> {
    // Sessions in this process may all answer in one array, so each answer is written before the next is asked for.
    const atOnce = inputsOf(this.block.program)[0].source.blocksAtOnce === 1 ? 1 : this.#inputs.length;
    const answered = inParallel(this.#inputs, atOnce, async ({ session, answer, shown }) =>
      answer.write(await session.answer(round, shown)),
    );
    // If another block fails first, nothing waits for this.
    answered.catch(() => undefined);
    return answered;
  }

  advance(round: number): void {
    this.held.advance(round, round + 1);
  }

  /** If this many rounds are a checkpoint, adds its curves to the jobs' results. */
  record(rounds: number): void {
    const { program, firstTrial, ranges } = this.block;
    if (program.checkpoints[this.#checkpoint] !== rounds) return;
    const [width, checkpoint] = [checkpointWidth(program), this.#checkpoint++];
    for (const range of ranges) {
      const { job, offset, result } = range;
      const [values, first] = [new Float32Array(range.trials), job.firstTrial + offset - firstTrial];
      for (let column = 0; column < width; column++) {
        const slot = checkpoint * width + column;
        result.sums.addValues(slot, this.#curves.copyElement(column, first, values));
        const keptSlot = slot - job.keep.fromSlot;
        if (keptSlot >= 0 && keptSlot < job.keep.slots && keptTrials(range) > 0)
          result.kept.set(values.subarray(0, keptTrials(range)), keptSlot * job.keep.trials + offset);
      }
    }
  }

  async finish(rounds: number): Promise<void> {
    for (const { session, shown } of this.#inputs) await session.finish(rounds, shown);
  }
}
