// Sends a request until the server answers it, and says meanwhile that the server is down.
// The request must be one that can be sent twice without harm.
window.giPersist = (() => {
  const RETRY_MS = 2000;
  const send = window.fetch.bind(window);
  const [notice, words] = ["gi-down", "gi-down-words"].map((id) => document.getElementById(id));

  return async (request) => {
    for (;;) {
      const reply = await send(request.clone()).catch(() => null);
      if (reply && reply.status < 500 && reply.status !== 429) {
        notice.close();
        return reply;
      }
      notice.append(words.content);
      if (!notice.open) notice.showModal();
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  };
})();
