"""The console's pages, and Label Studio's editor in them."""

import html
import re


def crawl(manager):
    """Follow the links, to two pages of each kind, and give the kinds."""
    waiting, seen = [manager.path("overview")], {}
    while waiting:
        address = waiting.pop(0)
        visits = seen.setdefault(re.sub(r"\d+", "N", address.partition("?")[0]), set())
        if len(visits) < 2 and address not in visits and not re.search(r"/handover/", address):
            visits.add(address)
            page = manager.get(address)
            assert not re.search(r"&lt;(Macro|bound|built-in)|>None<(?!/span|/dt)|(src|href)=\"(https?:)?//", page), (
                address
            )
            waiting += map(html.unescape, re.findall(r'href="(/console/(?!static)[^"]*)"', page))
    return seen


def drawn(page):
    """Wait until the editor shows its question, and give its frame."""
    return page.wait_for_selector("iframe.editor[aria-busy=false]").content_frame()


def choice(page, name):
    """Find the box of an option in the editor."""
    return drawn(page).locator(f'.lsf-choice input[name="{name}"]')


def mark(page, key, word, number=0):
    """Pick a label by its key, and click a word of the text where it stands for that `number`th time."""
    frame = drawn(page)
    page.keyboard.press(key)
    box = frame.evaluate(PLACE, [word, number])
    frame.locator("body").click(position=box)


PLACE = """([word, number]) => {
    const nodes = document.createTreeWalker(document.querySelector(".lsf-richtext__container"), NodeFilter.SHOW_TEXT);
    while (nodes.nextNode()) {
        for (const { index } of nodes.currentNode.data.matchAll(new RegExp(word, "g"))) {
            if (number--) continue;
            const range = new Range();
            range.setStart(nodes.currentNode, index);
            range.setEnd(nodes.currentNode, index + word.length);
            const { x, y, width, height } = range.getBoundingClientRect();
            return { x: x + width / 2, y: y + height / 2 };
        }
    }
}"""
