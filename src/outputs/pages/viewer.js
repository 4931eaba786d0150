// Shows `pyramid`, whose level `last` is the picture at its own size.
const map = L.map("picture", {
  crs: L.CRS.Simple,
  maxZoom: pyramid.last + 4,
  zoomSnap: 0,
  attributionControl: false,
});
const bounds = L.latLngBounds(
  map.unproject([0, 0], pyramid.last),
  map.unproject([pyramid.width, pyramid.height], pyramid.last),
);

// IIIF names a tile by its region of the whole picture and by its own size.
function pathOf(x, y, z) {
  if (pyramid.separator !== ",") return `${z}/${x}${pyramid.separator}${y}`;
  const factor = 2 ** (pyramid.last - z);
  const span = pyramid.tile * factor;
  const corner = [x * span, y * span];
  const sides = [pyramid.width, pyramid.height].map((side, i) => Math.min(span, side - corner[i]));
  return `${corner},${sides}/${sides.map((side) => Math.ceil(side / factor))}/0/default`;
}

// Edge tiles may be smaller and inner ones overlap, so each picture lies at its own size in a cell.
const Tiles = L.GridLayer.extend({
  createTile({ x, y, z }, done) {
    const cell = document.createElement("div");
    const span = pyramid.tile * 2 ** (pyramid.last - z);
    cell.style.overflow = "hidden";
    if (x < 0 || y < 0 || x * span >= pyramid.width || y * span >= pyramid.height) {
      setTimeout(() => done(null, cell));
      return cell;
    }
    const image = cell.appendChild(new Image());
    image.alt = "";
    image.draggable = false;
    image.style.cssText = `position: absolute; max-width: none;
      left: ${x ? -pyramid.overlap : 0}px; top: ${y ? -pyramid.overlap : 0}px`;
    image.onload = () => done(null, cell);
    image.onerror = (error) => done(error, cell);
    image.src = `${pyramid.folder}/${pathOf(x, y, z)}.${pyramid.extension}`;
    return cell;
  },
});
new Tiles({ tileSize: pyramid.tile, maxNativeZoom: pyramid.last }).addTo(map);
map.on("zoomend", () =>
  map.getContainer().classList.toggle("enlarged", map.getZoom() > pyramid.last),
);

// The bar shows the greatest round length that fits, in pixels if their size is unknown.
const bar = L.DomUtil.create("div", "scale");
Object.assign(L.control({ position: "bottomleft" }), { onAdd: () => bar }).addTo(map);
map.on("zoomend", () => {
  const perScreenPixel = (pyramid.microns || 1) * 2 ** (pyramid.last - map.getZoom());
  const most = 160 * perScreenPixel;
  const power = 10 ** Math.floor(Math.log10(most));
  const length = power * [5, 2, 1].find((digit) => digit === 1 || digit * power <= most);
  const [unit, size] = !pyramid.microns ? ["px", 1] : length < 1000 ? ["\u00b5m", 1] : ["mm", 1000];
  bar.style.width = `${length / perScreenPixel}px`;
  bar.textContent = `${Number((length / size).toPrecision(1))} ${unit}`;
});

// The picture keeps filling the window until the user moves it.
let fittedZoom;
function fit() {
  map.fitBounds(bounds, { animate: false });
  fittedZoom = map.getZoom();
}
map.on("dragstart", () => (fittedZoom = undefined));
map.on("resize", () => map.getZoom() === fittedZoom && fit());
fit();
