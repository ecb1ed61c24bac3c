// Sends a form once however often its button is clicked, and asks before typed text is left behind.
(() => {
  const DOUBLE_CLICK_MS = 1000;
  const guarded = [...document.querySelectorAll("form[data-guarded]")];
  const contents = (form) => String(new URLSearchParams(new FormData(form)));
  // A form that came back from a post holds what is not saved yet.
  const posted = (form) => document.body.dataset.method === "POST" && new URL(form.action).pathname === location.pathname;
  const saved = new Map(guarded.map((form) => [form, posted(form) ? null : contents(form)]));
  let sent = { form: null, at: -Infinity };
  const justSent = (form) => form === sent.form && performance.now() - sent.at < DOUBLE_CLICK_MS;

  addEventListener("submit", (event) => {
    if (event.defaultPrevented || event.target.method !== "post") return;
    if (justSent(event.target)) event.preventDefault();
    else sent = { form: event.target, at: performance.now() };
  });

  addEventListener("beforeunload", (event) => {
    if (guarded.some((form) => !justSent(form) && contents(form) !== saved.get(form))) event.preventDefault();
  });
})();
