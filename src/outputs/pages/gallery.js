/* global review */
// A row is a path and four counts, and then the same for each class, with its name for the path.
// Only the cards in view exist, so the page stays quick however many images there are.
(() => {
  "use strict";
  const [BOXES, FOUND, FALSE, MISSED, CLASSES] = [1, 2, 3, 4, 5];
  const MIN_WIDTH = 260, HEIGHT = 250, TALLEST_PAGE = 15e6;
  const [header, filter, grid, large] = ["header", "#filter", "#grid", "#large"].map(
    (selector) => document.querySelector(selector));
  const cards = new Map();
  let shown = [], current = 0, columns = 1;

  // Names need not be UTF-8, which decodeURIComponent would insist on.
  const textOf = (encoded) => new TextDecoder().decode(Uint8Array.from(
    encoded.match(/%..|./g) ?? [],
    (part) => (part.length > 1 ? parseInt(part.slice(1), 16) : part.charCodeAt(0))));
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const badness = (counts) => (review.isJudged ? counts[FALSE] + counts[MISSED] : counts[BOXES]);

  function showCounts(target, counts) {
    const kinds = review.isJudged
      ? [["found", FOUND], ["false", FALSE], ["missed", MISSED]]
      : [[counts[BOXES] === 1 ? "box" : "boxes", BOXES]];
    target.replaceChildren(...kinds.map(([word, place]) =>
      element("span", {className: word, textContent: `${counts[place]} ${word}`})));
    return target;
  }

  function makeCard(place) {
    const {path, counts} = shown[place], name = textOf(path);
    const card = element("a", {href: `./${path}`, title: name});
    card.append(element("img", {src: `./${path}`, alt: "", decoding: "async"}),
      element("div", {textContent: name}), showCounts(element("div", {className: "counts"}), counts));
    Object.assign(card.style, {
      left: `${100 * (place % columns) / columns}%`, top: `${Math.floor(place / columns) * HEIGHT}px`,
      width: `${100 / columns}%`, height: `${HEIGHT}px`});
    card.onfocus = () => { current = place; };
    card.onclick = (event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      large.showModal();
      moveTo(place);
    };
    return card;
  }

  function render() {
    const first = Math.max(0, Math.floor(scrollY / HEIGHT) - 1) * columns;
    const end = Math.min(shown.length, (Math.ceil((scrollY + innerHeight) / HEIGHT) + 1) * columns);
    for (const [place, card] of cards) {
      if (place < first || place >= end) {
        card.remove();
        cards.delete(place);
      }
    }
    for (let place = end - 1; place >= first; place--) {
      if (!cards.has(place)) {
        cards.set(place, grid.insertBefore(makeCard(place), cards.get(place + 1) ?? null));
      }
    }
  }

  // Browsers cap a page's height, so a very large set gets more columns.
  function layOut() {
    columns = Math.max(1, Math.floor(grid.clientWidth / MIN_WIDTH),
      Math.ceil(shown.length * HEIGHT / TALLEST_PAGE));
    grid.style.marginTop = `${header.offsetHeight}px`;
    grid.style.height = `${Math.ceil(shown.length / columns) * HEIGHT}px`;
    grid.replaceChildren();
    cards.clear();
    render();
  }

  function moveTo(place) {
    if (!shown.length) return;
    current = Math.max(0, Math.min(shown.length - 1, place));
    const top = Math.floor(current / columns) * HEIGHT;
    scrollTo(0, Math.min(top, Math.max(scrollY, top + HEIGHT + header.offsetHeight - innerHeight)));
    render();
    if (!large.open) {
      cards.get(current)?.focus({preventScroll: true});
      return;
    }
    const {path, counts} = shown[current];
    large.querySelector("img").src = `./${path}`;
    large.querySelector("#caption").textContent = `${current + 1} of ${shown.length}: ${textOf(path)}`;
    showCounts(large.querySelector(".counts"), counts);
  }

  function applyFilter() {
    const totals = ["", 0, 0, 0, 0];
    shown = [];
    for (const row of review.rows) {
      const counts = filter.selectedIndex === 0
        ? row : row.find((own, place) => place >= CLASSES && own[0] === filter.value);
      if (!counts) continue;
      shown.push({path: row[0], counts, badness: badness(counts)});
      for (let place = BOXES; place < CLASSES; place++) totals[place] += counts[place];
    }
    shown.sort((a, b) => b.badness - a.badness);
    document.querySelector("#shown").textContent =
      `${shown.length} ${shown.length === 1 ? "image" : "images"}`;
    showCounts(document.querySelector("#totals"), totals);
    current = 0;
    scrollTo(0, 0);
    layOut();
  }

  addEventListener("keydown", (event) => {
    if (event.target === filter || event.ctrlKey || event.altKey || event.metaKey) return;
    const row = large.open ? 1 : columns, page = row * Math.max(1, Math.floor(innerHeight / HEIGHT));
    const step = {ArrowLeft: -1, ArrowRight: 1, ArrowUp: -row, ArrowDown: row, PageUp: -page,
      PageDown: page, Home: -Infinity, End: Infinity}[event.key];
    if (step) moveTo(current + step);
    else if (event.key === "/" && !large.open) filter.focus();
    else return;
    event.preventDefault();
  });
  addEventListener("scroll", render);
  addEventListener("resize", layOut);
  large.onclose = () => moveTo(current);
  filter.onchange = applyFilter;

  const classes = new Set();
  for (const row of review.rows) {
    for (let place = CLASSES; place < row.length; place++) classes.add(row[place][0]);
  }
  for (const value of [...classes].sort()) {
    filter.append(element("option", {value, textContent: textOf(value) || "(no class)"}));
  }
  applyFilter();
  moveTo(0);
})();
