// Spells the IR as C, in terms of the primitives that kernels/ offers for a CPU and for CUDA.
import type { Address, KernelCode, Op, Operand, Statement } from '../ir/ir.ts';

const SUFFIX = { float32: 'f', int32: 'i', bool: 'b', quad: 'q' };

type Symbols = Partial<Record<Op, string>>;
type Spellings = Partial<Record<Op, (...operands: string[]) => string>>;

const INFIX: Symbols = { add: '+', sub: '-', mul: '*', div: '/', bitAnd: '&', bitOr: '|', bitXor: '^' };
const SCALAR_INFIX: Symbols = { ...INFIX, less: '<', lessEqual: '<=', equal: '==', and: '&', or: '|' };

const SCALAR_FORMS: Spellings = {
  minimum: (a, b) => `${a} < ${b} ? ${a} : ${b}`,
  maximum: (a, b) => `${a} > ${b} ? ${a} : ${b}`,
  not: (a) => `!${a}`,
  shiftLeft: (a, b) => `(unsigned)${a} << ${b}`,
  shiftRight: (a, b) => `${a} >> ${b}`,
  wrappingAdd: (a, b) => `(unsigned)${a} + ${b}`,
  productHigh: (a, b) => `(unsigned long long)(unsigned)${a} * (unsigned)${b} >> 32`,
  productLow: (a, b) => `(unsigned)${a} * ${b}`,
  lookup: (table, index) => `word_at(args + ${table} + ${index})`,
};

/** Operations on lanes that take their operands as they are, with no scalar copied to each lane. */
const MIXED_FORMS: Spellings = {
  shiftLeft: (a, b) => `(vi)((vu)${a} << ${b})`,
  shiftRight: (a, b) => `${a} >> ${b}`,
  productHigh: (a, b) => `product_high(${a}, ${b})`,
  productLow: (a, b) => `product_low(${a}, ${b})`,
  readLane: (a, lane) => `read_lane(${a}, ${lane})`,
  exchange: (a, distance, ranks) => `exchange_i(${a}, ${distance}, ${ranks})`,
  quad: (...words) => `{{${words.join(', ')}}}`,
  quadWord: (quad, word) => `quad_word(&${quad}, ${word})`,
  lookup: (table, index) => `lookup(args + ${table}, ${index})`,
  lookupFour: (table, index) => `lookup_four(args + ${table}, ${index})`,
  lookupShort: (table, index, length) => `lookup_short(args + ${table}, ${index}, ${length})`,
};

function floatLiteral(value: number): string {
  if (Number.isNaN(value)) return 'NOT_A_NUMBER';
  if (!Number.isFinite(value)) return value > 0 ? 'INFINITE' : '-INFINITE';
  return Object.is(value, -0) ? '-0.0f' : `${Number(value.toPrecision(9)).toExponential()}f`;
}

function plain({ name, dtype, constant }: Operand): string {
  if (constant === undefined) return name;
  if (dtype === 'float32') return `splat_f(${floatLiteral(constant)})`;
  return constant < 0 ? `(int)${constant >>> 0}u` : `${constant}`;
}

const lanes = (x: Operand): string => (x.scalar ? `splat_${SUFFIX[x.dtype]}(${plain(x)})` : plain(x));
const declared = ({ name, dtype, scalar }: Operand): string => `${scalar ? 'int' : `v${SUFFIX[dtype]}`} ${name}`;

/** A call that reads or writes a value: the first function if all lanes share the row, and otherwise the second. */
function access([shared, own]: [string, string], address: Address, { dtype }: Operand, ...values: string[]): string {
  const { place, firstRow, row, shift } = address;
  const first = `${place.area} + ${plain(firstRow)}`;
  const call = (name: string, ...where: string[]): string => `${name}(${[...where, ...values].join(', ')})`;
  if (address.isPacked)
    return call(`${own}_${dtype === 'quad' ? 'record' : 'field'}`, first, `${lanes(row)} + ${shift}`);
  // The constant comes last, so that neighbouring rows share one pointer.
  return row.scalar
    ? call(shared, `${first} + ${plain(row)}`, `${shift}`)
    : call(own, `${first} + ${shift}`, plain(row));
}

function expression(target: Operand, op: Op, operands: readonly Operand[]): string {
  const codes = operands.map(target.scalar ? plain : lanes);
  if (op === 'copy' || op === 'joined') return codes[0];
  if (op === 'select' && operands[0].scalar) return `${plain(operands[0])} ? ${codes[1]} : ${codes[2]}`;
  const infix = (target.scalar ? SCALAR_INFIX : INFIX)[op];
  if (infix) return codes.join(` ${infix} `);
  const form = (target.scalar ? SCALAR_FORMS : MIXED_FORMS)[op];
  if (form) return form(...operands.map(plain));
  const name = op.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return `${name}_${SUFFIX[operands[operands.length - 1].dtype]}(${codes.join(', ')})`;
}

function spell(statement: Statement, indent: string): string {
  switch (statement.kind) {
    case 'define':
      return `${declared(statement.target)} = ${expression(statement.target, statement.op, statement.operands)};`;
    case 'assign':
      return `${statement.target.name} = ${expression(statement.target, 'copy', [statement.value])};`;
    case 'load':
      return `${declared(statement.target)} = ${access(['load', 'gather'], statement.address, statement.target)};`;
    case 'store':
      return `${access(['store', 'scatter'], statement.address, statement.value, lanes(statement.value))};`;
    case 'if':
      return `if (${plain(statement.condition)}) ${block(statement.body, indent)}`;
    case 'loop': {
      const [counter, first, end] = [statement.counter, statement.first, statement.end].map(plain);
      return `for (int ${counter} = ${first}; ${counter} < ${end}; ${counter}++) ${block(statement.body, indent)}`;
    }
    case 'break':
      return `if (!${plain(statement.unless)}) break;`;
  }
}

const block = (body: readonly Statement[], indent: string): string =>
  `{\n${body.map((statement) => `${indent}  ${spell(statement, `${indent}  `)}\n`).join('')}${indent}}`;

export const renderC = ({ body, firstTraversedRow }: KernelCode): string => `
#define FIRST_TRAVERSED_ROW ${firstTraversedRow ?? 0}
#define HAS_TRAVERSED_ROWS ${Number(firstTraversedRow !== undefined)}

INLINE void advance(const int *args, Rows state, Rows traversed, Rows records, vi trial, vi lane, int lanes,
                    int rank, int ranks, int key0, int key1, int scan, int from, int to) ${block(body, '')}
`;
