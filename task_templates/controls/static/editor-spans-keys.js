// Marking by keyboard: arrows select words, a label's key marks them, and Delete removes a mark.
// Each move and change is also said, for a screen reader.
(() => {
  const element = (name, properties) => Object.assign(document.createElement(name), properties);
  const said = element("span", { className: "gi-unseen", ariaLive: "polite" });
  const help = element("span", { id: "gi-marking-keys" });
  let [anchor, head] = [null, null]; // the word at which the selection began, and the one that the arrows move

  const key = (name) => element("kbd", { textContent: name });
  for (const [sentence, keys] of [
    [gettext("{keys} select a word."), key("← → ↑ ↓")],
    [gettext("Hold {keys} to select several."), key(gettext("Shift"))],
    [gettext("A label's key marks them."), ""],
    [gettext("{keys} removes a mark."), key(gettext("Del"))],
  ]) {
    const [before, after = ""] = sentence.split("{keys}");
    help.append(before, keys, after, " ");
  }
  giMarks.tools.append(help, said);

  function selection() {
    if (!head) return null;
    if (head.end > anchor.end) return { start: anchor.start, end: head.end };
    return head.start < anchor.start ? { start: head.start, end: anchor.end } : anchor;
  }

  // Draws the selection, which the editor takes away whenever it draws a mark.
  function show(words) {
    const [text, stretch] = [giMarks.text, selection()];
    text.root().focus({ preventScroll: true });
    giMarks.select(stretch);
    const [box, view] = [text.boxOf(head), text.root().closest(".lsf-main-content")];
    const { top, bottom } = view.getBoundingClientRect();
    view.scrollBy(0, Math.min(0, box.top - box.height - top) + Math.max(0, box.bottom + box.height - bottom));
    said.textContent = words ?? [text.slice(stretch), ...giMarks.on(stretch).map(giMarks.inWords)].join(". ");
  }

  // Gives the word that a key leads to. With Alt the sideways arrows go letter by letter, as a drag with Alt does.
  function target({ key, altKey, shiftKey }) {
    const { text } = giMarks;
    const units = altKey ? text.letters : text.words;
    if (key === "End") return units.at(-1);
    if (key === "Home" || !head) return units[0];
    if (key === "ArrowDown" || key === "ArrowUp") return text.wordBeyond(head, key === "ArrowDown" ? 1 : -1);
    const from = shiftKey ? head : selection();
    if ((key === "ArrowLeft") === text.isRightToLeft) return units.find(({ end }) => end > from.end);
    return units.findLast(({ start }) => start < from.start);
  }

  function move(event) {
    head = target(event) ?? head;
    if (!head) return;
    if (!event.shiftKey || !anchor) anchor = head;
    giMarks.annotation().unselectAll();
    show();
  }

  // On one word of a mark, this gives the whole mark another label.
  function mark(label) {
    const [under] = anchor === head ? giMarks.on(head) : [];
    const stretch = under ? giMarks.stretchOf(under) : selection();
    show(giMarks.inWords(giMarks.replace(stretch, label)));
  }

  function remove() {
    const marks = giMarks.on(selection());
    const words = marks.map(({ text }) => gettext("Removed the mark on “{text}”.", { text })).join(" ");
    for (const one of marks) giMarks.annotation().deleteRegion(one);
    show(words);
  }

  function forget() {
    if (head) getSelection().removeAllRanges();
    [anchor, head, said.textContent] = [null, null, ""];
  }

  // Gives what a key does, if it is one of ours. The sideways arrows lead into the text from anywhere but a dialog.
  function actionOf(event) {
    const { key, keyCode, target } = event;
    const inText = target === giMarks.text.root();
    if (event.ctrlKey || event.metaKey || target.closest("dialog") || (event.altKey && !inText)) return null;
    if (/^Arrow(Left|Right)$/.test(key) || (inText && /^(Arrow|Home$|End$)/.test(key))) return () => move(event);
    if (!head || event.altKey) return null;
    if (key === "Delete" || key === "Backspace") return remove;
    if (key === "Escape") return forget;
    const typed = event.code.startsWith("Numpad") ? key : String.fromCharCode(keyCode).toLowerCase(); // as the editor reads it
    const label = inText && key === " " ? giMarks.label() : giMarks.labels().find(({ hotkey }) => hotkey === typed);
    return label && key.length === 1 && (() => mark(label));
  }

  addEventListener(
    "keydown",
    (event) => {
      const act = giMarks.annotation() && giMarks.text.root() && actionOf(event);
      if (!act) return;
      event.preventDefault();
      event.stopPropagation();
      act();
    },
    true,
  );
  addEventListener("click", ({ target }) => head && target.closest(".gi-tagging .lsf-label") && mark(giMarks.label()));
  addEventListener("pointerdown", forget, true);
  for (const kind of ["gi:task", "gi:refused"]) document.addEventListener(kind, forget);

  // An application is the one role to which a screen reader passes the arrow keys.
  new MutationObserver(() => {
    const root = document.querySelector(".gi-tagging .lsf-richtext__container:not([role])");
    if (!root) return;
    Object.assign(root, { role: "application", tabIndex: 0 });
    root.setAttribute("aria-describedby", help.id);
  }).observe(document.querySelector(".app-wrapper"), { childList: true, subtree: true });
})();
