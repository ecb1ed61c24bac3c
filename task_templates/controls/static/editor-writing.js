// Keeps the cursor in the box, and an answer that comes back with it: on submitting, the editor moves the text out of the box.
(() => {
  let focused = null;

  new MutationObserver(() => {
    const box = document.querySelector(".gi-writing textarea");
    if (box && box !== focused) (focused = box).focus();
  }).observe(document.querySelector(".app-wrapper"), { childList: true, subtree: true });

  // An answer is one line, so Enter submits it.
  addEventListener(
    "keydown",
    (event) => {
      if (event.target !== focused || event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      event.stopPropagation();
      document.querySelector("[data-testid=bottombar-submit-button]").click();
    },
    true,
  );

  function putBack() {
    const control = window.Htx.annotationStore.selected.names.get("answer");
    if (control.type !== "textarea" || !control.regions.length) return;
    control.setValue(control.selectedValues().join(" "));
    control.remove(control.regions[0]);
  }
  for (const kind of ["gi:task", "gi:refused"]) document.addEventListener(kind, putBack);
})();
