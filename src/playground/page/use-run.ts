import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ChosenPolicy, RunState } from '../protocol.ts';
import { engine } from './workers.ts';

/** A pause in typing or sliding of this long starts a run. */
const PAUSE_MS = 100;

const STARTING = { phase: 'running', progress: 0, refusal: undefined, command: undefined, notices: [] } as const;

export interface RunHandle extends RunState {
  /** The view, or the trial, is still that of an earlier experiment. */
  readonly isViewStale: boolean;
  readonly isTrialStale: boolean;
  readonly trialPolicy?: ChosenPolicy;
  chooseTrialPolicy(policy: ChosenPolicy): void;
  stop(): void;
  restart(): void;
}

/** Keeps a run of this experiment going. A change ends the old run at once. */
export function useRun(text: string, files: ReadonlyMap<string, string>): RunHandle {
  const [state, setState] = useState<RunState & Pick<RunHandle, 'isViewStale' | 'isTrialStale'>>({
    ...STARTING,
    problems: [],
    isViewStale: true,
    isTrialStale: true,
  });
  const [trialPolicy, setTrialPolicy] = useState<ChosenPolicy>();
  const [restarts, setRestarts] = useState(0);
  const pause = useRef<{ ms: number; timer?: ReturnType<typeof setTimeout> }>({ ms: 0 });

  useLayoutEffect(() => {
    engine.onNews = (news) =>
      setState((old) => ({
        ...old,
        // Old mistakes stay until the new experiment has been checked, so that they do not flicker.
        ...(news.command !== undefined && { problems: [] }),
        ...news,
        isViewStale: old.isViewStale && !news.view,
        isTrialStale: old.isTrialStale && !news.trial,
      }));
    setState((old) => ({ ...old, ...STARTING, isViewStale: true, isTrialStale: true }));
    const start = (): void => {
      pause.current = { ms: PAUSE_MS };
      engine.run(text, files, trialPolicy);
    };
    if (pause.current.ms === 0) start();
    else pause.current.timer = setTimeout(start, pause.current.ms);
    return () => {
      clearTimeout(pause.current.timer);
      engine.abandon();
    };
  }, [text, files, restarts]);

  return {
    ...state,
    trialPolicy,
    chooseTrialPolicy(policy) {
      setTrialPolicy(policy);
      setState((old) => ({ ...old, isTrialStale: true }));
      engine.showTrial(policy);
    },
    stop() {
      if (pause.current.timer === undefined) return engine.stop();
      clearTimeout(pause.current.timer);
      setState((old) => ({ ...old, phase: 'stopped' }));
    },
    restart: () => setRestarts(restarts + 1),
  };
}
