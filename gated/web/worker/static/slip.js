// The button and the key that take the last answer back, and the card that stands in for the next step meanwhile.
// That card is needed before a summary or an exit, since what those say depends on the answer.
window.giSlip = (() => {
  const [inBar, card, onCard, goOn] = ["gi-take-back", "gi-between", "gi-go-back", "gi-go-on"].map((id) => document.getElementById(id));
  const Z = 90; // the code of the key, in any layout

  inBar.onclick = onCard.onclick = ({ currentTarget }) => {
    currentTarget.blur(); // or Enter on the question that returns would press it again
    giLine.takeBack();
  };
  goOn.onclick = () => giLine.confirm();

  // Ctrl+Z first undoes what the worker has done on this question, as it does anywhere.
  addEventListener(
    "keydown",
    (event) => {
      const undoes = (event.ctrlKey || event.metaKey) && event.keyCode === Z && !(event.shiftKey || event.altKey || event.repeat);
      const own = card.hidden && (giStudio.canUndo() || (event.target.matches?.("textarea, [type=text]") && event.target.value));
      if (!undoes || inBar.disabled || own || event.target.closest?.("dialog")) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      giLine.takeBack();
    },
    true,
  );

  return {
    offer(canTakeBack) {
      inBar.disabled = onCard.disabled = !canTakeBack;
    },
    between(shown) {
      card.hidden = !shown;
      document.body.classList.toggle("gi-waiting", shown);
      if (!shown) return;
      goOn.focus();
      giPresses.shown();
    },
  };
})();
