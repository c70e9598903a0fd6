"""In a real browser: the text of every control can be read, in every state and both themes."""

import pytest

from helpers.browsing import visit
from helpers.transcripts import Claude

pytestmark = pytest.mark.slow

# A pointer can be on only one control, so each state is made an attribute of the same specificity.
TOO_FAINT = """() => {
    for (const rule of document.styleSheets[0].cssRules) {
        rule.selectorText &&= rule.selectorText.replace(/:(hover|active|focus-visible)/g, "[data-$1]");
    }
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    function luminance(colors) {
        for (canvas.fillStyle of colors) canvas.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((value) => value / 255)
            .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    }
    const behind = (node) =>
        node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : [];
    const kinds = "a, .button, .quiet, summary, input, select, textarea, .badge";
    const controls = document.querySelectorAll(kinds);
    const faint = new Set();
    for (const theme of ["light", "dark"]) for (const open of [false, true]) {
        document.documentElement.dataset.theme = theme;
        for (const details of document.querySelectorAll("details")) details.open = open;
        for (const state of ["rest", "hover", "active", "focus-visible"]) for (const control of controls) {
            control.toggleAttribute(`data-${state}`);
            const check = (color, least) => {
                const [text, ground] = [[...behind(control), color], behind(control)].map(luminance);
                const ratio = Math.max(text / ground, ground / text);
                if (ratio < least) faint.add(`${theme} ${state} ${control.outerHTML.slice(0, 80)} ${ratio}`);
            };
            check(getComputedStyle(control).color, 4.5);
            if (control.placeholder) check(getComputedStyle(control, "::placeholder").color, 4.5);
            if (control.matches("textarea, select")) check(getComputedStyle(control).borderTopColor, 3);
            control.toggleAttribute(`data-${state}`);
        }
    }
    return [...faint];
}"""


def test_every_control_has_the_contrast_that_wcag_asks_for(repo, server, page):
    repo.ok("project", "add")
    Claude(repo.root).answered("SQLite").answered("Redis", "Which cache?", "cache")
    repo.ok("capture")
    decision_id = repo.answered("A", "--tag", "money", "--file", "gone.py")
    repo.deferred(key="later")
    for path in ("/", "/waiting", "/inbox", f"/decisions/{decision_id}"):
        visit(page, server, path)
        page.get_by_role("button", name="Share").wait_for()
        assert page.evaluate(TOO_FAINT) == [], path
