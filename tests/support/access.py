"""Workers who have only a keyboard or only a finger, and axe-core's verdict on a page."""

from axe_playwright_python.base import AXE_SCRIPT

from support.scripted import Scripted

MOST_TABS = 40
SUBMIT = "[data-testid=bottombar-submit-button]"
OPTION = '.lsf-choice input[name="{}"]'
RUN_AXE = """async () => (await axe.run({ resultTypes: ["violations"], preload: false })).violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`))"""
SELECTED = """() => {
    const stretch = getSelection().isCollapsed ? null : giMarks.text.stretchOf(getSelection().getRangeAt(0));
    return stretch && giMarks.text.toOffsets(stretch);
}"""
MIDDLES = """(span) => {
    const { text } = giMarks, { start, end } = text.fromOffsets(span);
    const boxes = text.words.filter((word) => word.start >= start && word.end <= end).map(text.boxOf);
    return boxes.map(({ x, y, width, height }) => [x + width / 2, y + height / 2]);
}"""


def violations(page):
    """List what axe-core rates as serious or critical, in the page and its frames."""
    page.wait_for_function("() => document.getAnimations().every((one) => !(one instanceof CSSTransition))")
    for frame in page.frames:
        if not frame.evaluate("Boolean(window.axe)"):
            frame.evaluate(AXE_SCRIPT)
    return page.evaluate(RUN_AXE)


def marks(page):
    """List the text and label of each mark in the editor."""
    return [(one["value"]["text"], *one["value"]["labels"]) for one in page.evaluate("giStudio.result()")]


class Hands:
    """Does a study in a tab. Subclasses `press` a button, and `tick`, `mark` or `write` an answer."""

    def __init__(self, tab):
        self.tab, self.page = tab, tab.page

    def work(self, project, name, answer):
        """Work until an exit, and give its kind. `answer(step)` answers what is neither gold nor practice."""
        worker, kind = Scripted(project, name), self.tab.wait()
        while kind in ("page", "question"):
            if kind == "question":
                step = worker.next()
                self.give(step, answer(step) if (known := worker.known(step)) is None else known)
            elif self.page.locator("#gi-yes").count():
                self.switch("#gi-yes")
            kind = self.tab.advance(self.submit if kind == "question" else lambda: self.press("#gi-continue"))
        return kind

    def give(self, step, value):
        if isinstance(value, str):
            self.write(value)
        elif not self.page.locator(".gi-tagging").count():
            for name in set(value or ["none"]) - set(self.tab.ticked()):
                self.switch(OPTION.format(name))
        elif not value:
            self.switch("#gi-nothing")
        else:
            for span in value:
                self.mark(span, step.options.index(span["label"]))

    def submit(self):
        self.press(SUBMIT)


class Keyboard(Hands):
    """Gets everywhere by Tab and the arrows."""

    def keys(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def is_on(self, selector):
        return self.page.evaluate("(selector) => document.activeElement.matches(selector)", selector)

    def reach(self, selector):
        is_radio = self.page.locator(selector).get_attribute("type") == "radio"
        for _ in range(MOST_TABS):
            if self.is_on(selector):
                return
            self.keys("ArrowDown" if is_radio and self.is_on("[type=radio]") else "Tab")
        raise AssertionError(f"no key leads to {selector}")

    def press(self, selector):
        self.page.wait_for_selector(f"body:not(.gi-settling) {selector}:enabled")
        self.reach(selector)
        self.keys("Enter")

    def switch(self, selector):
        self.page.wait_for_selector("body:not(.gi-settling)")
        self.reach(selector)
        self.keys("Space")

    def write(self, text):
        self.page.keyboard.type(text)

    def mark(self, span, label):
        self.keys("ArrowRight Home")
        while self.page.evaluate(SELECTED)["start"] < span["start"]:
            self.keys("ArrowRight")
        while self.page.evaluate(SELECTED)["end"] < span["end"]:
            self.keys("Shift+ArrowRight")
        self.keys(str(label + 1))


class Finger(Hands):
    """Only taps."""

    def press(self, selector):
        self.page.locator(selector).tap()

    def switch(self, selector):
        self.page.locator(selector).tap()

    def write(self, text):
        self.press(".gi-writing textarea")
        self.page.keyboard.type(text)  # the phone's own

    def mark(self, span, label):
        self.page.locator(".lsf-label").nth(label).tap()
        for number in range(len(self.page.evaluate(MIDDLES, span))):
            self.page.touchscreen.tap(*self.page.evaluate(MIDDLES, span)[number])  # a mark moves the words after it

    def drag(self, span):
        (x, y), *_, (to_x, to_y) = self.page.evaluate(MIDDLES, span)
        device = self.page.context.new_cdp_session(self.page)
        for kind, *point in [("touchStart", x, y), ("touchMove", x + 30, y), ("touchMove", to_x, to_y), ("touchEnd",)]:
            points = [dict(zip("xy", point, strict=True))] if point else []
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
