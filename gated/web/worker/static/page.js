// Turns and reloads pages. A browser that finds no server shows an error page of its own and stays there,
// so we leave a page only once the server has answered.
(() => {
  const { src, dataset } = document.currentScript;
  const serverIsUp = () => giPersist(new Request(src, { method: "HEAD", cache: "no-store" }));
  const button = document.getElementById("gi-continue");

  if (dataset.reloadSeconds) {
    setTimeout(() => serverIsUp().then(() => location.replace(location.pathname + location.search)), 1000 * dataset.reloadSeconds);
  }
  addEventListener("pageshow", giPresses.shown);
  if (!button) return;

  button.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    giPresses.hidden();
    await serverIsUp();
    HTMLFormElement.prototype.submit.call(button.form);
    giPresses.shown(); // in case the worker stops the browser, and this page stays
  });
  // Enter turns the page, unless the worker is in one of its controls.
  addEventListener("keydown", (event) => event.key === "Enter" && event.target === document.body && button.click());
})();
