"""Lists what is wrong with a layout: things beyond the page, and clipped or colliding labels."""

FAULTS = """
(() => {
    const faults = [];
    const page = document.body.getBoundingClientRect();
    const name = e => `${e.tagName} "${e.textContent.slice(0, 40)}"`;
    if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
    for (const e of document.querySelectorAll("table, td, th, pre, p, li, dd, h2, h3, figure")) {
        // On a phone, a table scrolls by itself.
        if (innerWidth < 640 && e.closest("table")) continue;
        if (e.getBoundingClientRect().right > page.right + 1 || e.scrollWidth > e.clientWidth + 1)
            faults.push(`${name(e)} overflows`);
    }
    for (const chart of document.querySelectorAll(".chart")) {
        const frame = chart.getBoundingClientRect();
        const labels = [...chart.querySelectorAll("text")].map(e => [e, e.getBoundingClientRect()]);
        labels.forEach(([e, a], i) => {
            if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1 ||
                a.bottom > frame.bottom + 1)
                faults.push(`${name(e)} is clipped`);
            // A line's box is taller than its letters.
            const leading = a.height * 0.15;
            for (const [other, b] of labels.slice(0, i)) {
                if (a.left < b.right && b.left < a.right && a.top + leading < b.bottom &&
                    b.top < a.bottom - leading)
                    faults.push(`${name(e)} meets ${name(other)}`);
            }
        });
        if ([...chart.querySelectorAll("path")].some(e => /nan|inf/.test(e.getAttribute("d"))))
            faults.push("a path has no number");
    }
    return faults.slice(0, 10);
})()
"""
