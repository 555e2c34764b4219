export const total = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);
export const average = (values: readonly number[]): number => total(values) / values.length;
export const filled = <T>(length: number, at: (i: number) => T): T[] => Array.from({ length }, (_, i) => at(i));
