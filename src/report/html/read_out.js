// Shows the values under the pointer on every time chart. The page is complete without this.
"use strict";
const timeline = JSON.parse(document.getElementById("timeline").textContent);
// A spike may be narrower than a pixel, so the read-out gives the worst value within this many.
const REACH = 2;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function clock(seconds) {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const rest = `${+(seconds % 60).toFixed(6)}s`;
  if (seconds < 60) return rest;
  const padded = (seconds % 60 < 10 ? "0" : "") + rest;
  return hours ? `${hours}h${String(minutes).padStart(2, "0")}m${padded}` : `${minutes}m${padded}`;
}

function stepsBetween({ step }, from, to) {
  return [Math.floor(from / step), Math.ceil(to / step)];
}

function worst(variant, column, from, to) {
  const { lowest, share, scale } = timeline.quantities[column];
  const line = variant.lines[column];
  const values = line.values.slice(...stepsBetween(line, from, to)).filter((value) => value !== null);
  if (!values.length) return "–";
  const value = (lowest ? Math.min : Math.max)(...values) / scale;
  return value.toLocaleString("en", { style: share ? "percent" : "decimal", maximumFractionDigits: 2 });
}

function table(names, from, to) {
  const columns = names.map((name) => timeline.quantities.findIndex((quantity) => quantity.name === name));
  const line = timeline.variants[0].lines[columns[0]];
  const [first, last] = stepsBetween(line, from, to).map((step) => Math.min(step * line.step, timeline.horizon));
  const head = [`${clock(first)} to ${clock(last)}`, ...names].map((text) => element("th", {}, text));
  const rows = timeline.variants.map((variant) => {
    const swatch = element("span", { className: "swatch", style: `background:${variant.color}` });
    const cells = columns.map((column) => element("td", {}, worst(variant, column, from, to)));
    return element("tr", {}, element("th", {}, swatch, variant.name), ...cells);
  });
  return element("table", {}, element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...rows));
}

const cursor = element("div", { className: "cursor" });
const readOut = element("div", { className: "read-out", role: "status" });

function hide() {
  cursor.remove();
  readOut.remove();
}

function show(event) {
  const figure = event.currentTarget;
  const box = figure.getBoundingClientRect();
  const [left, right] = [figure.dataset.left * box.width, figure.dataset.right * box.width];
  const [x, y] = [event.clientX - box.left, event.clientY - box.top];
  if (x < left || x > right) return hide();
  const timeAt = (x) => Math.min(Math.max((x - left) / (right - left), 0), 1) * timeline.horizon;
  readOut.replaceChildren(table(figure.dataset.quantities.split(" "), timeAt(x - REACH), timeAt(x + REACH)));
  figure.append(cursor, readOut);
  cursor.style.left = `${x}px`;
  const [width, height] = [readOut.offsetWidth, readOut.offsetHeight];
  const beside = x + 12 + width <= box.width ? x + 12 : x - 12 - width;
  readOut.style.left = `${Math.max(beside, 0)}px`;
  // Above the pointer, where a finger does not cover it, unless that is off the screen.
  readOut.style.top = `${event.clientY > height + 16 ? y - height - 16 : y + 16}px`;
}

for (const figure of document.querySelectorAll("figure[data-quantities]")) {
  figure.addEventListener("pointermove", show);
  figure.addEventListener("pointerdown", show);
  figure.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hide());
}
