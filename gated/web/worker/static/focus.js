// Puts the focus on each new question and on each refusal, so that a screen reader reads it and Tab goes on from there.
(() => {
  const feedback = document.getElementById("gi-feedback");
  const find = (selector) => document.querySelector(`.app-wrapper ${selector}`);
  const box = () => find(".gi-writing textarea");
  const toQuestion = () => (box() ?? find(".lsf-main-view__annotation"))?.focus({ preventScroll: !box() });

  document.addEventListener("gi:task", toQuestion);
  document.addEventListener("gi:refused", () => {
    feedback.replaceWith(feedback); // an alert is read when it enters the page, even if its words are the same as before
    (box() ?? feedback).focus();
    if (document.body.matches(".gi-stock")) return;
    (find(".lsf-choice:has(:checked)") ?? find(".lsf-choice"))?.scrollIntoView({ block: "nearest" });
  });
  // A dialog gives the focus back to where it was, which may have gone meanwhile.
  addEventListener("close", () => document.activeElement === document.body && toQuestion(), true);
})();
