// Loads files in frames, measures them, and leaves the findings as JSON in an output element.
"use strict";

function textFaults(svg) {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")].map((node) => ({
    words: node.textContent.trim(),
    box: node.getBoundingClientRect(),
    size: parseFloat(getComputedStyle(node).fontSize) * node.getScreenCTM().a,
  }));
  // Boxes are rounded outwards to whole pixels, so neighbours may share one.
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  const inside = (box) => box.left >= frame.left - 1 && box.right <= frame.right + 1 &&
    box.top >= frame.top - 1 && box.bottom <= frame.bottom + 1;
  return texts.flatMap(({ words, box, size }, index) => [
    ...(inside(box) ? [] : [`clipped: ${words}`]),
    ...(size >= 11 ? [] : [`too small: ${words}`]),
    ...texts.slice(index + 1).filter((other) => meet(box, other.box)).map((other) => `overlap: ${words} / ${other.words}`),
  ]);
}

// For each time chart, the rows of the read-out at every pixel from left to right.
function readOuts(page) {
  const figures = [...page.querySelectorAll("figure[data-quantities]")].filter((figure) => figure.offsetWidth);
  return figures.map((figure) => {
    const box = figure.getBoundingClientRect();
    return Array.from({ length: box.width }, (_, x) => {
      figure.dispatchEvent(new PointerEvent("pointermove", { clientX: box.left + x, clientY: box.top + 80 }));
      return [...figure.querySelectorAll(".read-out tr")].map((row) => [...row.cells].map((cell) => cell.textContent));
    }).filter((rows) => rows.length);
  });
}

function measure(file, frame) {
  const page = frame.contentDocument;
  const charts = [...page.querySelectorAll("svg")].filter((svg) => svg.getBoundingClientRect().width);
  const fetched = frame.contentWindow.performance.getEntriesByType("resource").map((entry) => entry.name);
  const linked = [...page.querySelectorAll("[src], [href]")].map((node) => node.getAttribute("src") ?? node.getAttribute("href"));
  const pointedAt = readOuts(page);
  const overflows = page.documentElement.scrollWidth > frame.clientWidth;
  return {
    file,
    title: page.title,
    heading: page.querySelector("h1")?.textContent,
    answer: page.querySelector("#answer")?.textContent,
    bold: page.querySelectorAll("b").length,
    texts: charts.flatMap((svg) => [...svg.querySelectorAll("text")]).length,
    requests: [...new Set([...fetched, ...linked].filter((url) => !url.startsWith("data:")).map((url) => url.split("/").pop()))],
    faults: [...charts.flatMap(textFaults), ...(overflows ? ["wider than the screen"] : [])],
    readOuts: pointedAt,
  };
}

function probe({ files, width, scripts }) {
  const frames = files.map((file) => {
    const frame = Object.assign(document.createElement("iframe"), { src: file, width, height: 20000 });
    if (!scripts) frame.sandbox = "allow-same-origin";
    return document.body.appendChild(frame);
  });
  addEventListener("load", () => {
    const json = JSON.stringify(files.map((file, index) => measure(file, frames[index])));
    // Escaped for JSON, so that the page's own escaping leaves it alone.
    const plain = json.replace(/[<>&\u00a0]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);
    document.body.appendChild(document.createElement("output")).textContent = plain;
  });
}
