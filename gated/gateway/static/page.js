// Enter turns the page, unless the worker is in one of its controls.
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.repeat && event.target === document.body) {
    document.getElementById("gi-continue").click();
  }
});
