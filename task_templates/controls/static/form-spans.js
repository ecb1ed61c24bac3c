// Tags spans. The hidden field holds them as JSON, with offsets in code points.
(() => {
  const field = document.getElementById("spans");
  const view = document.getElementById("spans-text");
  const words = document.getElementById("spans-words");
  const text = JSON.parse(view.dataset.text);
  const letters = [...text];
  const buttons = [...document.querySelectorAll("[data-tag]")];
  const titles = Object.fromEntries(buttons.map(({ dataset }) => [dataset.tag, dataset.title]));
  const points = (string) => [...string].length;
  let spans = JSON.parse(field.value);

  const finish = () => field.form.querySelector(".primary");
  const complain = (message) => (words.setCustomValidity(message), words.reportValidity());
  const overlaps = (one, other) => one.start < other.end && other.start < one.end;

  function draw(next) {
    spans = next.toSorted((one, other) => one.start - other.start);
    field.value = JSON.stringify(spans);
    view.replaceChildren();
    let done = 0;
    for (const span of spans) {
      const mark = document.createElement("mark");
      Object.assign(mark, { textContent: letters.slice(span.start, span.end).join(""), tabIndex: 0, role: "button" });
      mark.title = "Remove this tag";
      mark.dataset.label = titles[span.label] ?? span.label;
      mark.onclick = () => draw(spans.filter((other) => other !== span));
      mark.onkeydown = ({ key }) => ["Enter", "Delete", "Backspace"].includes(key) && mark.click();
      view.append(letters.slice(done, span.start).join(""), mark);
      done = span.end;
    }
    view.append(letters.slice(done).join(""));
  }

  const add = (added, kept = spans) => draw([...kept.filter((span) => !added.some((other) => overlaps(span, other))), ...added]);

  function selected() {
    const selection = getSelection();
    const range = selection.rangeCount && selection.getRangeAt(0);
    if (!range || !view.contains(range.commonAncestorContainer) || !String(range).trim()) return null;
    const before = new Range();
    before.setStart(view, 0);
    before.setEnd(range.startContainer, range.startOffset);
    const start = points(String(before)) + String(range).search(/\S/);
    return { start, end: start + points(String(range).trim()) };
  }

  // The first place where the typed words stand untagged.
  function typed(wanted = words.value.trim()) {
    for (let at = text.indexOf(wanted); wanted && at >= 0; at = text.indexOf(wanted, at + 1)) {
      const start = points(text.slice(0, at));
      const place = { start, end: start + points(wanted) };
      if (!spans.some((span) => overlaps(span, place))) return place;
    }
    return null;
  }

  for (const button of buttons) {
    button.onclick = () => {
      const place = selected() ?? typed();
      if (!place) return words.value.trim() && complain("These words are not in the text, or are tagged already.");
      add([{ ...place, label: button.dataset.tag }]);
      words.value = "";
      words.setCustomValidity("");
      if (document.activeElement.dataset.tag) finish().focus();
    };
  }
  // A vote takes the place of every tag that its stage asked about. Enter then decides.
  addEventListener("click", ({ target }) => {
    if (!target.dataset.spans) return;
    const asked = JSON.parse(target.dataset.labels);
    add(JSON.parse(target.dataset.spans), spans.filter((span) => !asked.includes(span.label)));
    finish().focus();
  });
  // Words that are typed and not yet tagged would be lost, so they hold the form back.
  words.oninput = () => words.setCustomValidity(words.value.trim() && "Choose a label for these words, or clear them.");
  // A label's key tags the words, unless it carries them on, as the 1 of "Apollo 11" does.
  words.onkeydown = (event) => {
    const button = buttons.find(({ dataset }) => dataset.key === event.key);
    const tags = button && (selected() || (typed() && !typed((words.value + event.key).trim())));
    if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (tags) button.click();
    else if (event.key === "Escape") words.blur();
    else if (event.key !== "Enter") return;
    else if (words.value.trim()) buttons[0].focus();
    else if (!event.repeat) finish().click();
    event.preventDefault();
  };
  draw(spans);
})();
