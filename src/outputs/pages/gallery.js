/* global review */
// A row is a path and then its facts. A fact is two numbers: class * KINDS + kind, and a value. That is
// a score in thousandths for FOUND and FALSE, the predicted class for CONFUSED, and else a count.
// Only the cards in view exist, so the page stays quick however many images there are.
(() => {
  "use strict";
  const [BOXES, FOUND, FALSE, MISSED, CROWDS, DIFFICULT, CONFUSED, KINDS] = [0, 1, 2, 3, 4, 5, 6, 7];
  const NONE = -1, SCORE_STEPS = 1000, NO_SCORE = 1e9;
  const MIN_WIDTH = 260, HEIGHT = 250, TALLEST_PAGE = 15e6, MAX_MATRIX_CLASSES = 24;
  const find = (selector) => document.querySelector(selector);
  const [header, filter, grid, large, score, summary] =
    ["header", "#filter", "#grid", "#large", "#score", "#summary"].map(find);
  const cards = new Map();
  // `pair` is a true class and the one that it was taken for, if only such images are shown.
  let shown = [], current = 0, columns = 1, pair = null;

  // Names need not be UTF-8, which decodeURIComponent would insist on.
  const textOf = (encoded) => new TextDecoder().decode(Uint8Array.from(
    encoded.match(/%..|./g) ?? [],
    (part) => (part.length > 1 ? parseInt(part.slice(1), 16) : part.charCodeAt(0))));
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const names = review.classes.map((encoded) => textOf(encoded) || "(no class)");
  const chosenClass = () => (filter.selectedIndex === 0 ? NONE : Number(filter.value));
  const badness = (counts) => (review.isJudged ? counts[FALSE] + counts[MISSED] : counts[BOXES]);

  function showCounts(target, counts) {
    const kinds = review.isJudged
      ? [["found", FOUND], ["false", FALSE], ["missed", MISSED],
        [counts[CROWDS] === 1 ? "crowd" : "crowds", CROWDS, "ignored"], ["difficult", DIFFICULT, "ignored"]]
      : [[counts[BOXES] === 1 ? "box" : "boxes", BOXES]];
    target.replaceChildren(...kinds.filter(([, kind]) => kind < CROWDS || counts[kind]).map(
      ([word, kind, className = word]) => element("span", {className, textContent: `${counts[kind]} ${word}`})));
    return target;
  }

  // Returns null for a row that is not to be shown. Predictions are matched best first, so leaving out
  // the lowest changes no other verdict, and the object that one of them found is missed.
  function countsOf(row, chosen, leastScore) {
    const counts = [0, 0, 0, 0, 0, 0];
    let isShown = chosen === NONE;
    for (let at = 1; at < row.length; at += 2) {
      const kind = row[at] % KINDS, value = row[at + 1];
      if (chosen !== NONE && row[at] - kind !== chosen * KINDS) continue;
      isShown ||= !pair || (kind === CONFUSED && value === pair[1]);
      if (kind === FOUND) counts[value >= leastScore ? FOUND : MISSED]++;
      else if (kind === FALSE) counts[FALSE] += value >= leastScore ? 1 : 0;
      else if (kind !== CONFUSED) counts[kind] += value;
    }
    return isShown ? counts : null;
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

  function showMeasures(totals) {
    const chosen = chosenClass(), ap = chosen === NONE ? review.ap : review.apByClass[chosen];
    const share = (rest) => (totals[FOUND] + rest ? (totals[FOUND] / (totals[FOUND] + rest)).toFixed(3) : "–");
    find("#totals").append(`precision ${share(totals[FALSE])} · recall ${share(totals[MISSED])}`);
    find("#ap").textContent = ap
      ? `AP ${ap[0].toFixed(3)} · AP50 ${ap[1].toFixed(3)} · AP75 ${ap[2].toFixed(3)} on ${review.measured}`
      : "no objects, so no AP";
    find("#least").value = (score.value / SCORE_STEPS).toFixed(2);
    find("#pair").hidden = !pair;
    find("#pair").textContent = pair ? `✕ taken for ${names[pair[1]]}` : "";
  }

  function applyFilter() {
    const totals = [0, 0, 0, 0, 0, 0], chosen = chosenClass();
    const leastScore = find("#slider").hidden ? -Infinity : Number(score.value);
    shown = [];
    for (const row of review.rows) {
      const counts = countsOf(row, chosen, leastScore);
      if (!counts) continue;
      shown.push({path: row[0], counts, badness: badness(counts)});
      for (let kind = 0; kind < counts.length; kind++) totals[kind] += counts[kind];
    }
    shown.sort((a, b) => b.badness - a.badness);
    find("#shown").textContent = `${shown.length} ${shown.length === 1 ? "image" : "images"}`;
    showCounts(find("#totals"), totals);
    if (review.isJudged) showMeasures(totals);
    current = 0;
    scrollTo(0, 0);
    layOut();
  }

  // The slider spans the scores, in about a hundred round steps.
  function setUpSlider() {
    let least = 0, most = SCORE_STEPS, hasScores = false;
    for (const row of review.rows) {
      for (let at = 1; at < row.length; at += 2) {
        const kind = row[at] % KINDS, value = row[at + 1];
        if ((kind !== FOUND && kind !== FALSE) || value === NO_SCORE) continue;
        least = Math.min(least, value);
        most = Math.max(most, value);
        hasScores = true;
      }
    }
    const step = 10 ** Math.round(Math.log10(most - least) - 2), min = Math.floor(least / step) * step;
    Object.assign(score, {min, max: Math.ceil(most / step) * step, step, value: min});
    find("#slider").hidden = !hasScores;
  }

  function choice(textContent, chosen, predicted = NONE) {
    return element("button", {textContent, title: textContent, onclick() {
      filter.value = chosen;
      pair = predicted === NONE ? null : [chosen, predicted];
      summary.close();
      applyFilter();
    }});
  }

  function cell(tag, content, properties) {
    const made = element(tag, properties);
    made.append(content);
    return made;
  }

  function fillTable(table, caption, heads, rows) {
    table.createCaption().textContent = caption;
    table.createTHead().insertRow().append(...heads);
    const body = table.createTBody();
    for (const cells of rows) body.appendChild(element("tr")).append(...cells);
  }

  function fillClassTable() {
    const counts = names.map(() => [0, 0, 0]);
    for (const [truth, predicted, count] of review.matrix) {
      if (truth !== NONE) counts[truth][truth === predicted ? 0 : 2] += count;
      if (predicted !== NONE && predicted !== truth) counts[predicted][1] += count;
    }
    const words = ["found", "false", "missed"];
    fillTable(find("#classes"), `AP on ${review.measured}, and counts at IoU ${review.iou}`,
      ["class", "AP", "AP50", "AP75", ...words].map((word) => cell("th", word, {className: word})),
      names.map((name, own) => [cell("th", choice(name, own)),
        ...[0, 1, 2].map((place) => cell("td", review.apByClass[own]?.[place].toFixed(3) ?? "–")),
        ...counts[own].map((count) => cell("td", count))]));
  }

  // Of many classes, the matrix has those of the most frequent confusions, and then the largest.
  function fillMatrix() {
    const isConfusion = ([truth, predicted]) => truth !== predicted && truth !== NONE && predicted !== NONE;
    const byWeight = [...review.matrix].sort((a, b) => isConfusion(b) - isConfusion(a) || b[2] - a[2]);
    const listed = [...new Set(byWeight.flatMap(([truth, predicted]) => [truth, predicted]))]
      .filter((own) => own !== NONE).slice(0, MAX_MATRIX_CLASSES).sort((a, b) => a - b);
    const sides = [...listed, NONE];
    const rows = sides.map((truth) => {
      const counts = new Map(review.matrix.filter((one) => one[0] === truth).map((one) => one.slice(1)));
      const sum = [...counts.values()].reduce((a, b) => a + b, 0);
      return [cell("th", truth === NONE ? "(no object)" : choice(names[truth], truth)), ...sides.map((predicted) => {
        const count = counts.get(predicted);
        if (!count) return cell("td", "");
        const made = cell("td", isConfusion([truth, predicted]) ? choice(count, truth, predicted) : count);
        const colour = truth === predicted ? "86 180 233" : predicted === NONE ? "240 228 66" : "213 94 0";
        made.style.background = `rgb(${colour} / ${0.12 + 0.4 * count / sum})`;
        return made;
      })];
    });
    const part = listed.length < names.length ? ` (${listed.length} of ${names.length} classes)` : "";
    fillTable(find("#matrix"), `Rows are true, columns predicted${part}`,
      [cell("th", ""), ...sides.map((own) => cell("th", cell("span", names[own] ?? "(nothing)")))], rows);
  }

  addEventListener("keydown", (event) => {
    if (event.target === filter || event.target === score || summary.open) return;
    if (event.ctrlKey || event.altKey || event.metaKey) return;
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
  filter.onchange = find("#pair").onclick = () => {
    pair = null;
    applyFilter();
  };
  score.oninput = applyFilter;
  find("#details").onclick = () => {
    if (!find("#classes").caption) {
      fillClassTable();
      fillMatrix();
    }
    summary.showModal();
  };

  names.forEach((textContent, value) => filter.append(element("option", {value, textContent})));
  find("#judged").hidden = !review.isJudged;
  setUpSlider();
  applyFilter();
  moveTo(0);
})();
