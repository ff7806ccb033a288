/** Runs `action` once, `delayMs` after the first of a burst of calls, so that endless calls cannot put it off. */
export function throttled(delayMs: number, action: () => unknown): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      action();
    }, delayMs);
  };
}
