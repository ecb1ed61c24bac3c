// Marking by touch: a tap marks a word, a tap on the next word lengthens that mark, and a finger drags as a mouse does.
// With no label picked the words are only selected, and a label then marks them.
(() => {
  const REACH_PX = 16; // how far from a word a finger may land
  const DRAG_PX = 10; // how far it must travel for a drag
  let touch = null; // where it began, with the `word` there, and the `stretch` that it has dragged over
  let last = null; // the stretch that the touch before took

  const joined = (one, other) => ({ start: Math.min(one.start, other.start), end: Math.max(one.end, other.end) });

  function isNextTo(one, other) {
    const gap = { start: Math.min(one.end, other.end), end: Math.max(one.start, other.start) };
    return gap.start <= gap.end && /^[^\S\r\n]*$/.test(giMarks.text.slice(gap));
  }

  function take(stretch) {
    last = stretch;
    giMarks.annotation().unselectAll();
    const label = giMarks.label();
    giMarks.select(label ? null : stretch);
    if (label) giMarks.replace(stretch, label);
  }

  addEventListener("pointerdown", ({ pointerType, isPrimary, target, clientX: x, clientY: y }) => {
    const inText = pointerType === "touch" && isPrimary && giMarks.annotation() && giMarks.text.root().contains(target);
    const word = inText && giMarks.text.wordAt(x, y);
    touch = word && word.distance < REACH_PX ? { x, y, word, onMark: target.closest(".htx-highlight") } : null;
    if (!touch) last = null;
  });
  addEventListener("pointermove", ({ clientX: x, clientY: y }) => {
    if (!touch || !(touch.stretch || Math.abs(x - touch.x) > DRAG_PX)) return;
    const word = giMarks.text.wordAt(x, y);
    if (word) giMarks.select((touch.stretch = joined(touch.word, word)));
  });
  // A quick drag would otherwise end as a fling, and the next tap would only stop that.
  addEventListener("touchmove", (event) => touch?.stretch && event.cancelable && event.preventDefault(), { passive: false });
  // The browser has taken the touch for scrolling, or for its own way of selecting after a long press.
  for (const kind of ["pointercancel", "contextmenu"]) addEventListener(kind, () => (touch = null));

  addEventListener("touchend", (event) => {
    const { word, stretch, onMark } = touch ?? {};
    touch = null;
    if (!word || (onMark && !stretch)) return void (last = null); // a tap on a mark picks it, as a click does
    if (event.cancelable) event.preventDefault(); // or a click follows
    take(stretch ?? (last && isNextTo(last, word) ? joined(last, word) : word));
  });
  document.addEventListener("gi:task", () => (last = null));
})();
