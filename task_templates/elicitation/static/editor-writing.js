// Keeps the cursor in the box, and a refused answer with it: on submitting, the editor moves the text out of the box.
(() => {
  let focused = null;

  new MutationObserver(() => {
    const box = document.querySelector(".gi-writing textarea");
    if (box && box !== focused) (focused = box).focus();
  }).observe(document.querySelector(".app-wrapper"), { childList: true, subtree: true });

  document.addEventListener("gi:refused", () => {
    const control = window.Htx.annotationStore.selected.names.get("answer");
    if (control.type !== "textarea" || !control.regions.length) return;
    control.setValue(control.selectedValues().join(" "));
    control.remove(control.regions[0]);
  });
})();
