/** Passes on each notice once. */
export function once(onNotice?: (notice: string) => void): (notice: string) => void {
  const told = new Set<string>();
  return (notice) => void (told.size < told.add(notice).size && onNotice?.(notice));
}
