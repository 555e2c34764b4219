import { TestEnvironment } from 'jest-environment-node';
import { runInContext } from 'node:vm';

const HOT_GLOBALS = 'Math, Array, Object, Number, Map, Set, Float32Array, Float64Array, Int32Array, Uint32Array';

/** The suites that test the choice of a backend, or whose runs are long. */
const ON_AUTO =
  /test.(runtime|project|cli|experiment.(simulate|classify)|bandit.float32|papers.(benchmark|reproduce)|\w+.[\w-]+-results)/;

/** The files that take longest. The quick tier skips all their tests. */
const LONG = [
  /bandit.float32|cli.(cli|files)|compiler.random-programs|environments.(replay|log-coverage)|node.store|papers.liu|report.report/,
  /experiment.(classify|combinations|extremes|pairing)|policies.(cortes-twins|linear|many-arms|shortcuts)|project.workloads/,
  /released.(stores-.*|surface)|runtime.(cuda.*|reproducibility|straight|tfjs-node|wasm)|study.fusion|laws.\w+/,
].map(({ source }) => new RegExp(`test.(${source})\\.test\\.ts$`));

/**
 * A block's mode does not reach the blocks inside it once they are defined, so each is set.
 * @typedef {{ mode: unknown, children?: Block[] }} Block
 * @param {Block} block
 */
function skipAll(block) {
  block.mode = 'skip';
  block.children?.forEach(skipAll);
}

/** In jest's sandbox every read of a global is a slow call. Lexical bindings of the same values are not. */
export default class extends TestEnvironment {
  /**
   * @param {import('@jest/environment').JestEnvironmentConfig} config
   * @param {import('@jest/environment').EnvironmentContext} context
   */
  constructor(config, context) {
    super(config, context);
    // Most runs are small, and wasm has the bits of native with no wait for a compiler.
    this.global.process.env.DRIFTARM_BACKEND = ON_AUTO.test(context.testPath) ? 'auto' : 'wasm';
    this.isSkipped =
      this.global.process.env.DRIFTARM_TESTS === 'quick' && LONG.some((file) => file.test(context.testPath));
  }

  /** @type {NonNullable<import('@jest/environment').JestEnvironment['handleTestEvent']>} */
  handleTestEvent = (event, state) => {
    if (event.name === 'run_start' && this.isSkipped) skipAll(state.rootDescribeBlock);
  };

  /** @override */
  async setup() {
    await super.setup();
    if (this.context) runInContext(`const { ${HOT_GLOBALS} } = globalThis;`, this.context);
  }
}
