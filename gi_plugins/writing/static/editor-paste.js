// Counts how much of a written answer was pasted or dropped in. Only the count is sent.
(() => {
  const isBox = (target) => target.matches?.(".gi-writing textarea");
  let [pasted, cut] = [0, null];

  document.addEventListener("gi:task", ({ detail }) => ([pasted, cut] = [detail.gi?.begun?.browser?.pasted ?? 0, null]));
  document.addEventListener("gi:submit", ({ detail: { body } }) => (body.browser = { ...body.browser, pasted }));

  // Moving one's own words within the box is not pasting.
  addEventListener("cut", ({ target }) => {
    if (isBox(target) && !pasted) cut = target.value.slice(target.selectionStart, target.selectionEnd);
  });
  addEventListener("beforeinput", ({ target, inputType, data }) => {
    if (!isBox(target)) return;
    pasted = Math.min(pasted, target.value.length - (target.selectionEnd - target.selectionStart));
    if (/^insertFrom(Paste|Drop|Yank)/.test(inputType) && data !== cut) pasted += data?.length ?? 0;
  });
})();
