// Keeps a press that was meant for one step from answering the next: a held key or button, or a double click.
// A page calls `giPresses.shown()` when a step or its feedback is on screen, and `giPresses.hidden()` when it no longer is.
window.giPresses = (() => {
  const LEAVING = ".lsf-bottombar, #gi-continue, #gi-show-report, #gi-between button";
  const ANSWERING = ".lsf-main-view__annotation";
  const DOUBLE_MS = 500; // the longest gap in a double click, as most systems have it
  const REACTION_MS = 250; // nobody presses sooner than this because of what they see
  let leftAt = 0; // when the step before was left: at first, when this page was asked for
  let shownAt = Infinity;
  let settledAt = Infinity;
  let pressedAt = null; // when the key or button that is down went down
  let timer = null;

  // Until then, Submit, Skip, Report and Continue are grey and take no press.
  function settleAt(time) {
    settledAt = time;
    clearTimeout(timer);
    const wait = time - performance.now();
    document.body.classList.toggle("gi-settling", wait > 0);
    if (wait > 0 && wait < Infinity) timer = setTimeout(() => document.body.classList.remove("gi-settling"), wait);
  }

  function drop(event) {
    event.stopImmediatePropagation();
    // The browser's own keys, such as Tab and F5, keep working.
    const typed = event.key?.length === 1 && !event.ctrlKey && !event.metaKey;
    if (typed || event.key === "Enter" || event.type === "click") event.preventDefault();
  }

  // Each press that comes too soon puts off the next, so that no run of them gets through.
  function dropIfSoon(event) {
    if (event.timeStamp >= settledAt) return;
    settleAt(Math.max(settledAt, event.timeStamp + DOUBLE_MS));
    drop(event);
  }

  // A worker who has begun to answer has seen the question.
  const answering = (event) => event.timeStamp >= shownAt && settleAt(0);
  const listen = (kind, handle) =>
    addEventListener(kind, (event) => event.target.closest?.("#gi-report") || handle(event), true);

  listen("keydown", (event) => {
    if (!event.repeat) pressedAt = event.timeStamp;
    if ((pressedAt ?? 0) < shownAt || (event.repeat && event.key === "Enter")) drop(event);
    else if (event.key === " " && event.target.matches?.(`${ANSWERING} *`)) answering(event);
    else if (event.key === "Enter" || event.key === " ") dropIfSoon(event);
    else if (/^(Digit|Numpad)\d$/.test(event.code)) answering(event);
  });
  listen("pointerdown", (event) => {
    pressedAt = event.timeStamp;
    if (event.target.closest(LEAVING)) dropIfSoon(event);
    else if (event.target.closest(ANSWERING)) answering(event);
  });
  listen("input", answering);
  listen("click", (event) => {
    if (!event.target.closest(`${LEAVING}, ${ANSWERING}`)) return;
    if ((pressedAt ?? event.timeStamp) < (event.target.closest(LEAVING) ? Math.max(shownAt, settledAt) : shownAt)) drop(event);
  });
  // A screen reader clicks with no press before it, so a press is forgotten once its own click has passed.
  for (const kind of ["keyup", "pointerup", "pointercancel"]) {
    listen(kind, () => {
      const ended = pressedAt;
      setTimeout(() => pressedAt === ended && (pressedAt = null));
    });
  }

  settleAt(Infinity);
  return {
    shown() {
      shownAt = performance.now();
      settleAt(Math.max(leftAt + DOUBLE_MS, shownAt + REACTION_MS));
    },
    hidden() {
      if (shownAt < Infinity) leftAt = performance.now();
      shownAt = Infinity;
      settleAt(Infinity);
    },
  };
})();
