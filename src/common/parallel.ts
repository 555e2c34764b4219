/** Like Promise.all, but nothing is still running when it fails. */
export async function allOrFirstFailure(work: readonly Promise<unknown>[]): Promise<void> {
  const failure = (await Promise.allSettled(work)).find((outcome) => outcome.status === 'rejected');
  if (failure) throw failure.reason;
}

/** Does the items in order, `atOnce` at a time. */
export function inParallel<T>(items: readonly T[], atOnce: number, action: (item: T) => Promise<void>): Promise<void> {
  const queue = items.values();
  const work = async (): Promise<void> => {
    for (const item of queue) await action(item);
  };
  return allOrFirstFailure(Array.from({ length: atOnce }, work));
}
