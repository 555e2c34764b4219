/** The largest inputs that are accepted. docs/limits.md gives the reasons. */
export const LIMITS = {
  arms: 100_000,
  /** Counts are float32, which is exact up to 2^24. */
  horizon: 2 ** 24,
  /** The trial number is one 32-bit word of the Philox counter. */
  trials: 4_000_000_000,
  /** Of features and contexts. A round's work grows as the square or the cube. */
  dimensions: 256,
  /** Picking them takes time in proportion to the plays times the arms. */
  plays: 256,
  policies: 1000,
  /** The trials that one instance of a host policy plays. */
  blockTrials: 2 ** 16,
  /** Checkpoints times curves, for one policy. */
  curvePoints: 250_000,
  keptTrials: 2 ** 16,
  /** `keepCurves` times the points of all policies, in one run or one cell of a sweep. */
  keptValues: 2 ** 27,
  /** Rounds times columns, for one policy under --trace. */
  traceValues: 1_000_000,
  /** A sweep's cells times the policies and variants in each. All of them are traced before any runs. */
  sweepRuns: 50_000,
  /** Policies times checkpoints times curves in one run or one cell of a sweep, whose result must fit one JSON text. */
  resultPoints: 6_000_000,
  /** One trial's state. A kernel finds a value by a 32-bit index, of which 16 trials share the range. */
  stateValues: 2 ** 27,
  shards: 10_000,
  threads: 4096,
  experimentBytes: 16 * 2 ** 20,
  tableBytes: 64 * 2 ** 20,
  /** Rows times arms, among the rows that are played. */
  tableCells: 2 ** 24,
  /** As it is on disk, and once it is unpacked. */
  logBytes: 2 ** 31,
  logRows: 2 ** 25,
  /** With counts spelled out. Their sums stay exact in float64. */
  logEvents: 1e15,
  /** Periods times segments times arms. Each has seven numbers in each of 32 worlds. */
  logCells: 2 ** 18,
  /** Events times the columns of a log's context. */
  contextValues: 2 ** 26,
  nesting: 32,
  labelLength: 200,
} as const;
