import { type Backend, BackendUnavailable, WrongResult } from './backend.ts';

/**
 * A backend that recovers from a wrong result, by running those jobs again on what `reopen` then gives. Each wrong
 * result rules out one kernel form on one GPU, so the retries end.
 */
export function recovering(
  first: Backend,
  reopen: () => Promise<Backend>,
  onNotice?: (notice: string) => void,
): Backend {
  let current = first;
  const notices = new Set(first.notices);

  async function replace(failed: Backend, cause: WrongResult): Promise<void> {
    const next = await reopen().catch((error: unknown) =>
      Promise.reject(error instanceof BackendUnavailable ? cause : (error as Error)),
    );
    // Another run on this backend may have got here first.
    if (current === failed) current = next;
    for (const notice of next.notices.filter((one) => !notices.has(one))) {
      notices.add(notice);
      onNotice?.(notice);
    }
  }

  return {
    get info() {
      return current.info;
    },
    get blockTrials() {
      return current.blockTrials;
    },
    get notices() {
      return [...notices];
    },
    details: first.details,
    hold: first.hold,
    prepare: (...request) => current.prepare(...request),
    async run(jobs, control) {
      for (;;) {
        const tried = current;
        try {
          return await tried.run(jobs, control);
        } catch (error) {
          if (!(error instanceof WrongResult)) throw error;
          await replace(tried, error);
          await current.prepare([...new Set(jobs.map(({ program }) => program))], control?.signal);
        }
      }
    },
  };
}
