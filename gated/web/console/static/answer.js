// Joins a page to the editor in its frame: the form gets the editor's result, and votes can be looked at or started from.
(() => {
  const frame = document.querySelector("iframe[data-task]");
  const form = frame.closest("form, .read-only");
  const field = form.elements.result;
  const studio = () => frame.contentWindow.giStudio;
  const waiting = () => all("[data-needs-editor]");
  let isDrawn = false;
  let opened = null; // the result just before the user first acted. Until its media has loaded, the editor writes it otherwise

  function touched() {
    if (isDrawn) opened ??= JSON.stringify(studio().result());
    forgetPress();
  }

  frame.addEventListener("drawn", () => {
    isDrawn = true;
    frame.inert = false;
    for (const button of waiting()) button.disabled = false;
    frame.setAttribute("aria-busy", false);
  });
  frame.addEventListener("keys", ({ detail }) => pressKey(detail));
  frame.addEventListener("touched", touched);
  frame.addEventListener("send", () => field && form.querySelector("[data-needs-editor]").click());
  frame.inert = true;
  frame.src = frame.dataset.src;
  if (!field) return;

  // An answer that was not changed goes back as it came, whatever the editor would round or add.
  form.addEventListener("submit", () => opened && studio().finish());
  form.addEventListener("formdata", ({ formData }) => {
    const result = opened && JSON.stringify(studio().result());
    if (result !== opened) formData.set("result", result);
  });

  // The labels' keys work wherever the focus is.
  addEventListener("keydown", (event) => {
    if (isDrawn && /^\d$/.test(event.key) && isShortcut(event)) {
      touched();
      studio().press(event);
    }
  });

  function look(button) {
    for (const other of all("[data-look]")) other.setAttribute("aria-pressed", other === button);
    if (button) studio().view(JSON.parse(button.closest("[data-result]").dataset.result));
    else studio().edit();
    document.getElementById("looking").hidden = !button;
    for (const one of all("[data-needs-editor]", form)) one.disabled = Boolean(button); // only what shows can be sent
  }

  addEventListener("click", ({ target }) => {
    const button = target.closest("[data-look], [data-start], [data-back]");
    if (!button) return;
    look(button.matches("[data-look][aria-pressed=false]") ? button : null);
    if (button.matches("[data-start]")) {
      const { result, unasked } = button.closest("[data-result]").dataset;
      touched();
      studio().put(JSON.parse(result), JSON.parse(unasked));
    }
    button.blur(); // so that Enter decides
  });
})();
