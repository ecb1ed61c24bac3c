// Keeps figures fresh, gives controls their keys, and asks before a step that cannot be undone.
const REFRESH_MS = 5000;
const DOUBLE_PRESS_MS = 700;
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

async function refresh() {
  const reply = document.hidden ? null : await fetch(location.href).catch(() => null);
  if (reply?.ok) {
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    for (const part of all("[data-live]")) {
      const fresh = page.getElementById(part.id);
      if (fresh && !part.contains(document.activeElement) && !fresh.isEqualNode(part)) part.replaceWith(fresh);
    }
    letKeysScroll();
  }
  keepFresh();
}

// A table or list that overflows takes the focus, so that the arrow keys can scroll it.
function letKeysScroll() {
  for (const box of all(".scroll, .short")) {
    if (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
}
new ResizeObserver(letKeysScroll).observe(document.querySelector("main"));

function keepFresh() {
  if (document.body.dataset.method === "GET" && document.querySelector("[data-live]")) setTimeout(refresh, REFRESH_MS);
}

function isShortcut(event) {
  const typing = event.target.matches("textarea, select, [contenteditable], input:not([type=checkbox], [type=radio])");
  const ownKey = event.key === "Enter" && event.target.matches("a, button, summary, [role=button]");
  return !(typing || ownKey || event.ctrlKey || event.metaKey || event.altKey || event.repeat);
}

function pressKey(event) {
  const control = isShortcut(event) && all("[data-key]").find(({ dataset }) => dataset.key.toLowerCase() === event.key.toLowerCase());
  if (control) {
    event.preventDefault();
    control.click();
  }
}
addEventListener("keydown", pressKey);

addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if ((question && !confirm(question)) || repeats(event.submitter)) event.preventDefault();
});

// A `data-once` button leads to a page with the same button, where the second press of a double click would land.
// Changing the answer in between makes it a press of its own.
function repeats(button) {
  if (!button?.matches("[data-once]")) return false;
  const last = JSON.parse(sessionStorage.getItem("pressed"));
  sessionStorage.setItem("pressed", JSON.stringify({ title: button.textContent, at: Date.now() }));
  return last?.title === button.textContent && Date.now() - last.at < DOUBLE_PRESS_MS;
}
const forgetPress = () => sessionStorage.removeItem("pressed");

addEventListener("focusin", ({ target }) => target.matches("[readonly]") && target.select());

// On a phone the sections lie in a row that scrolls.
const here = document.querySelector(".side [aria-current]");
here?.parentElement.scrollTo(here.offsetLeft - (innerWidth - here.offsetWidth) / 2, 0);
keepFresh();
