// Runs in the editor's frame, before Label Studio: answers its calls with the one question on the frame's element.
// It tells that element when the question is "drawn" and when the user has "touched" it, and offers it their "keys".
(() => {
  const TASK = 1;
  const { config, data, stock, none } = JSON.parse(frameElement.dataset.task);
  const task = { id: TASK, data, drafts: [], predictions: [], allow_postpone: false };
  const project = { id: 1, title: "", label_config: config, config_has_control_tags: true, enable_empty_annotation: true };
  const send = window.fetch.bind(window);
  const tell = (name, detail) => frameElement.dispatchEvent(new CustomEvent(name, { detail }));

  history.replaceState(null, "", "/projects/1/data?labeling=1"); // where Label Studio's router shows the editor
  document.body.classList.toggle("gi-stock", stock);

  // Fits the frame to a question that has no panels, so that nothing scrolls inside it.
  function fit() {
    const content = document.querySelector(".lsf-main-view__annotation");
    const [top, bottom] = [content.getBoundingClientRect().top, content.lastElementChild.getBoundingClientRect().bottom];
    frameElement.style.height = `${Math.ceil(bottom - top) + 48}px`;
  }

  function drawn() {
    const hasPanels = stock && giStudio.hasRegions();
    document.body.classList.toggle("gi-regions", hasPanels);
    giStudio.put(JSON.parse(frameElement.dataset.result));
    if (none.length) giStudio.keepAlone(none[0]);
    document.dispatchEvent(new CustomEvent("gi:task", { detail: task }));
    if (!hasPanels) new ResizeObserver(fit).observe(document.querySelector(".lsf-main-view__annotation").lastElementChild);
    tell("drawn");
  }

  window.fetch = async (input, options) => {
    const request = new Request(input, options);
    const { pathname } = new URL(request.url);
    if (/^\/api\/(projects\/\d+|dm\/project)\/?$/.test(pathname)) return Response.json(project);
    if (pathname.startsWith("/api/") && pathname.includes("/drafts")) return Response.json({ id: 1 }, { status: request.method === "POST" ? 201 : 200 });
    if (pathname !== "/api/dm/actions" || request.method !== "POST") return send(request);
    giStudio.whenDrawn(TASK, drawn);
    return Response.json(task);
  };

  addEventListener(
    "keydown",
    (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
        event.stopImmediatePropagation(); // the editor would submit to the workers' gateway
        event.preventDefault();
        tell("send");
      } else if (event.isTrusted && !giStudio.hasKey(event.key)) {
        tell("keys", event);
        if (event.defaultPrevented) return event.stopImmediatePropagation();
      }
      if (event.isTrusted && (event.key !== "Enter" || event.target !== document.body)) tell("touched");
    },
    true,
  );
  for (const kind of ["pointerdown", "click", "beforeinput"]) addEventListener(kind, () => tell("touched"), true);
})();
