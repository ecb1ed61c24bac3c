// Makes Label Studio's span tagging fit for newcomers, and draws the right spans in feedback.
// The mouse is seen to here. The scripts for keys and for touch work through what this one returns.
window.giMarks = (() => {
  const TEXT = ".gi-tagging .lsf-richtext__container";
  const REACH_PX = 6; // how far from a word a click may land
  const annotation = () => (task && window.Htx.task?.id === task.id ? window.Htx.annotationStore.selected : null);
  const element = (name, properties) => Object.assign(document.createElement(name), properties);
  let [task, text] = [null, null];
  let waiting = null;
  let pressed = null;
  let lastLabel = null;

  const stretchOf = (region) => text.fromOffsets({ start: region.startOffset, end: region.endOffset });
  const marksOn = ({ start, end }) => annotation().regions.filter((region) => stretchOf(region).start < end && stretchOf(region).end > start);

  function add(stretch, label) {
    const value = { ...text.toOffsets(stretch), text: text.slice(stretch), labels: [label.alias] };
    return annotation().appendResults([{ id: "new", from_name: "label", to_name: "text", type: "labels", value }])[0];
  }

  // Marks a stretch in place of any marks on it, as one step of the editor's history. Its label stays picked.
  function replace(stretch, label) {
    annotation().history.freeze("replace");
    for (const region of marksOn(stretch)) annotation().deleteRegion(region);
    const made = add(stretch, label);
    annotation().history.unfreeze("replace");
    label.parent.unselectAll();
    label.setSelected(true);
    return made;
  }

  function select(stretch) {
    getSelection().removeAllRanges();
    if (stretch) getSelection().addRange(text.rangeOf(stretch));
  }

  // Gives the selected part of the text, with all of any word that it holds in part.
  function selected() {
    const range = getSelection().isCollapsed ? null : getSelection().getRangeAt(0);
    const stretch = range && annotation() && text.root()?.contains(range.commonAncestorContainer) && text.stretchOf(range);
    return stretch ? text.inWholeWords(stretch) : null;
  }

  // A click takes the word under it, and a drag takes whole words. The editor then marks what is selected.
  addEventListener(
    "mouseup",
    ({ target, altKey, clientX, clientY }) => {
      if (!target.closest?.(TEXT) || !annotation() || altKey) return;
      const clicked = getSelection().isCollapsed && keepLabel() && !target.closest(".htx-highlight") && text.wordAt(clientX, clientY);
      const stretch = clicked && clicked.distance < REACH_PX ? clicked : selected();
      if (stretch) select(stretch);
    },
    true,
  );

  // The editor switches the label off after a mark, a removal or a second pick. Here it stays on until another is picked.
  function keepLabel() {
    const labels = annotation().names.get("label");
    if (!labels.selectedLabels.length && lastLabel) labels.findLabel(lastLabel).setSelected(true);
    lastLabel = labels.selectedLabels[0]?.alias;
    return labels.selectedLabels[0];
  }

  addEventListener(
    "pointerdown",
    ({ target }) => {
      waiting = selected();
      pressed = { mark: target.closest(".htx-highlight"), marks: annotation()?.regions.length };
    },
    true,
  );

  // The editor wants the label first. Words that were selected before it, as on a phone, are marked too.
  addEventListener("click", ({ target }) => {
    if (waiting && target.closest(".gi-tagging .lsf-label")) {
      select(null);
      add(waiting, keepLabel());
    }
    waiting = null;
  });

  // A click picks the mark that it began on. The editor's own handler ignores the first click after a mark is made.
  addEventListener(
    "click",
    (event) => {
      if (!event.target.closest(TEXT) || !annotation()) return;
      event.stopPropagation();
      const { regions } = annotation();
      const region = pressed?.mark && regions.length === pressed.marks && regions.find((one) => one.find(pressed.mark));
      if (region) region.onClickRegion();
    },
    true,
  );

  const remove = element("button", { className: "gi-button gi-plain" });
  const nothing = element("input", { type: "checkbox", id: "gi-nothing" });
  const nothingLabel = element("label");
  const hint = element("span", { role: "status" });
  const tools = element("p", { id: "gi-marking", className: "gi-quiet" });
  nothingLabel.append(nothing, gettext("Nothing to mark"), element("kbd", { textContent: "0", ariaHidden: true }));
  tools.append(hint, nothingLabel, remove);

  const removable = () => annotation().selectedRegions[0] ?? annotation().regions.at(-1);
  const write = (node, text) => node.textContent === text || (node.textContent = text);
  remove.onclick = () => {
    text.root().focus({ preventScroll: true }); // the button goes with the last mark
    annotation().deleteRegion(removable());
  };
  addEventListener("keydown", ({ key, code, repeat, ctrlKey, metaKey, target }) => {
    const isTaken = repeat || ctrlKey || metaKey || nothingLabel.hidden || target.closest("dialog");
    if ((key === "0" || code === "Digit0") && !isTaken && !giStudio.hasKey("0")) nothing.click();
  });

  function advice(label, region) {
    if (region?.selected) return [gettext("Pick another label for this mark, or remove it.")];
    if (matchMedia("(pointer: coarse)").matches) {
      if (!label) return [gettext("Pick a label, then tap each word of what you want to mark.")];
      return [gettext("Tap words to mark them as {label}. Tapping the next word lengthens a mark.", { label: label.value }), region && gettext("Tap a mark to change it.")];
    }
    if (!label) return [gettext("Pick a label, then click a word or drag over several.")];
    return [gettext("Click a word or drag over several to mark them as {label}.", { label: label.value }), region && gettext("Click a mark to change it.")];
  }

  // The tools say what the next click on a word, or on the button, will do.
  function update() {
    if (!annotation()) return;
    if (!tools.isConnected) document.querySelector(".gi-tagging")?.append(tools);
    text.root()?.setAttribute("dir", text.isRightToLeft ? "rtl" : "ltr");
    const [label, region] = [keepLabel(), removable()];
    if (region) nothing.checked = false;
    [nothingLabel.hidden, remove.hidden] = [Boolean(region), !region];
    write(remove, gettext("Remove mark “{text}”", { text: region?.text ?? "" }));
    write(hint, advice(label, region).filter(Boolean).join(" "));
  }
  new MutationObserver(update).observe(document.querySelector(".app-wrapper"), {
    childList: true,
    subtree: true,
    attributeFilter: ["class"],
  });

  document.addEventListener("gi:task", ({ detail }) => {
    [task, lastLabel, nothing.checked] = [detail, null, detail.gi?.begun?.result.length === 0 && !detail.gi.begun.was_cancelled];
    text = giTextOf(task.data.text);
    update();
  });
  document.addEventListener("gi:submit", ({ detail }) => {
    if (detail.body.was_cancelled || detail.body.result.length || nothing.checked) return;
    detail.refusal = gettext("Before you submit, mark some words or tick “{nothing}”.", { nothing: gettext("Nothing to mark") });
  });
  document.addEventListener("gi:refused", ({ detail: { expected } }) => {
    if (!expected?.length) return;
    const [characters, line] = [[...task.data.text], element("span", { className: "gi-right", dir: "auto" })];
    let done = 0;
    for (const { start, end, label } of expected) {
      const mark = element("mark", { textContent: characters.slice(start, end).join("") });
      const { value, background } = task.data.labels.find(({ alias }) => alias === label);
      mark.style.borderColor = background;
      mark.append(element("small", { textContent: value }));
      line.append(characters.slice(done, start).join(""), mark);
      done = end;
    }
    line.append(characters.slice(done).join(""));
    document.getElementById("gi-feedback").append(line);
  });

  return {
    ...{ annotation, tools, select, replace, stretchOf },
    on: marksOn,
    label: keepLabel,
    labels: () => annotation().names.get("label").children,
    inWords: (region) => gettext("“{text}” is marked as {label}.", { text: region.text, label: region.labeling.selectedLabels[0].value }),
    get text() {
      return text;
    },
  };
})();
