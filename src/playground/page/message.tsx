import { focusStatus } from './status.tsx';

/** What the page has to say of a file, a link or a replaced experiment. */
export interface Message {
  readonly text: string;
  /** The experiment's text when it was said. The message goes once that changes, so its action can undo no later edit. */
  readonly about: string;
  readonly isProblem?: boolean;
  readonly action?: { readonly label: string; readonly act: () => void };
}

export type Tell = (message: Message | undefined) => void;

export function MessageBar({ message, tell }: { message: Message; tell: Tell }) {
  const { text, isProblem, action } = message;
  const close = (act?: () => void): void => {
    tell(undefined);
    act?.();
    focusStatus();
  };
  return (
    <div class={`message wide ${isProblem ? 'problem' : 'notice'}`}>
      <p role={isProblem ? 'alert' : 'note'} aria-live="polite">
        {text}
      </p>
      {action && <button onClick={() => close(action.act)}>{action.label}</button>}
      <button class="quiet remove" aria-label="Dismiss" onClick={() => close()}>
        ×
      </button>
    </div>
  );
}
